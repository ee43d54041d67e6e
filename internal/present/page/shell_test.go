package page

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

func TestAShellReadsBackWhatWasQuoted(t *testing.T) {
	shell := testenv.Program(t, "dash", "sh")
	pieces := []string{"a", "7", "-", " ", "\n", "\r", "\t", "'", `"`, `\`, `\n`, "%s", "!", "$HOME", "$(echo)", "`echo`", "*", "~", "#", ";", "é", "א", "\u00a0", "\u202e", "\x1b", "\xff"}
	name := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6), func(p []string) string { return strings.Join(p, "") })
	paths := rapid.SliceOfN(name, 500, 500).Example(1)
	words := slice.Map(paths, Quote)
	out, err := exec.Command(shell, "-c", `printf '%s\0' `+strings.Join(words, " ")).Output()
	read := strings.Split(string(out), "\x00")
	if err != nil || len(read) != len(paths)+1 {
		t.Fatalf("the shell read %d words of %d: %v", len(read)-1, len(paths), err)
	}
	for i, want := range paths {
		if want[0] == '-' {
			want = "./" + want
		}
		shown := strings.TrimRight(strings.TrimSuffix(words[i], "'"), "\n")
		if read[i] != want || strings.ContainsFunc(shown, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
			t.Errorf("%q is quoted as %q, and read as %q", want, words[i], read[i])
		}
	}
}
