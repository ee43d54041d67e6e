package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// longScan is how long a scan runs before it moves to the slow lane.
	longScan = 250 * time.Millisecond
	// maxQuickScan is how long a scan that is not large may stay in the quick lane while the slow one is full.
	// A shorter time would send everyday files to wait behind archives whenever the machine is busy.
	maxQuickScan = 2 * time.Second
)

var (
	errNoCore  = fmt.Errorf("%w: no core came free in time", ErrBusy)
	errNoTurn  = fmt.Errorf("%w: other long scans did not end in time", ErrBusy)
	errEvicted = fmt.Errorf("%w: an earlier scan needs the memory", ErrBusy)

	// A scan that is preempted for one of these causes starts again once it has what it lacked. It is
	// not just paused: it would keep memory from the scanner's own budget, for which the others may wait.
	errNeedsSlowLane = errors.New("preempted for a core")
	errNeedsPriority = errors.New("preempted for memory")
)

// A semaphore is held by as many as its capacity, first come first served.
type semaphore chan struct{}

func (s semaphore) tryAcquire() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s semaphore) release() { <-s }

// A scheduler decides which scans run.
//
// Each starts in the quick lane and leaves it when it proves long, so that small files pass large archives.
// When results outgrow the budget, one scan gets priority and the others give their memory up to it, so that one always ends.
type scheduler struct {
	quick, slow, priority semaphore

	queued        atomic.Int64  // scans that wait for any of those
	preemptedHold atomic.Int64  // the bytes of preempted scans, which come free only by eviction
	evictions     chan struct{} // refuses one preempted scan
}

func newScheduler(threads int) *scheduler {
	return &scheduler{quick: make(semaphore, threads), slow: make(semaphore, threads), priority: make(semaphore, 1), evictions: make(chan struct{})}
}

// awaitQuickLane returns once a new scan may start.
func (s *scheduler) awaitQuickLane(ctx context.Context, timeout time.Duration) error {
	return s.await(ctx, s.quick, timeout, errNoCore, nil)
}

// awaitRestart acquires what a preempted scan lacked. held is the bytes that it keeps meanwhile.
func (s *scheduler) awaitRestart(ctx context.Context, lacked semaphore, held int64, timeout time.Duration) error {
	s.preemptedHold.Add(held)
	defer s.preemptedHold.Add(-held)
	return s.await(ctx, lacked, timeout, errNoTurn, s.evictions)
}

func (s *scheduler) await(ctx context.Context, wanted semaphore, timeout time.Duration, tooLate error, evictions <-chan struct{}) error {
	s.queued.Add(1)
	defer s.queued.Add(-1)
	select {
	case wanted <- struct{}{}:
		return nil
	case <-evictions:
		return errEvicted
	case <-time.After(timeout):
		return tooLate
	case <-ctx.Done():
		return ctx.Err()
	}
}

// evictOne refuses the preempted scan that has waited longest, if there is one.
func (s *scheduler) evictOne() {
	select {
	case s.evictions <- struct{}{}:
	default:
	}
}

// demoteWhenLong moves a scan that holds the quick lane to the slow one once it proves long, and
// preempts it if there is no room. Call release when the scan has ended, to free whichever lane it has.
func (s *scheduler) demoteWhenLong(isLarge *atomic.Bool, preempt func()) (release func()) {
	done := make(chan struct{})
	demote := time.AfterFunc(longScan, func() {
		for ran := longScan; ; ran += longScan {
			if s.slow.tryAcquire() {
				s.quick.release()
				<-done
				s.slow.release()
				return
			}
			if isLarge.Load() || ran >= maxQuickScan {
				preempt()
			}
			select {
			case <-time.After(longScan):
			case <-done:
				s.quick.release()
				return
			}
		}
	})
	return func() {
		if demote.Stop() {
			s.quick.release()
		}
		close(done)
	}
}

// Load is how busy the service is.
type Load struct {
	Running, MaxRunning, Queued int   // scans
	InFlight                    int64 // bytes
}

// Load returns the load at this moment.
func (e *Engine) Load() Load {
	s := e.scheduler
	return Load{len(s.quick) + len(s.slow), cap(s.quick) + cap(s.slow), int(s.queued.Load()), e.budget.inUse()}
}
