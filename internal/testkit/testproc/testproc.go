// Package testproc runs real processes for tests that have to kill them, without installing
// anything: the test binary starts itself again in the role of another program.
package testproc

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	roleVariable = "MALGRAIN_TEST_ROLE"
	// Patience is how long a test waits for anything. It is generous, for busy machines.
	Patience = 90 * time.Second
)

// Play runs the role that this process was started in, if any, and exits. Call it first in TestMain.
func Play(roles map[string]func() int) {
	if play := roles[os.Getenv(roleVariable)]; play != nil {
		os.Exit(play())
	}
}

// Role returns a command that runs the test binary in a role.
func Role(role string, args ...string) *exec.Cmd {
	self, _ := os.Executable() // without it, the command fails to start
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	return cmd
}

// A Process is a started command. It is killed when its test ends.
type Process struct {
	*os.Process
	Stdin          io.WriteCloser // nil if the command had an input of its own
	Stdout, Stderr Log

	t     testing.TB
	ended chan struct{}
	code  int
}

// A Log is what a process has written so far.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Start starts cmd. If the test fails, it logs the process's standard error.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.Stdout, &p.Stderr
	if cmd.Stdin == nil {
		p.Stdin, _ = cmd.StdinPipe() // fails only where Start does too
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p.Process = cmd.Process
	go func() {
		_ = cmd.Wait()
		p.code = cmd.ProcessState.ExitCode()
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("%q said:\n%.3000s", cmd.Args[1:], &p.Stderr)
		}
	})
	return p
}

// Kill is kill -9, and waits for the end.
func (p *Process) Kill() {
	_ = p.Process.Kill()
	<-p.ended
}

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Wait returns the exit code, which is -1 after a kill.
func (p *Process) Wait() int {
	p.t.Helper()
	Await(p.t, "a process to end", p.Ended)
	return p.code
}

// AwaitMessage waits until standard error holds text.
func (p *Process) AwaitMessage(text string) {
	p.t.Helper()
	Await(p.t, "the message "+text, func() bool { return p.Ended() || strings.Contains(p.Stderr.String(), text) })
	if !strings.Contains(p.Stderr.String(), text) {
		p.t.Fatalf("the process ended without saying %q", text)
	}
}

// Await waits until happened reports true.
func Await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !happened(); time.Sleep(3 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
