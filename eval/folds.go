// Package eval splits labelled samples for testing, and scores predictions.
package eval

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

// Folds deals samples into k folds and returns each sample's fold. Every class
// is spread as evenly as it can be, and samples that share a number in groups
// share a fold. groups may be nil. With fewer than k groups, the last folds stay empty.
func Folds(classes, groups []int, k int, seed uint64) []int {
	bundles := bundle(len(classes), groups)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(bundles), func(i, j int) { bundles[i], bundles[j] = bundles[j], bundles[i] })
	// Large groups go first, so that the small ones can even out what they leave.
	slices.SortStableFunc(bundles, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })

	k = min(k, len(bundles))
	folds := make([]int, len(classes))
	sizes := make([]int, k)
	held := make([]map[int]int, k) // per fold, the count of each class
	for fold := range held {
		held[fold] = map[int]int{}
	}
	for _, members := range bundles {
		best := -1
		leastCrowding := 0
		for fold := range k {
			crowding := 0
			for _, i := range members {
				crowding += held[fold][classes[i]]
			}
			if best < 0 || crowding < leastCrowding || crowding == leastCrowding && sizes[fold] < sizes[best] {
				best = fold
				leastCrowding = crowding
			}
		}
		for _, i := range members {
			folds[i] = best
			held[best][classes[i]]++
		}
		sizes[best] += len(members)
	}
	return folds
}

// bundle lists the members of each group, in order of first appearance.
func bundle(n int, groups []int) [][]int {
	var bundles [][]int
	place := map[int]int{}
	for i := range n {
		group := i
		if groups != nil {
			group = groups[i]
		}
		if _, seen := place[group]; !seen {
			place[group] = len(bundles)
			bundles = append(bundles, nil)
		}
		bundles[place[group]] = append(bundles[place[group]], i)
	}
	return bundles
}

// Merge joins two groupings of the same samples: samples that are together in
// either are together in the result. Each group's number is its first sample's index.
func Merge(a, b []int) []int {
	leader := make([]int, len(a))
	for i := range leader {
		leader[i] = i
	}
	find := func(i int) int {
		for leader[i] != i {
			leader[i] = leader[leader[i]]
			i = leader[i]
		}
		return i
	}
	for _, grouping := range [][]int{a, b} {
		for _, members := range bundle(len(a), grouping) {
			for _, i := range members[1:] {
				x := find(members[0])
				y := find(i)
				leader[max(x, y)] = min(x, y)
			}
		}
	}
	for i := range leader {
		leader[i] = find(i)
	}
	return leader
}

// Cutoff returns the first date of a test set that holds the newest samples:
// as near to the given share of them as whole dates allow, and never all.
// It reports false if there are not two different dates.
func Cutoff(dates []time.Time, share float64) (time.Time, bool) {
	sorted := slices.SortedFunc(slices.Values(dates), time.Time.Compare)
	wanted := int(float64(len(sorted)) * (1 - share))
	best := 0
	for i := 1; i < len(sorted); i++ {
		if sorted[i].After(sorted[i-1]) && (best == 0 || i-wanted < wanted-best) {
			best = i
		}
	}
	if best == 0 {
		return time.Time{}, false
	}
	return sorted[best], true
}

// Conflicts lists the members of each group that holds more than one class.
func Conflicts(classes, groups []int) [][]int {
	return slices.DeleteFunc(bundle(len(classes), groups), func(members []int) bool {
		return !slices.ContainsFunc(members, func(i int) bool { return classes[i] != classes[members[0]] })
	})
}

// Number gives equal keys equal numbers, counting from 0 in order of first
// appearance. It also returns how many different keys there are.
func Number[K comparable](keys []K) (numbers []int, distinct int) {
	numbers = make([]int, len(keys))
	seen := map[K]int{}
	for i, key := range keys {
		if _, ok := seen[key]; !ok {
			seen[key] = len(seen)
		}
		numbers[i] = seen[key]
	}
	return numbers, len(seen)
}
