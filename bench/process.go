package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// launchVariable, when set, makes this program a launcher. Linux starts a child's peak memory
// at that of its parent, so a measured process must be started by a small one.
const launchVariable = "MALGRAIN_BENCH_LAUNCH"

// launchIfAsked runs the arguments as a command, prints its seconds and peak memory, and exits.
func launchIfAsked() {
	if os.Getenv(launchVariable) == "" {
		return
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	const found = 1 // scan's exit code for a malicious file
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != found {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(time.Since(start).Seconds(), peakMemory(cmd.ProcessState))
	os.Exit(0)
}

// output runs a command and returns what it printed.
func output(cmd *exec.Cmd) string {
	printed, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%v: %w: %s", cmd.Args, err, bytes.TrimSpace(exit.Stderr))
	}
	check(err)
	return strings.TrimSpace(string(printed))
}

// binary returns the path of malgrain, built with tags.
func (b *bench) binary(tags string) string {
	dir := b.once("malgrain "+tags, func(dir string) {
		output(exec.CommandContext(b.ctx, "go", "build", "-tags", tags, "-o", dir+"/", "github.com/malgrain/malgrain/cmd/malgrain"))
	})
	return filepath.Join(dir, "malgrain")
}

// process times a program as a whole. Its standard output is thrown away.
func (b *bench) process(program string, args ...string) (t timing) {
	cmd := exec.CommandContext(b.ctx, must(os.Executable()), append([]string{program}, args...)...)
	cmd.Env = append(os.Environ(), launchVariable+"=1", "MALGRAIN_MODELS="+cmp.Or(b.ember, b.dir))
	must(fmt.Sscan(output(cmd), &t.Seconds, &t.peak))
	return t
}

// runPeer leaves out the variables that slow NumPy, as counterparts.py does.
func (b *bench) runPeer(args ...string) string {
	words := append(strings.Fields(b.peer), args...)
	cmd := exec.CommandContext(b.ctx, words[0], words[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "OPENBLAS_CORETYPE=") || strings.HasPrefix(variable, "OPENBLAS_L2_SIZE=")
	})
	return output(cmd)
}
