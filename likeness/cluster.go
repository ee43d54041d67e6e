package likeness

import (
	"context"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/parallel"
)

// A Cluster is a set of samples that look alike.
type Cluster struct {
	Members        []int // indices, ascending
	Representative int   // the most typical of Members
}

const (
	// Samples within relatedGap share much of their content or nearly all of their
	// header, and those beyond unrelatedGap share neither, in any collection.
	// Between the two, the collection decides.
	relatedGap, unrelatedGap = 40000, 52000

	// panelLen is the number of samples that stand for a collection or a cluster.
	panelLen = 128
)

// Clusters divides all into clusters, largest first, then in order of first
// appearance. A loner is a cluster of one, and near-copies stay together.
// If threads is not positive, it uses all cores.
func Clusters(ctx context.Context, all []Signature, threads int) ([]Cluster, error) {
	links, err := findLinks(ctx, all, unrelatedGap, threads)
	if err != nil {
		return nil, err
	}
	p := newPartition(all)
	if err := p.mergeCopies(ctx, links); err != nil {
		return nil, err
	}
	radii, err := measureRadii(ctx, all, p.groups(), threads)
	if err != nil {
		return nil, err
	}
	limit := func(i, j int) int { return (radii[i] + radii[j]) / 2 }
	if err := p.merge(ctx, links, limit, limit); err != nil {
		return nil, err
	}

	groups := p.groups()
	slices.SortStableFunc(groups, func(a, b []int) int { return len(b) - len(a) })
	clusters := make([]Cluster, len(groups))
	err = parallel.For(ctx, threads, len(groups), func(_, i int) {
		clusters[i] = Cluster{groups[i], medoid(all, groups[i])}
	})
	if err != nil {
		return nil, err
	}
	return clusters, nil
}

// measureRadii returns, for each sample, the gap within which another counts as
// its relative: one clearly nearer than the run of the collection. That run
// differs with the file format and the layout, so no fixed gap would do.
// Each group of copies counts once.
func measureRadii(ctx context.Context, all []Signature, copies [][]int, threads int) ([]int, error) {
	radii := make([]int, len(all))
	err := parallel.For(ctx, threads, len(all), func(_, i int) {
		gaps := make([]int, 0, panelLen)
		for group := range spread(copies, panelLen) {
			gaps = append(gaps, gapBetween(&all[i], &all[group[0]]))
		}
		slices.Sort(gaps)
		// Above the median, since up to half of the collection may be the sample's own family.
		outlier := gaps[len(gaps)*2/3]
		// The margin grows with the outlier's gap, as the spread of such gaps does.
		margin := (outlier - 38000) / 3
		radii[i] = min(max(outlier-margin, relatedGap), unrelatedGap)
	})
	return radii, err
}

// medoid returns the member that is nearest, in sum, to a panel of the members.
func medoid(all []Signature, members []int) int {
	best, bestSum := 0, math.MaxInt
	for _, i := range members {
		sum := 0
		for j := range spread(members, panelLen) {
			sum += gapBetween(&all[i], &all[j])
		}
		if sum < bestSum {
			best, bestSum = i, sum
		}
	}
	return best
}
