package parallel

import (
	"context"
	"iter"
	"sync"
)

// backlogPerThread is how many results may wait behind a slow one. It keeps
// the other threads busy past a large file, and memory independent of the input's length.
const backlogPerThread = 128

// Ordered yields work's result for each input, in the inputs' order, working on
// several at once. Once ctx ends it yields nothing more, so a result that was cut
// short is never seen. It returns only after every call of work has.
func Ordered[In, Out any](ctx context.Context, threads int, inputs iter.Seq[In], work func(context.Context, In) Out) iter.Seq[Out] {
	type job struct {
		input  In
		result chan Out
	}
	threads = Threads(threads)
	return func(yield func(Out) bool) {
		var running sync.WaitGroup
		defer running.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		results := make(chan chan Out, threads*backlogPerThread)
		jobs := make(chan job, cap(results)+2) // never full: results is the limit
		running.Go(func() {
			defer close(results)
			defer close(jobs)
			for input := range inputs {
				next := job{input, make(chan Out, 1)}
				select {
				case results <- next.result:
					jobs <- next
				case <-ctx.Done():
					return
				}
			}
		})
		for range threads {
			running.Go(func() {
				for next := range jobs {
					if ctx.Err() == nil {
						next.result <- work(ctx, next.input)
					}
					close(next.result)
				}
			})
		}
		for result := range results {
			if out := <-result; ctx.Err() != nil || !yield(out) {
				return
			}
		}
	}
}
