package source

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"
)

// Jobs that each hold some bytes while they ask for more must all finish, within the budget plus one job.
func TestBudgetNeverDeadlocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit, largestJob = 100, 4 * 80
		jobs := rapid.SliceOfN(rapid.SliceOfN(rapid.Int64Range(0, 80), 1, 4), 1, 30).Draw(t, "jobs")
		b := NewBudget(limit)
		var peak int64
		var running sync.WaitGroup
		for _, steps := range jobs {
			running.Go(func() {
				s := Sample{budget: b}
				defer s.Release()
				for _, bytes := range steps {
					check(s.charge(context.Background(), request{bytes: bytes}))
					b.mu.Lock()
					peak = max(peak, b.used)
					b.mu.Unlock()
					runtime.Gosched()
				}
			})
		}
		running.Wait()
		if b.used != 0 || b.stalled != 0 || peak > limit+largestJob {
			t.Fatalf("used %d, stalled %d, peak %d", b.used, b.stalled, peak)
		}
	})
}

func TestBudgetWaitsWhileBytesCanComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(100)
		small, large, late := Sample{budget: b}, Sample{budget: b}, Sample{budget: b}
		expectUsed := func(want int64) {
			t.Helper()
			if synctest.Wait(); b.used != want {
				t.Fatalf("%d bytes in use, want %d", b.used, want)
			}
		}
		check(small.Reserve(t.Context(), 10))
		go func() { check(large.Reserve(t.Context(), 500)) }()
		expectUsed(10)

		ctx, cancel := context.WithCancel(t.Context())
		failed := make(chan error)
		go func() { failed <- late.charge(ctx, request{bytes: 1}) }()
		expectUsed(10) // it fits, but must not starve the large one

		small.Release()
		expectUsed(500)
		cancel()
		if err := <-failed; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		large.Release()
		large.Release()
		expectUsed(0)
	})
}
