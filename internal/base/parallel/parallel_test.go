package parallel

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestForVisitsEachIndexOnceOnAnUnsharedWorker(t *testing.T) {
	for _, threads := range []int{-1, 0, 1, 3, 64} {
		for _, n := range []int{0, 1, 2, 500} {
			visits, busy := make([]atomic.Int32, n), make([]atomic.Bool, Threads(threads))
			err := For(t.Context(), threads, n, func(worker, i int) {
				if busy[worker].Swap(true) {
					t.Errorf("two calls share worker %d", worker)
				}
				visits[i].Add(1)
				runtime.Gosched()
				busy[worker].Store(false)
			})
			if err != nil {
				t.Fatal(err)
			}
			for i := range visits {
				if got := visits[i].Load(); got != 1 {
					t.Fatalf("%d threads: index %d of %d visited %d times", threads, i, n, got)
				}
			}
		}
	}
}

func TestForRunsCallsSideBySide(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(3)
	// Each call waits for the other two, so a serial For would never return.
	if err := For(t.Context(), 3, 3, func(_, _ int) { arrived.Done(); arrived.Wait() }); err != nil {
		t.Fatal(err)
	}
}

func TestForStopsWhenCancelled(t *testing.T) {
	const threads = 4
	ctx, cancel := context.WithCancel(t.Context())
	var calls atomic.Int32
	err := For(ctx, threads, 1000, func(_, _ int) {
		cancel()
		calls.Add(1)
	})
	if !errors.Is(err, context.Canceled) || calls.Load() > threads {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}
