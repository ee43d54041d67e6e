package likeness

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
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

	// slackGap is how much further than its nearest relative a sample's others may lie. Programs
	// from one toolchain lie at every distance from each other, and would otherwise all join.
	slackGap = 6400

	// panelLen is the number of samples that stand for a collection or a cluster.
	panelLen = 128
)

// Clusters divides all into clusters, largest first, then in order of first
// appearance. A loner is a cluster of one, and near-copies stay together.
// It prefers pure clusters to few, so a varied family comes out as several.
// If threads is not positive, it uses all cores.
func Clusters(ctx context.Context, all []Signature, threads int) ([]Cluster, error) {
	return ClustersWithin(ctx, all, 1, threads)
}

// ClustersWithin is Clusters, but joins no groups whose members lie more than maxDistance apart on average.
func ClustersWithin(ctx context.Context, all []Signature, maxDistance float64, threads int) ([]Cluster, error) {
	if !(maxDistance >= 0 && maxDistance <= 1) {
		return nil, fmt.Errorf("a distance runs from 0 to 1, so it cannot be %v", maxDistance)
	}
	widest := min(int(maxDistance*gapsPerUnit), unrelatedGap)
	links, err := findLinks(ctx, all, widest, thorough, threads)
	if err != nil {
		return nil, err
	}
	p := newPartition(all)
	if err := p.mergeCopies(ctx, links, min(widest, siblingGap)); err != nil {
		return nil, err
	}
	radii, err := measureRadii(ctx, all, p.groups(), threads)
	if err != nil {
		return nil, err
	}
	nearest := p.shortestLinksOut(links)
	limit := func(i, j int) int { return min((radii[i]+radii[j])/2, min(nearest[i], nearest[j])+slackGap, widest) }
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

// shortestLinksOut returns, for each sample, the gap of the shortest link from its group to another, or 0 if there is none.
func (p *partition) shortestLinksOut(links []link) []int {
	shortest := make([]int, len(p.all))
	for _, l := range slices.Backward(links) {
		if a, b := p.groupOf[l.earlier], p.groupOf[l.later]; a != b {
			shortest[a], shortest[b] = int(l.gap), int(l.gap)
		}
	}
	return slice.Pick(shortest, p.groupOf)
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
