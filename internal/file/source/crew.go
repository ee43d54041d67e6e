package source

import (
	"sync"
	"sync/atomic"
)

// Cores counts the goroutines at work over several calls of ReadTree, so that a core that no file needs takes an archive's members.
type Cores struct {
	Limit int32
	busy  atomic.Int32
}

// backlogPerCore is how many members may wait at each stage. Their sizes differ a thousandfold, and the other cores
// should not run out of work while one has a large member.
const backlogPerCore = 64

// A crew runs the tasks of one reader in order, on the cores that are spare. It never waits for another crew.
type crew struct {
	cores *Cores
	all   sync.WaitGroup

	mu      sync.Mutex
	queue   []func()
	workers int32
}

// canHelp reports whether other readers leave a core to spare. A nil crew has none.
func (c *crew) canHelp() bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cores.busy.Load()-c.workers < c.cores.Limit
}

func (c *crew) backlog() int { return backlogPerCore * int(c.cores.Limit) }

func (c *crew) add(task func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue = append(c.queue, task)
	c.hire()
}

// hire leaves no task without a worker to come to it. It needs the lock.
func (c *crew) hire() {
	for len(c.queue) > 0 && (c.workers == 0 || c.cores.busy.Load() < c.cores.Limit) {
		c.workers++
		c.cores.busy.Add(1)
		task := c.pop()
		c.all.Go(func() {
			for ; task != nil; task = c.next() {
				task()
			}
		})
	}
}

func (c *crew) pop() func() {
	task := c.queue[0]
	c.queue[0] = nil // or the queue would keep its sample alive
	c.queue = c.queue[1:]
	return task
}

// next gives a worker its next task, or lets it go if there is none or its core is wanted.
func (c *crew) next() func() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 || c.workers > 1 && c.cores.busy.Load() > c.cores.Limit {
		c.workers--
		c.cores.busy.Add(-1)
		return nil
	}
	defer c.hire()
	return c.pop()
}

// lendCore gives the reader's own core to the crew.
func (c *crew) lendCore() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cores.busy.Add(-1)
	c.hire()
}

// await has the reader receive from ready. Until then its core works for the crew, and the bytes that it holds are parked.
func (c *crew) await(ready <-chan struct{}, budget *Budget, held int64) {
	select {
	case <-ready:
	default:
		budget.park(held)
		c.lendCore()
		<-ready
		c.cores.busy.Add(1)
		budget.park(-held)
	}
}
