package likeness

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"unsafe"

	"github.com/malgrain/malgrain/internal/base/parallel"
)

// A link is a pair of samples whose groups might merge.
type link struct{ earlier, later, gap int32 }

// linksEach is the number of earlier samples that each sample links to.
const linksEach = 6

// findLinks links each sample to its nearest earlier ones within limit or, if an earlier one is equal, to that alone.
// The shortest links come first.
func findLinks(ctx context.Context, all []Signature, limit, effort, threads int) ([]link, error) {
	x, err := NewIndex(ctx, all, threads)
	if err != nil {
		return nil, err
	}
	// Near samples search the same signatures, which so stay in the cache.
	order, firsts := x.order(), firstEquals(all)
	blocks := make([][]link, (len(all)+cellLen-1)/cellLen)
	err = parallel.For(ctx, threads, len(blocks), func(_, block int) {
		for _, i := range order[block*cellLen : min((block+1)*cellLen, len(all))] {
			if firsts[i] != i {
				blocks[block] = append(blocks[block], link{firsts[i], i, 0})
				continue
			}
			for _, m := range x.search(&all[i], linksEach, limit, int(i), effort) {
				blocks[block] = append(blocks[block], link{int32(m.index()), i, int32(m.gap())})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	links := slices.Concat(blocks...)
	slices.SortFunc(links, func(a, b link) int {
		return int(cmp.Or(a.gap-b.gap, a.later-b.later, a.earlier-b.earlier))
	})
	return links, nil
}

// firstEquals returns, for each signature, the first that equals it.
func firstEquals(all []Signature) []int32 {
	firsts := make([]int32, len(all))
	seen := make(map[string]int32, len(all))
	for i := range all {
		key := unsafe.String(&all[i][0], Size) // a Signature as the key would copy them all
		if _, ok := seen[key]; !ok {
			seen[key] = int32(i)
		}
		firsts[i] = seen[key]
	}
	return firsts
}

// A partition divides samples into groups that only ever merge.
type partition struct {
	all     []Signature
	groupOf []int   // by sample
	members [][]int // by group; nil once merged away
}

func newPartition(all []Signature) *partition {
	p := &partition{all, make([]int, len(all)), make([][]int, len(all))}
	for i := range all {
		p.groupOf[i], p.members[i] = i, []int{i}
	}
	return p
}

// delegates is the number of members that stand for a group in a merge.
const delegates = 8

// merge follows each link that is no longer than linkLimit allows, and joins the
// two groups if their members are, on average, within groupLimit of each other.
// Judging whole groups keeps a chain of short links from joining distant samples.
func (p *partition) merge(ctx context.Context, links []link, linkLimit, groupLimit func(i, j int) int) error {
	for _, l := range links {
		if err := ctx.Err(); err != nil {
			return err
		}
		large, small := p.groupOf[l.earlier], p.groupOf[l.later]
		if large == small || int(l.gap) > linkLimit(int(l.earlier), int(l.later)) {
			continue
		}
		excess := 0
		for i := range spread(p.members[large], delegates) {
			for j := range spread(p.members[small], delegates) {
				excess += gapBetween(&p.all[i], &p.all[j]) - groupLimit(i, j)
			}
		}
		if excess > 0 {
			continue
		}
		if len(p.members[large]) < len(p.members[small]) {
			large, small = small, large
		}
		for _, i := range p.members[small] {
			p.groupOf[i] = large
		}
		p.members[large], p.members[small] = append(p.members[large], p.members[small]...), nil
	}
	return nil
}

// groups returns each group's members, ascending, in order of first appearance.
func (p *partition) groups() [][]int {
	var groups [][]int
	for _, members := range p.members {
		if members != nil {
			groups = append(groups, slices.Sorted(slices.Values(members)))
		}
	}
	slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
	return groups
}

// spread yields at most n evenly spaced items.
func spread[T any](items []T, n int) iter.Seq[T] {
	n = min(n, len(items))
	return func(yield func(T) bool) {
		for i := range n {
			if !yield(items[i*len(items)/n]) {
				return
			}
		}
	}
}
