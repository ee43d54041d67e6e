// Package conns keeps clients from tying up a server with connections that are many, idle or slow.
package conns

import (
	"container/list"
	"net"
	"sync"
	"time"
)

const (
	// IdleTimeout is how long a connection is kept open between two requests.
	IdleTimeout = 2 * time.Minute
	// WriteTimeout is how long a client has to take an answer.
	WriteTimeout = time.Minute
	// Linger is how long the remainder of a refused request is read and dropped. Many clients
	// read nothing until they have sent everything, and would see a reset instead of the answer.
	Linger = 2 * time.Second
)

// A Listener bounds its open connections. When it is full, the one
// that has been idle longest makes room. It is safe for concurrent use.
type Listener struct {
	net.Listener
	limit  int
	reject func(net.Conn)

	mu      sync.Mutex
	open    map[net.Conn]*list.Element // each one's place in idle, or nil while it is busy
	idle    list.List                  // of net.Conn, longest idle first
	closing bool
}

// Limit returns a listener with at most limit connections. While all are busy, reject answers a new one before it is closed.
func Limit(inner net.Listener, limit int, reject func(net.Conn)) *Listener {
	return &Listener{Listener: inner, limit: limit, reject: reject, open: map[net.Conn]*list.Element{}}
}

// Accept returns the next connection that there is room for. It starts as idle.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || l.add(conn) {
			return conn, err
		}
		l.reject(conn)
		conn.Close()
	}
}

func (l *Listener) add(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) >= l.limit && !l.closeOldestIdle() {
		return false
	}
	l.markIdle(conn)
	return true
}

// Idle notes that conn waits for its next request.
func (l *Listener) Idle(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.remove(conn) {
		l.markIdle(conn)
	}
}

// Busy notes that a request has come on conn. It reports false if conn was closed as idle first.
func (l *Listener) Busy(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.remove(conn) {
		return false
	}
	l.open[conn] = nil
	return true
}

// Remove forgets a connection that has ended.
func (l *Listener) Remove(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.remove(conn)
}

// CloseIdle closes every connection that is idle, now and from now on.
func (l *Listener) CloseIdle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closing = true
	for l.idle.Len() > 0 {
		l.closeOldestIdle()
	}
}

func (l *Listener) markIdle(conn net.Conn) {
	l.open[conn] = l.idle.PushBack(conn)
	if l.closing {
		l.closeOldestIdle()
	}
}

func (l *Listener) remove(conn net.Conn) (known bool) {
	place, known := l.open[conn]
	if place != nil {
		l.idle.Remove(place)
	}
	delete(l.open, conn)
	return known
}

// closeOldestIdle ends only the reading half, so that answers still owed in a clamd session go out.
func (l *Listener) closeOldestIdle() bool {
	if l.idle.Len() == 0 {
		return false
	}
	conn := l.idle.Front().Value.(net.Conn)
	l.remove(conn)
	if half, ok := conn.(interface{ CloseRead() error }); ok {
		_ = half.CloseRead() // fails only if it has ended already
	}
	return true
}
