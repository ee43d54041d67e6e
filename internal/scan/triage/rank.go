package triage

import (
	"cmp"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/judge/structure"
	"github.com/malgrain/malgrain/result"
)

// rank sorts each group's files, and then the groups by their first.
func rank(groups []result.Group) {
	for _, g := range groups {
		slices.SortStableFunc(g.Files, func(a, b *result.BatchFile) int {
			return cmp.Or(graverFirst(a, b), cmp.Compare(a.Distance, b.Distance))
		})
	}
	slices.SortStableFunc(groups, func(a, b result.Group) int {
		return cmp.Or(
			byVerdict(a.Files[0], b.Files[0]),
			slice.CompareBools(len(b.Files) > 1, len(a.Files) > 1),
			graverFirst(a.Files[0], b.Files[0]),
		)
	})
}

func graverFirst(a, b *result.BatchFile) int {
	return cmp.Or(
		byVerdict(a, b),
		slice.CompareBools(b.Denied, a.Denied), // a list is certain
		cmp.Compare(gravestFinding(a), gravestFinding(b)),
		cmp.Compare(score(b), score(a)),
	)
}

func byVerdict(a, b *result.BatchFile) int {
	return cmp.Compare(b.Verdict.Gravity(), a.Verdict.Gravity())
}

// gravestFinding is lowest for the gravest, and highest for a file with none.
func gravestFinding(f *result.BatchFile) int {
	gravest := math.MaxInt
	for _, finding := range f.Findings {
		gravest = min(gravest, structure.Rank(finding.Name))
	}
	return gravest
}

// score is below any other for a file with none.
func score(f *result.BatchFile) float64 {
	if f.MalwareProbability == nil {
		return -1
	}
	return *f.MalwareProbability
}
