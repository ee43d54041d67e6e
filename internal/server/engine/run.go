package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/malgrain/malgrain"
)

const (
	// largeUpload is past the size of everyday files. A scan is large with such an upload, or with hundreds of members.
	largeUpload = 8 << 20
	// budgetPoll is how often the scan with priority looks for the memory that it waits for.
	budgetPoll = 10 * time.Millisecond
)

var errScanTimeout = fmt.Errorf("%w: the scan ran past its time limit", ErrTooLarge)

// A run is a job's work on one item, which may be preempted and begun again.
type run struct {
	*Job
	item       malgrain.Item
	sampleCost int64
	work       chargingWork

	hasPriority bool
	isLarge     atomic.Bool
}

// A chargingWork calls charge for the bytes that it holds beyond the cost of each sample. If they do not fit, ctx ends.
type chargingWork func(ctx context.Context, item malgrain.Item, charge func(bytes int64)) error

// run does work on a core, charges for each sample's result as it comes, and lets go of the upload.
func (j *Job) run(ctx context.Context, item malgrain.Item, sampleCost int64, work func(context.Context, malgrain.Item) error) error {
	return j.runCharging(ctx, item, sampleCost, func(ctx context.Context, item malgrain.Item, _ func(int64)) error { return work(ctx, item) })
}

// runCharging is run for work whose results differ in size.
func (j *Job) runCharging(ctx context.Context, item malgrain.Item, sampleCost int64, work chargingWork) error {
	defer j.dropUpload()
	r := &run{Job: j, item: item, sampleCost: sampleCost, work: work}
	s := j.engine.scheduler
	limits := j.engine.Limits
	defer func() {
		if r.hasPriority {
			s.priority.release()
		}
	}()
	if err := s.awaitQuickLane(ctx, limits.QueueTimeout); err != nil {
		return err
	}
	err := r.try(ctx, func(preempt func()) func() { return s.demoteWhenLong(&r.isLarge, preempt) })
	for errors.Is(err, errNeedsSlowLane) || errors.Is(err, errNeedsPriority) { // at most once for each
		if errors.Is(err, errNeedsPriority) {
			if err := s.awaitRestart(ctx, s.priority, j.held(), limits.LongQueueTimeout); err != nil {
				return err
			}
			r.hasPriority = true
		}
		if err := s.awaitRestart(ctx, s.slow, j.held(), limits.LongQueueTimeout); err != nil {
			return err
		}
		err = r.try(ctx, func(func()) func() { return s.slow.release })
	}
	return err
}

// try does the work once, in a lane that it holds already and that occupy gives the way out of. If it is cut short, it keeps no result.
func (r *run) try(ctx context.Context, occupy func(preempt func()) (release func())) error {
	ctx, stop := context.WithTimeoutCause(ctx, r.engine.Limits.ScanTimeout, errScanTimeout)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer occupy(func() { cancel(errNeedsSlowLane) })()

	before := r.results
	charge := func(bytes int64) {
		if err := r.charge(ctx, bytes); err != nil {
			cancel(err)
		}
		r.isLarge.Store(r.results-before > smallJob || r.uploaded > largeUpload)
	}
	item := r.item
	if r.upload != nil {
		item.Stream = new(slices.Clone(r.upload)) // reading uses it up
	}
	chargeForSample := func(path string) { charge(r.sampleCost + pathByteCost*int64(len(path))) }
	chargeForSample(item.Path)
	item.OnMember = chargeForSample
	err := r.work(ctx, item, charge)
	if ctx.Err() != nil {
		r.engine.budget.give(r.results - before)
		r.results = before
		return context.Cause(ctx)
	}
	return err
}

// charge pays for a result. When the budget is full, a large job waits for room if it can have priority, and else gives way.
func (r *run) charge(ctx context.Context, bytes int64) error {
	if ctx.Err() != nil {
		return context.Cause(ctx) // the scan is ending
	}
	err := r.hold(bytes)
	if !errors.Is(err, errBudgetFull) || r.held()+bytes <= smallJob {
		return err
	}
	s := r.engine.scheduler
	r.hasPriority = r.hasPriority || s.priority.tryAcquire()
	if !r.hasPriority {
		return errNeedsPriority
	}
	deadline := time.Now().Add(r.engine.Limits.LongQueueTimeout)
	for errors.Is(err, errBudgetFull) && time.Now().Before(deadline) {
		// Running scans give way and answers get written, but those that wait would keep their uploads for good.
		if r.engine.budget.admits(s.preemptedHold.Load()+r.held(), bytes, r.held()) != nil {
			s.evictOne()
		}
		select {
		case <-time.After(budgetPoll):
		case <-ctx.Done():
			return nil
		}
		err = r.hold(bytes)
	}
	return err
}
