package fleet

import (
	"context"
	"iter"
	"sync"

	"github.com/malgrain/malgrain"
)

// The window is the batches that were started and not yet used. These bound it.
const (
	windowBytes   = 64 << 20
	windowBatches = 4096
	// jobsPerThread is how many unanswered jobs a run has for each thread in the fleet: enough
	// that none idles, and few enough that runs take equal turns in the queue that they share.
	jobsPerThread = 3
	// maxPacking is how many jobs are read from the disk and sent at once.
	maxPacking = 4
)

// slideWindow calls use for each sample in order until it returns false, and ends the run.
func (r *run) slideWindow(ctx context.Context, samples iter.Seq[malgrain.Sample], use func(malgrain.Sample, answer) bool) error {
	var running sync.WaitGroup
	defer running.Wait()
	defer r.end(nil)
	w := window{started: make(chan *batch, windowBatches), changed: make(chan struct{}, 1)}
	running.Go(func() {
		defer close(w.started)
		for b := range r.batches(ctx, samples) {
			if !w.admit(ctx, b, &r.workers, &r.watchdog) {
				return
			}
			running.Go(func() {
				extra, err := r.answerBatch(ctx, b)
				if err != nil {
					r.end(err)
					return
				}
				b.weight += extra
				w.adjust(-1, extra)
				close(b.answered)
			})
		}
	})
	for b := range w.started {
		select {
		case <-b.answered:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		for _, e := range b.entries {
			e.release()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if !use(e.Sample, e.answer) {
				return nil
			}
		}
		w.adjust(0, -b.weight)
	}
	return context.Cause(ctx)
}

type window struct {
	started chan *batch
	changed chan struct{}

	mu                 sync.Mutex
	unanswered, weight int
}

func (w *window) adjust(unanswered, weight int) {
	w.mu.Lock()
	w.unanswered += unanswered
	w.weight += weight
	w.mu.Unlock()
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

// admit waits for room, of which there is none without a worker. It reports false if ctx ends first.
func (w *window) admit(ctx context.Context, b *batch, workers *workerSet, dog *watchdog) bool {
	defer dog.needsWorker.Store(false)
	for {
		threads, anyRoot, joined := workers.capacity()
		dog.needsWorker.Store(threads == 0)
		w.mu.Lock()
		fits := w.unanswered < jobsPerThread*threads && w.weight < windowBytes
		w.mu.Unlock()
		var enter chan<- *batch
		if fits {
			b.anyRoot = anyRoot
			enter = w.started
		}
		select {
		case enter <- b:
			w.adjust(1, b.weight)
			return true
		case <-w.changed:
		case <-joined:
		case <-ctx.Done():
			return false
		}
	}
}
