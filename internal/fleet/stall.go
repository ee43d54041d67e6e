package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// defaultStallTimeout outlasts a server's restart, and the half minute that it takes to notice a silent node and replace it.
	defaultStallTimeout = 2 * time.Minute
	// defaultWorkerTimeout leaves time to start workers after the run.
	defaultWorkerTimeout = time.Hour
	stallCheckEvery      = 250 * time.Millisecond
)

// ErrStalled ends a run in which nothing has moved for long.
var ErrStalled = errors.New("the run has stalled")

// A watchdog knows whether a run is waiting for the fleet, and whether anything comes of it.
// A run that waits only for its input, or for the reader of its output, has not stalled.
type watchdog struct {
	waiting     atomic.Int32
	needsWorker atomic.Bool // the next batch cannot start without one
	moved       atomic.Bool // since the last check

	stalled, withoutWorker time.Duration
}

// wait notes that the run depends on the fleet until done is called.
func (w *watchdog) wait() (done func()) {
	w.waiting.Add(1)
	return func() { w.waiting.Add(-1) }
}

// check notes that time has passed, and returns for how long the run has stood still. Time without a worker has
// a limit of its own, so it is counted apart. Adding up, instead of reading the clock, leaves out time spent suspended.
func (w *watchdog) check(passed time.Duration, noWorker bool) time.Duration {
	if w.moved.Swap(false) || w.waiting.Load() == 0 && !w.needsWorker.Load() {
		w.stalled, w.withoutWorker = 0, 0
		return 0
	}
	total := &w.stalled
	if noWorker {
		total = &w.withoutWorker
	}
	*total += passed
	return *total
}

// failOnStall ends the run once it has waited too long for nothing.
func (r *run) failOnStall(ctx context.Context) {
	for pause(ctx, stallCheckEvery) {
		cause := "workers are idle, but JetStream delivers them no job"
		limit := defaultStallTimeout
		noWorker := false
		threads, _, _ := r.workers.capacity()
		switch failure := r.failure.Load(); {
		case !r.conn.IsConnected():
			cause = "no NATS server can be reached"
		case r.workers.anyBusy() && len(r.jobs.queued()) > 0:
			r.watchdog.moved.Store(true) // a job may take long, or wait behind one that does
		case failure != nil:
			cause = *failure
		case threads == 0:
			cause = "no worker is connected"
			limit = defaultWorkerTimeout
			noWorker = true
		}
		if still := r.watchdog.check(stallCheckEvery, noWorker); still >= cmp.Or(r.stallTimeout, limit) {
			r.end(fmt.Errorf("%w: nothing has moved for %v: %s", ErrStalled, still, cause))
		}
	}
}
