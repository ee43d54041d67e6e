package rule

import (
	"context"
	"crypto/sha256"
	"math"
	"slices"
	"sync/atomic"

	"github.com/malgrain/malgrain/internal/base/parallel"
)

const (
	// About maxSampled windows are sampled from a member, and maxPool from all of them together.
	maxSampled = 16 << 10
	maxPool    = 2 << 20
	// margin is how many bytes a string keeps away from any that a harmless file holds.
	margin = 1024
)

// A pool is a sample of the members' windows, from which the rules' strings are chosen.
type pool struct {
	*index
	// isHarmless says of each window whether a harmless file holds it.
	isHarmless []atomic.Bool
}

// A member is one file of the family.
type member struct {
	data   []byte
	sha256 [sha256.Size]byte
	// candidates are the places that were sampled from it, in order.
	candidates []place
	// windows are those of the pool that it holds, whichever member they were sampled from.
	windows []int32
}

// newPool also fills in the members' candidates and windows.
func newPool(ctx context.Context, members []*member, threads int) (*pool, error) {
	keys := make([][]key, len(members))
	err := parallel.For(ctx, threads, len(members), func(_, i int) {
		keys[i] = members[i].sample(min(maxSampled, maxPool/len(members)))
	})
	if err != nil {
		return nil, err
	}
	p := &pool{index: newIndex(slices.Concat(keys...))}
	p.isHarmless = make([]atomic.Bool, len(p.numbers))
	return p, parallel.For(ctx, threads, len(members), func(_, i int) {
		m := members[i]
		for n, k := range keys[i] {
			m.candidates[n].window = p.numbers[k]
		}
		m.windows = p.windowsIn(m.data)
	})
}

// sample sets where about so many candidates lie, and returns their keys.
// It takes the lowest keys, so that members which share bytes mostly choose the same windows.
func (m *member) sample(count int) (keys []key) {
	spans := searchedSpans(m.data)
	size := int64(0)
	for _, span := range spans {
		size += span.End - span.Start
	}
	highest := key(math.MaxUint64)
	if anchors := size >> anchorBits; anchors > int64(count) {
		highest = highest / key(anchors) * key(count)
	}
	isTaken := map[key]bool{}
	for _, span := range spans {
		part := m.data[span.Start:span.End]
		for at, k := range windows(part) {
			if k <= highest && !isTaken[k] && isDistinctive(part[at:][:windowSize]) {
				isTaken[k] = true
				keys = append(keys, k)
				m.candidates = append(m.candidates, place{at: int32(span.Start) + int32(at)})
			}
		}
	}
	return keys
}

// markHarmless notes the windows of a harmless file. It is safe for concurrent use.
func (p *pool) markHarmless(data []byte) {
	for found := range p.find(data) {
		isHarmless := &p.isHarmless[found.window]
		if !isHarmless.Load() { // a store is the slower
			isHarmless.Store(true)
		}
	}
}

// dropHarmless drops a member's candidates that harmless files hold, and those near them.
// The latter are mostly more of the same library, which other harmless files would hold.
func (p *pool) dropHarmless(m *member) {
	var harmless []int32
	for _, c := range m.candidates {
		if p.isHarmless[c.window].Load() {
			harmless = append(harmless, c.at)
		}
	}
	slices.Sort(harmless) // a hostile file's sections overlap
	m.candidates = slices.DeleteFunc(m.candidates, func(c place) bool {
		next, _ := slices.BinarySearch(harmless, c.at-margin)
		return next < len(harmless) && harmless[next] <= c.at+margin
	})
}
