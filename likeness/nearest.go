package likeness

import (
	"context"
	"iter"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
)

// A Neighbour is a signature's place in a list and its distance from a query.
type Neighbour struct {
	Index    int
	Distance float64
}

// batchLen is the number of signatures that are worth starting a goroutine for.
const batchLen = 16 << 10

// Nearest returns the k signatures closest to query, best first, ties by index.
// The search is exact. If threads is not positive, it uses all cores.
func Nearest(query *Signature, among []Signature, k, threads int) []Neighbour {
	k = min(k, len(among))
	if k <= 0 {
		return nil
	}
	batches := (len(among) + batchLen - 1) / batchLen
	lists := make([]shortlist, min(parallel.Threads(threads), batches))
	for i := range lists {
		lists[i] = shortlist{k: k, limit: kernel.MaxGap}
	}
	_ = parallel.For(context.Background(), len(lists), batches, func(worker, batch int) {
		lists[worker].scan(query, among, batch*batchLen, min((batch+1)*batchLen, len(among)))
	})
	for _, list := range lists[1:] {
		lists[0].found = append(lists[0].found, list.found...)
	}
	return slice.Map(lists[0].best(), match.neighbour)
}

// A match is a gap in its upper half and an index in its lower, so matches sort by gap, then by index.
type match uint64

func (m match) index() int           { return int(uint32(m)) }
func (m match) gap() int             { return int(m >> 32) }
func (m match) neighbour() Neighbour { return Neighbour{m.index(), distanceAt(m.gap())} }

// A shortlist collects the k best matches whose gap is at most limit.
type shortlist struct {
	k     int
	limit int // falls as good matches arrive
	found []match
}

// scan looks at among[from:to]. Among equal gaps it keeps those that it saw first.
func (s *shortlist) scan(query *Signature, among []Signature, from, to int) {
	for s.limit >= 0 && from < to {
		skipped, gap := nextWithin(query, among[from:to], s.limit)
		from += skipped
		if from == to {
			return
		}
		s.add(from, gap)
		from++
	}
}

func (s *shortlist) add(index, gap int) {
	// Sorting only when half can be dropped keeps any k cheap.
	s.found = append(s.found, match(gap)<<32|match(index))
	if len(s.found) == 2*s.k {
		s.limit = s.best()[s.k-1].gap() - 1
	}
}

// scanEach looks at the members of among.
func (s *shortlist) scanEach(query *Signature, among []Signature, members []int32) {
	for i := range prefetched(among, members, 0) {
		s.scan(query, among, int(i), int(i)+1)
	}
}

// prefetched yields members, each once its signature is in the cache from the byte at from on.
// They lie scattered, and loads that no branch waits for overlap, which makes a search twice as fast.
func prefetched(all []Signature, members []int32, from int) iter.Seq[int32] {
	const ahead, cacheLine = 32, 64
	return func(yield func(int32) bool) {
		for n, i := range members {
			if n%ahead == 0 {
				var sum byte
				for _, next := range members[n:min(n+ahead, len(members))] {
					for at := from; at < Size; at += cacheLine {
						sum += all[next][at]
					}
				}
				keepAlive(sum)
			}
			if !yield(i) {
				return
			}
		}
	}
}

// keepAlive keeps the compiler from dropping the loads behind its argument.
//
//go:noinline
func keepAlive(byte) {}

// best returns up to k matches, best first.
func (s *shortlist) best() []match {
	slices.Sort(s.found)
	s.found = s.found[:min(s.k, len(s.found))]
	return s.found
}

// least returns the distance of the best match, or 1 if there is none.
func (s *shortlist) least() float64 {
	if len(s.found) == 0 {
		return 1
	}
	return distanceAt(s.best()[0].gap())
}
