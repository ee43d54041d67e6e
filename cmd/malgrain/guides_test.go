//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// Scores and times differ a little between processors, and hashes of models with them.
	varying = regexp.MustCompile(`\d*\.\d+|\b[0-9a-f]{8,}\b| +`)
	link    = regexp.MustCompile(`\]\(([\w/.-]*\.md)?(?:#([\w-]+))?\)`)
)

// A step is a command of a guide, and the lines that the guide shows of its output.
type step struct {
	command string
	shown   []string
}

func stepsOf(guide string) (steps []step) {
	for _, block := range consoleBlock.FindAllStringSubmatch(guide, -1) {
		for line := range strings.Lines(block[1]) {
			line = strings.TrimRight(line, "\n")
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				steps = append(steps, step{command: command})
			} else {
				last := &steps[len(steps)-1]
				last.shown = append(last.shown, line)
			}
		}
	}
	return steps
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// guideAddress is where the operator's guide has the service listen. Here it gets a free port instead.
const guideAddress = "127.0.0.1:8347"

// awaitService waits until the service has logged both its listeners, and leads curl to the port that it was given.
const awaitService = `until grep -qs '"protocol":"clamd"' serve.log; do kill -0 $! || exit; sleep 0.02; done
address=$(grep -o '127.0.0.1:[0-9]*' serve.log) || exit
curl() { command curl --connect-to "` + guideAddress + `:$address" "$@"; }
`

// TestGuides runs each console block, in order. All that is shown must be printed, and "..." stands for any text.
func TestGuides(t *testing.T) {
	for name, programs := range map[string][]string{"analyst": {"yara"}, "researcher": nil, "operator": {"curl", "clamdscan"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, program := range programs {
				testenv.Program(t, program)
			}
			guide := read(t, filepath.Join("..", "..", "docs", name+".md"))
			dir := t.TempDir()
			steps := stepsOf(strings.ReplaceAll(guide, "--listen "+guideAddress, "--listen 127.0.0.1:0"))
			script := "exec 2>&1; trap 'kill $(jobs -p) 2>/dev/null' EXIT\n"
			if _, program, found := strings.Cut(guide, "```python\n"); found {
				program, _, _ = strings.Cut(program, "```")
				script += fmt.Sprintf("python3() { %s - <<'END'\n%sEND\n}\n", testenv.Python(t, "sklearn, pandas"), program)
			}
			for _, s := range steps {
				script += "echo '=== step'\n" + s.command + "\n"
				if strings.HasSuffix(s.command, "&") {
					script += awaitService
				}
			}
			shell := exec.Command(testenv.Program(t, "bash"), "-c", script) // testscript has put malgrain on PATH
			shell.Dir = dir
			shell.Env = append(os.Environ(), "MALGRAIN_MODELS="+filepath.Join(dir, "models"))
			printed, _ := shell.Output() // the last command may exit 1
			outputs := strings.Split(string(printed), "=== step\n")[1:]
			if len(outputs) != len(steps) || len(steps) == 0 {
				t.Fatalf("%d steps gave:\n%s", len(steps), printed)
			}
			for i, s := range steps {
				checkOutput(t, s, outputs[i])
			}
		})
	}
}

func checkOutput(t *testing.T, s step, output string) {
	rest := varying.ReplaceAllString(output, " ")
	if len(s.shown) == 0 && strings.Contains(output, "malgrain: ") {
		t.Errorf("%s\nprinted:\n%s", s.command, output)
	}
	shown := strings.ReplaceAll(strings.Join(s.shown, "\n"), "...", "\n")
	for piece := range strings.Lines(shown) {
		_, after, found := strings.Cut(rest, strings.TrimSpace(varying.ReplaceAllString(piece, " ")))
		if !found {
			t.Errorf("%s\ndid not print %q, but:\n%s", s.command, piece, output)
			return
		}
		rest = after
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md") // the pattern is sound
	for _, page := range append(pages, "../../README.md", "../../CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(match[2], "-", "[ -]") + `$`)
			if text := read(t, target); match[2] != "" && !heading.MatchString(text) {
				t.Errorf("%s: %s has no heading %s", page, target, match[2])
			}
		}
	}
}
