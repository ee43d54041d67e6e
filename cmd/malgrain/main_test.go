package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"malgrain": main}) }

// TestScripts drives the real command line. Each script starts with a generated data set in samples/.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Values[testingKey{}] = env.T()
			drive := filepath.VolumeName(env.WorkDir)
			env.Setenv("DRIVE", drive)
			env.Setenv("WORK_ON_DRIVE", env.WorkDir[len(drive):])
			return specimen.WriteDataset(filepath.Join(env.WorkDir, "samples"), []string{"Alpha", "Beta", specimen.Benign}, 12, 1)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "specimen": writeSpecimen, "needs": needs, "restore": restore, "agrees": agrees},
	})
}

type testingKey struct{}

// exits CODE ARG... runs malgrain and requires that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("malgrain", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// specimen CLASS PATH writes a file that is not in samples/. PATH may hold Go's escapes.
func writeSpecimen(ts *testscript.TestScript, _ bool, args []string) {
	path, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(path)), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs(path), specimen.New(args[0], 1<<40), 0o666))
}

// needs PROGRAM... skips or fails the script if a program is absent.
func needs(ts *testscript.TestScript, _ bool, programs []string) {
	for _, program := range programs {
		testenv.Program(ts.Value(testingKey{}).(testing.TB), program)
	}
}

// restore FORMAT fills the script's folder with the files that the release of that format stored.
func restore(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.RemoveAll(ts.MkAbs("samples")))
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(filepath.Join("testdata", "stored", args[0]))))
	ts.Check(os.Chtimes(ts.MkAbs("results.txt"), time.Now(), time.Now())) // as it was, newer than its samples
}

// lineWithoutReason finds the path, the verdict and the family in a line of scan's text.
var lineWithoutReason = regexp.MustCompile(`(?m)^[^(\n]*[^ (\n]`)

// agrees FILE requires that the last scan gave the verdicts and families that an earlier release wrote in FILE.
func agrees(ts *testscript.TestScript, _ bool, args []string) {
	got := lineWithoutReason.FindAllString(ts.ReadFile("stdout"), -1)
	want := lineWithoutReason.FindAllString(ts.ReadFile(args[0]), -1)
	if len(want) == 0 || !slices.Equal(got, want) {
		ts.Fatalf("got %q, want %q", got, want)
	}
}
