package source

import (
	"crypto/sha256"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// maxAhead bounds the bytes of an archive's members that are unpacked before their turn.
const maxAhead = 128 << 20

// A lookahead has the crew unpack and hash the coming members of one archive. All that counts toward a limit, or could
// fail, still happens in order on the reader's goroutine, so no result depends on it.
type lookahead struct {
	*job
	started map[*archive.Independent]*early
	next    *archive.Independent
	bytes   int64 // charged for started, and parked
}

// An early is a member whose unpacking has been started.
type early struct {
	Sample
	ok   bool
	done chan struct{}
}

// take gives s the content of m, if that was unpacked ahead.
func (l *lookahead) take(s *Sample, m *archive.Independent) bool {
	if m == nil {
		return false
	}
	if len(l.started) == 0 {
		l.next = m
	}
	for l.next != nil && l.crew.canHelp() && len(l.started) < l.crew.backlog() && l.start(l.next) {
		l.next = l.next.Next
	}
	e := l.collect(m)
	if e == nil {
		return false
	} else if !e.ok {
		e.Release()
		return false
	}
	s.Data = e.Data
	s.Size = m.Size
	s.SHA256 = e.SHA256
	s.buffer = e.buffer
	s.charged = e.charged
	return true
}

func (l *lookahead) start(m *archive.Independent) bool {
	e := &early{Sample: Sample{budget: l.Budget, charged: bufferSize(m.Size)}, done: make(chan struct{})}
	if l.bytes+e.charged > maxAhead || m.Size > l.mostInMember() || !l.Budget.tryAcquire(e.charged) {
		return false
	}
	if l.started == nil {
		l.started = map[*archive.Independent]*early{}
	}
	l.started[m] = e
	l.bytes += e.charged
	l.Budget.park(e.charged)
	l.crew.add(func() {
		defer close(e.done)
		var err error
		if e.buffer, err = newBuffer(m.Size); err != nil {
			return
		}
		e.Data = e.buffer.bytes[:m.Size]
		e.ok = m.Unpack(e.Data)
		if e.ok && l.Hash {
			e.SHA256 = sha256.Sum256(e.Data)
		}
	})
	return true
}

// collect waits for m, and returns nil if it was not started.
func (l *lookahead) collect(m *archive.Independent) *early {
	e := l.started[m]
	if e != nil {
		l.crew.await(e.done, l.Budget, l.held)
		delete(l.started, m)
		l.bytes -= e.charged
		l.Budget.park(-e.charged)
	}
	return e
}

// close drops the members whose turn never came.
func (l *lookahead) close() {
	for m := range l.started {
		l.collect(m).Release()
	}
}
