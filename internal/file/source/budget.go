package source

import (
	"context"
	"slices"
	"sync"
)

// A Budget bounds the bytes in flight over all the Readers that share it. A nil Budget has no bound.
//
// A request that does not fit waits for bytes to come back. When none can, because every byte in use belongs to
// someone who is waiting too, one waiter overdraws. So there is no deadlock, and the peak is the budget plus
// what one job needs.
type Budget struct {
	limit int64

	mu      sync.Mutex
	used    int64
	stalled int64 // the part of used that waiters hold or that is parked; an archive counts once for each of its members that waits
	waiters []*waiter
}

// NewBudget returns a budget of that many bytes.
func NewBudget(bytes int64) *Budget { return &Budget{limit: bytes} }

type request struct {
	bytes     int64
	held      int64 // what the requester cannot give back until it is served
	finishing bool  // for work on a sample already read, after which memory comes back
}

type waiter struct {
	request
	granted chan struct{}
}

func (b *Budget) acquire(ctx context.Context, r request) error {
	if b == nil || r.bytes <= 0 {
		return nil
	}
	b.mu.Lock()
	if b.admits(r, len(b.waiters)) {
		b.used += r.bytes
		b.mu.Unlock()
		return nil
	}
	w := &waiter{r, make(chan struct{})}
	b.waiters = append(b.waiters, w)
	b.stalled += r.held
	b.serve()
	b.mu.Unlock()

	select {
	case <-w.granted:
		return nil
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.waiters, w); i >= 0 {
		b.dequeue(i)
	} else {
		b.used -= r.bytes
	}
	b.serve()
	return ctx.Err()
}

func (b *Budget) release(bytes int64) {
	if b == nil || bytes == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= bytes
	b.serve()
}

// tryAcquire takes bytes only if nobody has to wait for them.
func (b *Budget) tryAcquire(bytes int64) bool {
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.admits(request{bytes: bytes}, len(b.waiters)) {
		return false
	}
	b.used += bytes
	return true
}

// park counts bytes as stalled while their holder waits for something other than the budget. A negative count ends that.
func (b *Budget) park(bytes int64) {
	if b == nil || bytes == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stalled += bytes
	b.serve()
}

// admits lets work in progress pass the queue, but not new work, or small files would starve a large one.
func (b *Budget) admits(r request, waitersAhead int) bool {
	return r.bytes <= b.limit-b.used && (waitersAhead == 0 || r.held > 0 || r.finishing)
}

func (b *Budget) serve() {
	for i := 0; i < len(b.waiters); {
		if b.admits(b.waiters[i].request, i) {
			b.grant(i)
		} else {
			i++
		}
	}
	if len(b.waiters) > 0 && b.used <= b.stalled {
		b.grant(b.nearestToDone())
	}
}

// nearestToDone picks who overdraws. Favouring the largest holder keeps the overdraft with one job until it ends.
func (b *Budget) nearestToDone() int {
	best := 0
	for i, w := range b.waiters {
		leader := b.waiters[best]
		if (w.finishing && !leader.finishing) || (w.finishing == leader.finishing && w.held > leader.held) {
			best = i
		}
	}
	return best
}

func (b *Budget) grant(i int) {
	w := b.waiters[i]
	b.dequeue(i)
	b.used += w.bytes
	close(w.granted)
}

func (b *Budget) dequeue(i int) {
	b.stalled -= b.waiters[i].held
	b.waiters = slices.Delete(b.waiters, i, i+1)
}
