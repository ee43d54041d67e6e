package engine

import (
	"errors"
	"fmt"
	"sync"
)

// The causes for which a job is refused.
var (
	ErrTooLarge = errors.New("too large")
	ErrBusy     = errors.New("the service is busy")

	errBudgetFull      = fmt.Errorf("%w: too many bytes are in flight", ErrBusy)
	errResultsTooLarge = fmt.Errorf("%w: the results would not fit the limit on bytes in flight", ErrTooLarge)
)

// smallJob is the most that a job may hold and still draw on the budget's last quarter,
// so that a few large uploads cannot shut out everyday files.
const smallJob = 1 << 20

// A budget counts the bytes that jobs hold. It refuses instead of waiting, so that overload is answered at once.
type budget struct {
	limit int64

	mu   sync.Mutex
	used int64
}

// take adds bytes for a job that holds some already.
func (b *budget) take(bytes, held int64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.admits(b.used, bytes, held)
	if err == nil {
		b.used += bytes
	}
	return err
}

func (b *budget) admits(used, bytes, held int64) error {
	limit := b.limit
	if held+bytes > smallJob {
		limit -= limit / 4
	}
	switch {
	case held+bytes > limit:
		return errResultsTooLarge
	case used+bytes > limit:
		return errBudgetFull
	}
	return nil
}

func (b *budget) give(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= bytes
}

func (b *budget) inUse() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}
