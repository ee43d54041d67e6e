// Package clamd speaks the protocol of ClamAV's daemon, as its manual page clamd(8) gives it.
package clamd

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/malgrain/malgrain/internal/server/conns"
	"github.com/malgrain/malgrain/internal/server/engine"
)

// acceptPause is the wait after a failure to accept, such as having no file descriptor to spare.
const acceptPause = 50 * time.Millisecond

// A Server answers the clients of one listener.
type Server struct {
	Engine *engine.Engine
	Policy Policy
}

// Serve answers until inner is closed, and then finishes the commands in flight. The end of ctx cuts them off.
func (s *Server) Serve(ctx context.Context, inner net.Listener) {
	listener := conns.Limit(inner, s.Engine.Limits.MaxConnections, s.reject)
	var clients sync.WaitGroup
	defer clients.Wait()
	defer listener.CloseIdle()
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			s.Engine.Log.Warn("cannot accept a connection", "protocol", protocol, "error", err)
			time.Sleep(acceptPause)
		default:
			clients.Go(func() {
				defer listener.Remove(conn)
				newClient(s, conn, listener).serve(ctx)
			})
		}
	}
}

func (s *Server) reject(conn net.Conn) {
	s.Engine.Metrics.Answered(protocol, "connect", string(failed), 0)
	_, _ = io.WriteString(conn, "malgrain: too many connections ERROR\n")
}
