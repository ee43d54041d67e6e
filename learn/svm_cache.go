package learn

import (
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// A kernelCache computes rows of the kernel matrix of two classes' samples,
// and keeps those used last. What it keeps never changes a result.
type kernelCache struct {
	kernel svmKernel
	gamma  float64
	budget int // in bytes; two rows are kept in any case

	first, second points
	slotOf        []int // by sample; -1 if its row is not kept
	slots         []cacheSlot
	room          int // the length of each slot
	used          int // slots that hold a row of this pair; the rest are memory to reuse
	clock         int
	point         []float32
}

type cacheSlot struct {
	row             []float64
	sample, lastUse int
}

// reset turns to another pair, whose samples are those of first and then those of second.
func (c *kernelCache) reset(first, second points) {
	c.first, c.second, c.used = first, second, 0
	c.slotOf = slices.Repeat([]int{-1}, first.count+second.count)
	c.point = make([]float32, first.features)
	// Slots are all of one size, so that the budget bounds their number.
	if room := first.padded() + second.padded(); c.room < room || c.room > 2*room {
		c.slots, c.room = nil, room
	}
}

// width is the length of a row: the number of samples, rounded up to whole lanes.
func (c *kernelCache) width() int { return roundUp(len(c.slotOf), kernel.SMOLanes) }

// row returns the kernel of sample i and every sample, then finite padding. It stays valid through one more call.
func (c *kernelCache) row(i int) []float64 {
	if c.slotOf[i] < 0 {
		c.slotOf[i] = c.freeSlot()
		slot := &c.slots[c.slotOf[i]]
		slot.sample = i
		if i < c.first.count {
			c.first.get(c.point, i)
		} else {
			c.second.get(c.point, i-c.first.count)
		}
		c.kernel.row(slot.row, c.point, c.first, c.gamma)
		c.kernel.row(slot.row[c.first.count:], c.point, c.second, c.gamma)
	}
	slot := &c.slots[c.slotOf[i]]
	c.clock++
	slot.lastUse = c.clock
	return slot.row[:c.width()]
}

func (c *kernelCache) freeSlot() int {
	if c.used == len(c.slots) && c.used < max(c.budget/(8*c.room), 2) {
		c.slots = append(c.slots, cacheSlot{row: make([]float64, c.room)})
	}
	if c.used < len(c.slots) {
		c.used++
		return c.used - 1
	}
	oldest := 0 // searching costs less than the row that is about to be computed
	for at, slot := range c.slots {
		if slot.lastUse < c.slots[oldest].lastUse {
			oldest = at
		}
	}
	c.slotOf[c.slots[oldest].sample] = -1
	return oldest
}
