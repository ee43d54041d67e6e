package fleet_test

import (
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testproc"
)

func TestAStalledRunFailsAndSaysWhy(t *testing.T) {
	t.Parallel()
	expectStall := func(t *testing.T, submitter *testproc.Process, cause string) {
		t.Helper()
		if got := finish(submitter); got.code != 2 || !strings.Contains(got.summary, "the run has stalled") || !strings.Contains(got.summary, cause) {
			t.Errorf("exit %d with %q, want %q", got.code, got.summary, cause)
		}
	}
	scan := func(s *natsServer, path string) *testproc.Process {
		return start(s.t, "", scanArgs("--nats", s.url, "--nats-timeout", "3s", path)...)
	}
	for name, test := range map[string]func(*testing.T){
		"no worker": func(t *testing.T) {
			expectStall(t, scan(startServer(t, "", "-js"), dataset), "no worker is connected")
		},
		"no delivery": func(t *testing.T) {
			s := startServer(t, "", "-js")
			check(t, s.client().AnswerPings())
			expectStall(t, scan(s, dataset), "delivers them no job")
		},
		"no server": func(t *testing.T) {
			s := startServer(t, "", "-js")
			r := stall(t, s, "--nats-timeout", "3s")
			s.Kill()
			expectStall(t, r.submitter, "no NATS server can be reached")
		},
		"no quorum": func(t *testing.T) {
			c := startCluster(t, "", "")
			r := stall(t, c["a"], "--nats-timeout", "3s")
			c["b"].Kill()
			c["c"].Kill()
			check(t, r.worker.Signal(syscall.SIGCONT))
			expectStall(t, r.submitter, "nothing has moved for 3s")
		},
		"no room": func(t *testing.T) {
			s := startServer(t, "", "-js", "-c", write(t, t.TempDir(), "conf", []byte(limitedAccount("disk_max_stream_bytes: 16MB"))))
			s.worker()
			s.expectLikeLocal(t, "", scanArgs(largeFiles(t, 5, 7<<20))) // they fit two at a time
			expectStall(t, scan(s, largeFiles(t, 1, 17<<20)), "it is full, and may not grow")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func TestWaitingBehindALongJobIsNoStall(t *testing.T) {
	t.Parallel()
	s := startServer(t, "", "-js")
	const timeout = 3 * time.Second
	var began atomic.Bool
	first := sync.OnceFunc(func() {
		began.Store(true)
		time.Sleep(2 * timeout)
	})
	go s.client().WorkWith(t.Context(), nil, 1, func(item malgrain.Item) malgrain.Result {
		first()
		return malgrain.Result{Path: item.Path, Verdict: malgrain.Unknown}
	})
	args := scanArgs("--nats", s.url, "--nats-timeout", timeout.String(), filepath.Join(dataset, "benign", "000.bin"))
	long := start(t, "", args...)
	testproc.Await(t, "the long job", func() bool { return long.Ended() || began.Load() })
	if behind := start(t, "", args...); behind.Wait() != 0 || long.Wait() != 0 {
		t.Error("a run failed")
	}
}

// limitedAccount is the configuration of a server whose clients all get an account that requires streams to have a size.
func limitedAccount(limits string) string {
	return "no_auth_user: u\naccounts { A { users: [{user: u, password: p}], jetstream { max_bytes_required: true, " + limits + " } } }"
}

func TestLimitsOfAServerOrAnAccountAreKept(t *testing.T) {
	t.Parallel()
	account := limitedAccount("max_ack_pending: 1000, max_mem: 64MB, max_file: 256MB")
	withConf := func(t *testing.T, program, conf string) *natsServer {
		return startServer(t, program, "-js", "-c", write(t, t.TempDir(), "conf", []byte(conf)))
	}
	const server = "jetstream { limits { max_ack_pending: 100 } }"
	for name, begin := range map[string]func(*testing.T) *natsServer{
		"server":  func(t *testing.T) *natsServer { return withConf(t, "", server) },
		"account": func(t *testing.T) *natsServer { return withConf(t, "", account) },
		"installed": func(t *testing.T) *natsServer {
			return withConf(t, testenv.Program(t, "nats-server"), server+"\n"+account)
		},
		"account on cluster": func(t *testing.T) *natsServer { return startCluster(t, "", account)["a"] },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := begin(t)
			s.worker()
			s.expectLikeLocal(t, "", scanArgs(dataset, largeFiles(t, 1, 17<<20))) // more than a new bucket holds
			s.expectClean()
		})
	}
}
