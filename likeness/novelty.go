package likeness

import (
	"context"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/kernel"
	"github.com/malgrain/malgrain/internal/parallel"
)

// A NoveltyDetector says how far a file may lie from the training samples and still be
// of their kind. It looks at a signature's levels alone, because a new program
// shares no more content with known ones than a photograph does.
//
// The zero NoveltyDetector accepts the training samples, their near-copies, and little else.
type NoveltyDetector struct {
	// Magic limits the gap in the first four samples, where a format names itself.
	Magic int `json:"magic"`
	// Opening limits the gap in the first 32 samples. Resizing blurs the magic, but leaves some of these.
	Opening int `json:"opening"`
	// Tone limits the gap in how often each grey level occurs, which sets text and flat files apart even when resized.
	Tone int `json:"tone"`
	// Shape limits the gap in the header and in the statistics of the body.
	Shape int `json:"shape"`
}

// A measure is one way in which a query must be near some training sample.
type measure struct {
	limit *int
	from  func(query *Signature) gapTo
}

// A gapTo returns a query's gap to another signature. It may stop counting once past limit.
type gapTo func(other *Signature, limit int) int

// measures lists the cheapest first.
func (t *NoveltyDetector) measures() []measure {
	return []measure{{&t.Magic, magicGap}, {&t.Opening, openingGap}, {&t.Tone, toneGap}, {&t.Shape, shapeGap}}
}

// probes is the most training samples that FitNovelty leaves out in turn.
const probes = 1000

// FitNovelty sets the limits from how far each lies
// from the nearest that is not a near-copy of it. About 98% of further samples
// of their kind fall inside. If threads is not positive, it uses all cores.
func FitNovelty(ctx context.Context, training []Signature, threads int) (NoveltyDetector, error) {
	var t NoveltyDetector
	for _, m := range t.measures() {
		needs := make([]int, min(probes, len(training))) // the least limit that each probe needs
		err := parallel.For(ctx, threads, len(needs), func(_, probe int) {
			query := &training[probe*len(training)/len(needs)]
			need, measured := math.MaxInt, m.from(query)
			for i := 0; i < len(training) && need > 0; i++ {
				if gap := measured(&training[i], need); gap < need && gapBetween(query, &training[i]) > copyGap {
					need = gap
				}
			}
			needs[probe] = need
		})
		if err != nil {
			return NoveltyDetector{}, err
		}
		*m.limit = upperLimit(slices.DeleteFunc(needs, func(need int) bool { return need == math.MaxInt }))
	}
	return t, nil
}

// upperLimit returns a value that few further gaps will pass: their 99th
// percentile, plus a margin that is wide where they are too few to show their tail.
func upperLimit(gaps []int) int {
	n := len(gaps)
	if n == 0 {
		return 0
	}
	slices.Sort(gaps)
	// In a small set that percentile may be a stray file, far beyond all but a few.
	few := min(n/10, 3+n/50)
	percentile := min(gaps[n-1-n/100], 2*gaps[n-1-few]+nibbleStep)
	return percentile + percentile/20 + percentile*4/n
}

// IsInlier reports false for a query unlike anything in training, which must be
// the signatures that it was fitted to. A near-copy of one of them is always inside.
func (t NoveltyDetector) IsInlier(query *Signature, training []Signature) bool {
	for _, m := range t.measures() {
		measured := m.from(query)
		if !holdsForAny(training, func(s *Signature) bool { return measured(s, *m.limit) <= *m.limit }) {
			return hasNearCopy(query, training)
		}
	}
	return true
}

func hasNearCopy(query *Signature, among []Signature) bool {
	index, _ := nextWithin(query, among, copyGap)
	return index < len(among)
}

// holdsForAny is slices.ContainsFunc without the copy of each signature.
func holdsForAny(signatures []Signature, test func(*Signature) bool) bool {
	for i := range signatures {
		if test(&signatures[i]) {
			return true
		}
	}
	return false
}

func magicGap(query *Signature) gapTo {
	return func(other *Signature, _ int) (gap int) {
		for i := openingAt; i < openingAt+4; i++ {
			gap += int(max(query[i], other[i]) - min(query[i], other[i]))
		}
		return gap
	}
}

func openingGap(query *Signature) gapTo {
	return func(other *Signature, _ int) int {
		return kernel.SumDistances(query[openingAt:headerAt], other[openingAt:headerAt])
	}
}

func toneGap(query *Signature) gapTo {
	var tones [16]int
	for nibble := range tones {
		tones[nibble] = query.tone(nibble)
	}
	return func(other *Signature, limit int) (gap int) {
		for nibble := 0; nibble < len(tones) && gap <= limit; nibble++ {
			difference := tones[nibble] - other.tone(nibble)
			gap += max(difference, -difference)
		}
		return gap
	}
}

// tone sums a nibble's levels over the four quarters.
func (s *Signature) tone(nibble int) int {
	levels := s[quartersAt+nibble:]
	return int(levels[0]) + int(levels[16]) + int(levels[32]) + int(levels[48])
}

// shapeGap is the gap in the header's levels, plus the gap in all levels relative
// to the query's weight, which sets a nearly blank file far from any that is not.
func shapeGap(query *Signature) gapTo {
	const relativeScale = 2000 // gives the two terms a like range
	weight := levelWeight(query)
	return func(other *Signature, limit int) int {
		header := kernel.SumDistances(query[openingAt:zonesAt], other[openingAt:zonesAt])
		if header > limit {
			return header
		}
		return header + (header+kernel.SumDistances(query[zonesAt:], other[zonesAt:]))*relativeScale/weight
	}
}

// levelWeight is the sum of a signature's levels, and at least 1.
func levelWeight(s *Signature) int {
	weight := 0
	for _, level := range s[openingAt:] {
		weight += int(level)
	}
	return max(weight, 1)
}
