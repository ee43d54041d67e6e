package fleet_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testproc"
)

// slowSample is small enough to share a batch, and unpacks to that many MiB.
func slowSample(t *testing.T, mib int) []byte {
	compress := func(content []byte) []byte {
		var compressed bytes.Buffer
		w := gzip.NewWriter(&compressed)
		_, _ = w.Write(content)
		check(t, w.Close())
		return compressed.Bytes()
	}
	return compress(bytes.Repeat(compress(make([]byte, 1<<20)), mib))
}

// isReading reports whether a process has the file open.
func isReading(p *testproc.Process, path string) bool {
	want, _ := os.Stat(path)
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.Pid))
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		info, err := os.Stat(descriptor)
		return err == nil && os.SameFile(info, want)
	})
}

// A stalledRun is a scan that is in the middle: its worker is stopped at a slow sample, with files before and after it.
type stalledRun struct {
	dir               string
	args              []string
	local             outcome
	worker, submitter *testproc.Process
}

func stall(t *testing.T, s *natsServer, flags ...string) stalledRun {
	return stallOn(t, s, s, flags...)
}

// stallFixture is made once, because writing and scanning its files costs more than most of the tests that read it.
var stallFixture struct {
	sync.Once
	stalledRun
}

// stallOn is stall with a server each for the submitter and the worker.
func stallOn(t *testing.T, s, workers *natsServer, flags ...string) stalledRun {
	if testing.Short() {
		t.Skip("waits for redeliveries")
	}
	base := filepath.Dir(modelPath)
	dir, slow := filepath.Join(base, "root"), filepath.Join(base, "root", "b", "slow.gz")
	stallFixture.Do(func() {
		smallFiles(t, filepath.Join(dir, "a"), 1300, 2000) // more batches than are queued at once, in any order
		write(t, dir, "b/slow.gz", slowSample(t, 64))
		smallFiles(t, filepath.Join(dir, "c"), 600, 2000)
		// These are outside the root, so they travel as bytes: the first through the run's bucket.
		args := scanArgs(dir, write(t, base, "large", specimen.Sized(specimen.Benign, 1, 2<<20)), filepath.Join(dataset, "benign"))
		stallFixture.stalledRun = stalledRun{dir: dir, args: args, local: finish(start(t, "", args...))}
	})
	r := stallFixture.stalledRun
	r.args = slices.Concat(r.args, []string{"--nats", s.url}, flags)
	r.worker, r.submitter = workers.worker("--root", r.dir, "--threads", "1"), start(t, "", r.args...)
	testproc.Await(t, "the slow sample", func() bool { return isReading(r.worker, slow) })
	check(t, r.worker.Signal(syscall.SIGSTOP))
	return r
}

func TestAKilledWorkerLosesNothing(t *testing.T) {
	onBothServers(t, func(t *testing.T, s *natsServer) {
		r := stall(t, s)
		r.worker.Kill()
		s.worker("--root", r.dir)
		expectSame(t, finish(r.submitter), r.local)
		s.expectClean()
	})
}

func TestAStoppedWorkerHandsBackItsJob(t *testing.T) {
	t.Parallel()
	s := startServer(t, "", "-js")
	s.setAckWait(time.Hour)
	r := stall(t, s)
	check(t, errors.Join(r.worker.Signal(syscall.SIGTERM), r.worker.Signal(syscall.SIGCONT)))
	if code := r.worker.Wait(); code != 0 {
		t.Errorf("the worker exits %d", code)
	}
	s.worker("--root", r.dir)
	expectSame(t, finish(r.submitter), r.local)
}

func TestAWorkerThatComesBackDoublesNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t, "", "-js")
	s.setAckWait(shortAckWait)
	r := stall(t, s)
	other := s.worker("--root", r.dir)
	testproc.Await(t, "a redelivery", func() bool { return isReading(other, filepath.Join(r.dir, "b/slow.gz")) })
	check(t, r.worker.Signal(syscall.SIGCONT))
	expectSame(t, finish(r.submitter), r.local)
}

func TestAServerRestartLosesNothing(t *testing.T) {
	t.Parallel()
	for _, storage := range []string{"kept", "wiped"} {
		t.Run(storage, func(t *testing.T) {
			onBothServers(t, func(t *testing.T, s *natsServer) {
				r := stall(t, s)
				if s.Kill(); storage == "wiped" {
					check(t, os.RemoveAll(filepath.Join(s.dir, "jetstream")))
				}
				check(t, r.worker.Signal(syscall.SIGCONT))
				r.submitter.AwaitMessage("lost the connection")
				s.start()
				s.worker() // a newcomer, which needs the model
				expectSame(t, finish(r.submitter), r.local)
				s.expectClean()
			})
		})
	}
}

func TestAKilledSubmitterResumes(t *testing.T) {
	onBothServers(t, func(t *testing.T, s *natsServer) {
		path := filepath.Join(t.TempDir(), "results.jsonl")
		r := stall(t, s, "-o", path, "--resume")
		testproc.Await(t, "some output", func() bool {
			written, _ := os.ReadFile(path)
			return bytes.HasSuffix(written, []byte("\n"))
		})
		r.submitter.Kill()
		if s.leftovers() == nil {
			t.Error("the killed run had nothing on the server")
		}
		check(t, r.worker.Signal(syscall.SIGCONT))
		resumed := start(t, "", r.args...)
		got := finish(resumed)
		resumed.AwaitMessage("resuming after")
		written, err := os.ReadFile(path)
		check(t, err)
		got.output = string(written)
		expectSame(t, got, r.local)
		s.expectClean()
	})
}

// The test plays the kernel's out-of-memory killer, and the supervisor that starts the worker again.
func TestASampleThatKillsWorkersIsOneError(t *testing.T) {
	onBothServers(t, func(t *testing.T, s *natsServer) {
		s.setAckWait(shortAckWait)
		dir := t.TempDir()
		smallFiles(t, dir, 700, 2000)
		want := strings.SplitAfter(finish(start(t, "", scanArgs(dir)...)).output, "\n")
		poison := write(t, dir, "00299.poison", slowSample(t, 1024))

		submitter, kills := start(t, "", scanArgs("--nats", s.url, dir)...), 0
		for ; kills < 10; kills++ {
			worker := s.worker("--root", dir)
			testproc.Await(t, "the poison or the end", func() bool { return submitter.Ended() || isReading(worker, poison) })
			if submitter.Ended() {
				break
			}
			worker.Kill()
		}
		got := strings.SplitAfter(finish(submitter).output, "\n")
		if len(got) != len(want)+1 || kills > 3 {
			t.Fatalf("%d results for %d samples, after %d kills", len(got)-1, len(want), kills)
		}
		if !strings.Contains(got[300], `poison","sha256":""`) || !strings.Contains(got[300], `"verdict":"error","reason":"it keeps killing workers"`) {
			t.Errorf("the poison's result is %s", got[300])
		}
		if !slices.Equal(slices.Delete(got, 300, 301), want) {
			t.Error("the other results differ from a local run's")
		}
		s.expectClean()
	})
}
