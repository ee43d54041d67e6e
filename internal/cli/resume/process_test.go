//go:build linux || darwin

package resume_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/malgrain/malgrain/internal/cli"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testproc"
)

func TestMain(m *testing.M) {
	testproc.Play(map[string]func() int{"malgrain": cli.Main, "cramped": playCramped})
	m.Run()
}

// playCramped is malgrain with room for as many bytes a file as its first
// argument says. A write past that is cut short and fails, as on a full disk.
func playCramped() int {
	room, _ := strconv.ParseUint(os.Args[1], 10, 64)
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: room}); err != nil {
		panic(err)
	}
	os.Args = slices.Delete(os.Args, 1, 2)
	return cli.Main()
}

// A command writes one output in a folder of its own.
type command struct {
	t    *testing.T
	dir  string
	name string
	args []string
}

func (c command) start(role string, flags ...string) *testproc.Process {
	cmd := testproc.Role(role, slices.Concat(flags, c.args, []string{"-o", c.name, "--threads", "1"})...)
	cmd.Dir = c.dir
	return testproc.Start(c.t, cmd)
}

func (c command) with(flags ...string) command {
	c.args = slices.Concat(c.args, flags)
	return c
}

// written is the size of the file that grows during the run.
func (c command) written() int64 {
	for _, name := range []string{c.name + ".rows", c.name} {
		if info, err := os.Stat(filepath.Join(c.dir, name)); err == nil {
			return info.Size()
		}
	}
	return 0
}

func (c command) killAfterMoreOutput() {
	before := c.written()
	p := c.start("malgrain")
	testproc.Await(c.t, "more output", func() bool { return p.Ended() || c.written() > before })
	p.Kill()
}

// isUnfinished reports whether a run that was not given --resume has left its journal.
func (c command) isUnfinished() bool {
	entries, _ := os.ReadDir(c.dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".resume" })
}

type outcome struct {
	code            int
	summary, output string
}

func (c command) finish(p *testproc.Process) outcome {
	code := p.Wait()
	messages := strings.Split(strings.TrimSpace(p.Stderr.String()), "\n")
	output, _ := os.ReadFile(filepath.Join(c.dir, c.name))
	return outcome{code, messages[len(messages)-1], string(output)}
}

func (c command) expect(want outcome, files ...string) *testproc.Process {
	c.t.Helper()
	p := c.start("malgrain")
	if got := c.finish(p); got != want {
		c.t.Fatalf("exit %d, %q, %d bytes; want exit %d, %q, %d bytes", got.code, got.summary, len(got.output), want.code, want.summary, len(want.output))
	}
	if entries, _ := os.ReadDir(c.dir); !slices.EqualFunc(entries, files, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		c.t.Errorf("the folder holds %v, want %v", entries, files)
	}
	return p
}

func TestBrokenRunsEndAsUnbrokenOnes(t *testing.T) {
	fixture := t.TempDir()
	dataset, model, samples := filepath.Join(fixture, "dataset"), filepath.Join(fixture, "model.mg"), filepath.Join(fixture, "samples")
	err := specimen.WriteDataset(dataset, []string{"Toy", specimen.Benign}, 20, 1)
	if err != nil || testproc.Start(t, testproc.Role("malgrain", "train", dataset, "-o", model, "--recipe", "sfta-gda", "--max-fpr", "0.2")).Wait() != 0 {
		t.Fatal("no model: ", err)
	}
	// What decides the exit code comes first, so only the journal can tell a resumed run of it.
	paths := []string{filepath.Join(dataset, "Toy"), "missing", samples}
	_ = os.Mkdir(samples, 0o755)
	for i := range 2000 {
		_ = os.WriteFile(filepath.Join(samples, fmt.Sprint(i)), bytes.Repeat([]byte(fmt.Sprint(i*i)), 200), 0o644)
	}
	scan, features := append([]string{"scan", "-m", model}, paths...), append([]string{"features", "--features", "sfta+gabor"}, paths...)
	for _, c := range []struct {
		name        string
		args, other []string
		code        int
	}{
		{"out.jsonl", scan, []string{"--unknown", "flag"}, 1},
		{"out.csv", features, []string{"--layout", "rgb224"}, 2},
		{"out.npy", features, []string{"--whole-files"}, 2},
		{"out.parquet", features, []string{"--layout", "rgb300"}, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			fresh := func() command { return command{t, t.TempDir(), c.name, c.args} }
			outputs := []string{c.name}
			if filepath.Ext(c.name) == ".npy" {
				outputs = append(outputs, c.name+".csv")
			}
			unbroken := fresh()
			want := unbroken.finish(unbroken.start("malgrain"))
			if fresh().expect(want, outputs...); want.code != c.code {
				t.Fatalf("an unbroken run exits %d: %s", want.code, want.summary)
			}
			expectRefusal := func(run command) {
				t.Helper()
				if got := run.finish(run.with(c.other...).start("malgrain")); got.code != 2 || !strings.Contains(got.summary, "it was started with another") {
					t.Errorf("other options: exit %d, %q", got.code, got.summary)
				}
			}

			// The first time is without --resume, which nobody thinks of beforehand. On a busy machine the kill can come too late.
			var killed command
			testproc.Await(t, "a run to be killed part of the way", func() bool {
				killed = fresh()
				killed.killAfterMoreOutput()
				return killed.isUnfinished()
			})
			killed = killed.with("--resume")
			killed.killAfterMoreOutput()
			killed.killAfterMoreOutput()
			killed.expect(want, append(outputs, c.name+".resume")...)
			killed.expect(want, append(outputs, c.name+".resume")...)
			expectRefusal(killed)

			cramped := fresh().with("--resume")
			for _, room := range []int{50, len(want.output) / 3, len(want.output) * 9 / 10} {
				if got := cramped.finish(cramped.start("cramped", strconv.Itoa(room))); got.code != 2 || !strings.Contains(got.summary, "file too large") {
					t.Fatalf("with room for %d bytes: exit %d, %q", room, got.code, got.summary)
				}
			}
			expectRefusal(cramped)
			cramped.expect(want, append(outputs, c.name+".resume")...).AwaitMessage("resuming after")
		})
	}
}
