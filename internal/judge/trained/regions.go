package trained

import (
	"cmp"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/file/pe"
)

const (
	maxRegions = 5
	// A search describes the sample at most maxTrials times, and at most maxTrialBytes in all. It needs minTrials.
	minTrials, maxTrials, maxTrialBytes = 32, 256, 1 << 30
	// A region is at most one of minParts of the sample or, in a small one, usefulLength.
	minParts, usefulLength = 8, 32 << 10
	// A seed is at least one of finestGrid parts of the sample.
	finestGrid = 32
	// A region is noise if it weighs less than minWeight, or less than minWeightShare of the weightiest.
	minWeight, minWeightShare = 0.05, 0.05
	// lengthPower is what length costs a region: at 0 it would grow without end, and at 1 shrink to its densest grain.
	lengthPower = 0.65
)

// A regionSearch looks for the spans whose weight is greatest for their length.
type regionSearch struct {
	// weigh is costly, and is called at most trials times.
	weigh  func(pe.Span) float64
	trials int
	// Spans lie within size, and their ends move by multiples of grain.
	size, grain int64

	weights map[pe.Span]float64
	found   []pe.Span
}

// run returns disjoint spans, the weightiest first. It refines the best seed that is still free, again and again.
func (s *regionSearch) run() []pe.Span {
	s.weights = map[pe.Span]float64{}
	seeds := s.seeds()
	for len(s.found) < maxRegions && len(seeds) > 0 {
		seed := slices.MaxFunc(seeds, func(a, b pe.Span) int { return cmp.Compare(s.merit(a), s.merit(b)) })
		if s.merit(seed) <= 0 {
			break
		}
		s.add(s.refine(seed))
	}
	slices.SortStableFunc(s.found, func(a, b pe.Span) int { return cmp.Compare(s.weights[b], s.weights[a]) })
	least := minWeight
	if len(s.found) > 0 {
		least = max(least, minWeightShare*s.weights[s.found[0]])
	}
	return slices.DeleteFunc(s.found, func(span pe.Span) bool { return s.weights[span] < least })
}

// longest is the length beyond which a region would point at nothing.
func (s *regionSearch) longest() int64 {
	return max(s.size/minParts, min(s.size/2, usefulLength)) + s.grain
}

// seeds covers the sample with spans that overlap by half, at ever shorter lengths, in half of the trials.
func (s *regionSearch) seeds() (spans []pe.Span) {
	for length := s.longest() / s.grain; length >= 1 && length*s.grain*finestGrid >= s.size; length /= 2 {
		for start := int64(0); start < s.size; start += (length + 1) / 2 * s.grain {
			spans = append(spans, pe.Span{Start: start, End: min(start+length*s.grain, s.size)})
		}
	}
	return spans[:min(len(spans), s.trials/2)]
}

// merit peaks at the edges of an even stretch of evidence: a span within it has less weight, and one around it more length.
// It is 0 for a span that is empty, is too long, overlaps one that was found, or needs a trial when none is left.
func (s *regionSearch) merit(span pe.Span) float64 {
	length := span.End - span.Start
	if length <= 0 || length > s.longest() || slices.ContainsFunc(s.found, func(f pe.Span) bool { return f.Start < span.End && span.Start < f.End }) {
		return 0
	}
	if _, known := s.weights[span]; !known && len(s.weights) < s.trials {
		s.weights[span] = s.weigh(span)
	}
	return s.weights[span] / math.Pow(float64(length), lengthPower)
}

// refine moves a span's ends while that raises its merit, in steps from half its length down to a sixteenth.
func (s *regionSearch) refine(span pe.Span) pe.Span {
	for divisor := int64(2); divisor <= 16; {
		step := max((span.End-span.Start)/divisor/s.grain, 1) * s.grain
		best := span
		for _, move := range [][2]int64{{step, 0}, {0, -step}, {-step, 0}, {0, step}} {
			if moved := (pe.Span{Start: max(span.Start+move[0], 0), End: min(span.End+move[1], s.size)}); s.merit(moved) > s.merit(best) {
				best = moved
			}
		}
		if best == span {
			divisor *= 2
		}
		span = best
	}
	return span
}

// add records a span. One that all but touches another of a like density joins it, as refining can cut a stretch of evidence in two.
func (s *regionSearch) add(span pe.Span) {
	density := func(span pe.Span) float64 { return s.weights[span] / float64(span.End-span.Start) }
	for i, other := range s.found {
		both := pe.Span{Start: min(span.Start, other.Start), End: max(span.End, other.End)}
		gap := max(span.Start, other.Start) - min(span.End, other.End)
		ratio := density(span) / density(other)
		if gap > (both.End-both.Start)/8 || ratio < 0.5 || ratio > 2 {
			continue
		}
		s.found = slices.Delete(s.found, i, i+1)
		if s.merit(both) > 0 && s.weights[both] > max(s.weights[span], s.weights[other]) {
			span = both
		} else {
			s.found = append(s.found, other)
		}
		break
	}
	s.found = append(s.found, span)
}
