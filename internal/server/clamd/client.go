package clamd

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/malgrain/malgrain/internal/server/conns"
)

const protocol = "clamd"

// A client is one connection. Its commands are read in turn, carried out side by side, and answered in order.
type client struct {
	*Server
	conn     net.Conn
	address  string
	listener *conns.Listener
	files    *fileReceiver // nil on TCP
	reader   *conns.TimeoutReader
	in       *bufio.Reader
	hangUp   context.CancelFunc

	inSession bool
	commands  int           // read in this session
	running   chan struct{} // bounds the commands not yet answered
	answered  chan struct{} // closed once every command so far is
}

func newClient(s *Server, conn net.Conn, listener *conns.Listener) *client {
	c := &client{Server: s, conn: conn, listener: listener, running: make(chan struct{}, s.Engine.Threads), answered: make(chan struct{})}
	close(c.answered)
	var r io.Reader = conn
	if local, ok := conn.(*net.UnixConn); ok {
		c.files = &fileReceiver{conn: local}
		r = c.files
		c.address = "local"
	} else {
		c.address = conn.RemoteAddr().String()
	}
	// As in clamd, any rate will do: a mail filter passes a message on as slowly as it arrives.
	c.reader = conns.NewTimeoutReader(r, conn.SetReadDeadline, s.Engine.Limits.ClamdReadTimeout, 0)
	c.reader.Restart(s.Engine.Limits.ClamdCommandTimeout)
	c.in = bufio.NewReaderSize(c.reader, maxCommand)
	return c
}

func (c *client) serve(ctx context.Context) {
	ctx, c.hangUp = context.WithCancel(ctx)
	defer c.hangUp()
	context.AfterFunc(ctx, func() { c.conn.Close() })
	if c.files != nil {
		defer c.files.close()
	}
	for c.next(ctx) {
		c.listener.Idle(c.conn)
		c.reader.Restart(conns.IdleTimeout)
	}
	<-c.answered
	c.linger()
}

// next reads and starts one command, and reports whether another may follow.
func (c *client) next(ctx context.Context) bool {
	cmd, err := readCommand(c.in)
	admitted := c.listener.Busy(c.conn)
	wasClosedAsIdle := err != nil && !admitted
	if errors.Is(err, io.EOF) || wasClosedAsIdle {
		return false
	}
	c.reader.Restart(c.Engine.Limits.ClamdReadTimeout)
	a := &answer{client: c, command: cmd, start: time.Now(), outcome: clean, turn: c.answered}
	if c.inSession {
		c.commands++
		a.prefix = strconv.Itoa(c.commands) + ": "
	}
	var t task
	switch {
	case errors.Is(err, conns.ErrTooSlow):
		t = refusal(reply{"COMMAND READ TIMED OUT", failed})
	case err != nil:
		t = refusal(errorReply("malgrain", err.Error()))
	case cmd.name == "END" && c.inSession:
		return false
	case cmd.name == "IDSESSION" && !c.inSession:
		c.inSession = true
		return admitted
	default:
		t = c.prepare(cmd)
	}

	done := make(chan struct{})
	c.answered = done
	c.running <- struct{}{}
	go func() {
		t.do(ctx, a)
		<-a.turn
		c.Engine.Metrics.Answered(protocol, cmd.name, string(a.outcome), time.Since(a.start))
		close(done)
		<-c.running
	}()
	return admitted && c.inSession && !t.last
}

// linger lets a client that is still sending finish, and so get to read its reply.
func (c *client) linger() {
	if half, ok := c.conn.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		c.listener.Idle(c.conn)
		_ = c.conn.SetReadDeadline(time.Now().Add(conns.Linger))
		_, _ = io.Copy(io.Discard, c.conn)
	}
}

// An answer is the replies to one command.
type answer struct {
	*client
	command
	prefix  string
	start   time.Time
	outcome outcome         // the gravest so far
	turn    <-chan struct{} // closed once the earlier commands are answered
}

func (a *answer) send(replies ...reply) {
	var lines []byte
	for _, r := range replies {
		lines = fmt.Appendf(lines, "%s%s%c", a.prefix, r.text, a.terminator)
		if r.outcome != clean && a.outcome != found {
			a.outcome = r.outcome
		}
	}
	<-a.turn
	_ = a.conn.SetWriteDeadline(time.Now().Add(conns.WriteTimeout))
	if _, err := a.conn.Write(lines); err != nil {
		a.hangUp()
	}
}

// refuse is send for a command that was not carried out.
func (a *answer) refuse(r reply) {
	a.Engine.Log.Warn("refused", "protocol", protocol, "client", a.address, "operation", a.name, "reply", r.text)
	a.send(r)
}
