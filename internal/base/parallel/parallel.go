// Package parallel spreads work over cores without changing its order.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads returns n, or the number of cores if n is not positive.
func Threads(n int) int {
	if n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// For calls work(worker, i) for each i below n, and waits. worker is below
// Threads(threads), and no two running calls share it, so it can index scratch space.
// If ctx ends first, For skips the rest and returns the context's error.
func For(ctx context.Context, threads, n int, work func(worker, i int)) error {
	var next atomic.Int64
	run := func(worker int) {
		for ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			work(worker, i)
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(Threads(threads), n); worker++ {
		others.Go(func() { run(worker) })
	}
	run(0)
	others.Wait()
	return ctx.Err()
}
