package likeness

import (
	"slices"
	"sync"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/slice"
)

const (
	// exactLen is the most signatures that are searched one by one. Cells would save little on so few.
	exactLen = 4096
	// A search's effort is the most signatures that it looks at. A quick one is enough to find a near-copy.
	// Among 100,000 variants of programs, BenchmarkRecall found the nearest for 78% to 90% of queries, and a near-copy for 98% or more.
	quick, thorough = 256, 768
	// effortPerCell sets how many cells it may take them from.
	effortPerCell = 24
)

// An Index searches a list of signatures in a time that hardly grows with their number. It is an inverted
// file: the signatures are divided into cells, and a search looks only in those whose centres are nearest.
// So it may miss the nearest signature, unless there are at most 4,096. It is safe for concurrent use.
type Index struct {
	all     []Signature
	cells   [][]int32 // each one's members, ascending
	centres *Index    // of the cells; nil if there are none
	// toneTree is built when first needed, which in a short scan may be never.
	toneTree func() *toneTree
}

// ExactIndex returns an Index without cells, whose searches pass over all of the signatures. It keeps all.
func ExactIndex(all []Signature) *Index {
	return &Index{all: all, toneTree: sync.OnceValue(func() *toneTree { return newToneTree(all) })}
}

// Signatures returns the list that was indexed.
func (x *Index) Signatures() []Signature { return x.all }

// Nearest returns the closest signatures that it finds, at most k, best first.
func (x *Index) Nearest(query *Signature, k int) []Neighbour {
	k = min(k, len(x.all))
	if k <= 0 {
		return nil
	}
	return slice.Map(x.search(query, k, kernel.MaxGap, len(x.all), thorough), match.neighbour)
}

// search returns up to k matches within limit, among the signatures before end.
func (x *Index) search(query *Signature, k, limit, end, effort int) []match {
	list := shortlist{k: k, limit: limit, found: make([]match, 0, 2*k)}
	if x.centres == nil || end <= effort {
		list.scan(query, x.all, 0, end)
		return list.best()
	}
	left := effort
	for _, near := range x.nearCells(query, effort) {
		cell := x.cells[near.index()]
		list.scanEach(query, x.all, take(cell[:countBelow(cell, end)], &left))
	}
	if left == effort && end == len(x.all) { // the near cells are all empty, as copies among the centres can leave them
		list.scan(query, x.all, 0, end)
	}
	return list.best()
}

// nearCells lists the cells to search, nearest first.
func (x *Index) nearCells(query *Signature, effort int) []match {
	return x.centres.search(query, effort/effortPerCell, kernel.MaxGap, len(x.cells), effort)
}

// take returns as many of a cell's members as a search can afford, and deducts them from left.
// It leaves some for other cells, as a crowded one is mostly copies.
func take(members []int32, left *int) []int32 {
	members = members[:min(len(members), *left*2/3)]
	*left -= len(members)
	return members
}

func countBelow(ascending []int32, n int) int {
	count, _ := slices.BinarySearch(ascending, int32(n))
	return count
}

// Distances returns how far query lies from the nearest that it finds of the signatures from start to
// end-1, such as one class's, and from the nearest of the others. Where there is none, the distance is 1.
func (x *Index) Distances(query *Signature, start, end int) (inside, outside float64) {
	const clearMargin = 0.15 // a lesser one is worth a second, longer search
	inside, outside = x.distances(query, start, end, thorough)
	if x.centres == nil || outside-inside >= clearMargin {
		return inside, outside
	}
	return x.distances(query, start, end, 4*thorough)
}

func (x *Index) distances(query *Signature, start, end, effort int) (inside, outside float64) {
	in := shortlist{k: 1, limit: kernel.MaxGap}
	out := shortlist{k: 1, limit: kernel.MaxGap}
	inLeft, outLeft := effort, effort
	if x.centres != nil {
		for _, near := range x.nearCells(query, effort) {
			cell := x.cells[near.index()]
			from, to := countBelow(cell, start), countBelow(cell, end)
			in.scanEach(query, x.all, take(cell[from:to], &inLeft))
			out.scanEach(query, x.all, take(cell[:from], &outLeft))
			out.scanEach(query, x.all, take(cell[to:], &outLeft))
		}
	}
	// A side that the near cells hardly hold is searched whole if it is short, and sampled if not.
	sweep := func(list *shortlist, from, to, left int) {
		if x.centres == nil || to-from <= left {
			list.scan(query, x.all, from, to)
		} else if len(list.found) == 0 {
			for i := from; i < to; i += (to-from)/panelLen + 1 {
				list.scan(query, x.all, i, i+1)
			}
		}
	}
	sweep(&in, start, end, inLeft)
	sweep(&out, 0, start, outLeft)
	sweep(&out, end, len(x.all), outLeft)
	return in.least(), out.least()
}

// order lists every signature, with near ones together.
func (x *Index) order() []int32 {
	order := make([]int32, 0, len(x.all))
	if x.centres == nil {
		for i := range x.all {
			order = append(order, int32(i))
		}
		return order
	}
	for _, cell := range x.centres.order() {
		order = append(order, x.cells[cell]...)
	}
	return order
}
