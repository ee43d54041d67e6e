package engine

import (
	"context"
	"fmt"
	"time"
)

// longScan is how long a scan runs before it moves to the slow lane.
const longScan = 250 * time.Millisecond

var errNoCore = fmt.Errorf("%w: no core came free in time", ErrBusy)

// slots bounds the scans that run at once. Each starts in the quick lane, and moves to the
// slow one when it proves long and there is room, so that small files pass a large archive.
type slots struct{ quick, slow chan struct{} }

func newSlots(threads int) slots {
	return slots{make(chan struct{}, threads), make(chan struct{}, threads)}
}

// acquire waits, first come first served, for no longer than timeout.
func (s slots) acquire(ctx context.Context, timeout time.Duration) (release func(), err error) {
	select {
	case s.quick <- struct{}{}:
	case <-time.After(timeout):
		return nil, errNoCore
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	done := make(chan struct{})
	move := time.AfterFunc(longScan, func() {
		select {
		case s.slow <- struct{}{}:
			<-s.quick
			<-done
			<-s.slow
		case <-done:
			<-s.quick
		}
	})
	return func() {
		if move.Stop() {
			<-s.quick
		}
		close(done)
	}, nil
}
