package server

import (
	"io"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/malgrain/malgrain/internal/server/api"
	"github.com/malgrain/malgrain/internal/server/clamd"
	"github.com/malgrain/malgrain/internal/server/engine"
)

// A pipeListener accepts what it is sent. Pipes, unlike sockets, follow synctest's clock.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return nil }

func TestClamdClientsGetClamdsOwnTimeouts(t *testing.T) {
	must(toyModel())
	synctest.Test(t, func(t *testing.T) {
		c, listener := testConfig(), make(pipeListener)
		defer listener.Close()
		go (&clamd.Server{Engine: must(engine.New(c.Load, engine.DefaultLimits(), c.Log))}).Serve(t.Context(), listener)
		// converse sends each part after a pause, and checks the reply and how long after the last part it comes.
		converse := func(first, later time.Duration, parts []string, want string, after time.Duration) {
			t.Helper()
			client, server := net.Pipe()
			defer client.Close()
			listener <- server
			_ = client.SetDeadline(time.Now().Add(time.Hour))
			for pause := first; len(parts) > 0; pause, parts = later, parts[1:] {
				time.Sleep(pause)
				_, _ = io.WriteString(client, parts[0])
			}
			sent := time.Now()
			if expect(t, client, want); time.Since(sent) != after {
				t.Errorf("%q came after %v, want %v", want, time.Since(sent), after)
			}
		}
		const command, data = 30 * time.Second, 120 * time.Second
		converse(command-time.Second, data-time.Second, []string{"nINSTREAM\n", "\x00\x00\x00\x02a", "b", "\x00\x00\x00\x00"}, "stream: OK\n", 0)
		converse(0, data-time.Second, []string{"nIDSESSION\n", "nPING\n"}, "1: PONG\n", 0)
		converse(0, 0, nil, "COMMAND READ TIMED OUT\n", command)
		converse(0, 0, []string{"nINSTREAM\n"}, "stream: the request came too slowly ERROR\n", data)
	})
}

func TestHTTPClientsThatStallOrTrickleAreTimedOut(t *testing.T) {
	must(toyModel())
	for name, pause := range map[string]time.Duration{"stalling": time.Minute, "trickling": 3 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			c := testConfig()
			listener := make(pipeListener)
			server := api.New(must(engine.New(c.Load, engine.DefaultLimits(), c.Log)), listener, "", "")
			var running sync.WaitGroup
			defer running.Wait()
			defer server.Shutdown(t.Context())
			running.Go(func() { _ = server.Serve() })

			client, accepted := net.Pipe()
			defer client.Close()
			listener <- accepted
			running.Go(func() {
				_, err := io.WriteString(client, postHead(1000))
				for err == nil {
					time.Sleep(pause)
					_, err = io.WriteString(client, "a")
				}
			})
			began := time.Now()
			expect(t, client, "HTTP/1.1 408")
			if waited := time.Since(began); waited.Truncate(time.Second) != 10*time.Second {
				t.Errorf("a %s client was answered after %v", name, waited)
			}
		})
	}
}
