package likeness

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
)

// A NoveltyDetector says how far a file may lie from the training samples and still be
// of their kind. It looks at a signature's levels alone, because a new program
// shares no more content with known ones than a photograph does. No file format is built in.
// A file is inside if it meets all four limits, each perhaps by another training sample.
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

// measures lists the cheapest first, in the order of limits.
var measures = [...]measure{byMagic, byOpening, byTone, byShape}

func (t *NoveltyDetector) limits() [len(measures)]*int {
	return [...]*int{&t.Magic, &t.Opening, &t.Tone, &t.Shape}
}

// leftOut is the most training samples that FitNovelty leaves out in turn.
const leftOut = 1000

// FitNovelty sets the limits from how far each training sample lies
// from the nearest that is not a near-copy of it. About 98% of further samples
// of their kind fall inside. If threads is not positive, it uses all cores.
func FitNovelty(ctx context.Context, training []Signature, threads int) (NoveltyDetector, error) {
	return ExactIndex(training).FitNovelty(ctx, threads)
}

// FitNovelty is the function of that name, made quicker by the index. No limit comes out wider.
func (x *Index) FitNovelty(ctx context.Context, threads int) (NoveltyDetector, error) {
	var t NoveltyDetector
	all := x.all
	holdouts := make([]holdout, min(leftOut, len(all)))
	for m, limit := range t.limits() {
		for i := range holdouts {
			holdouts[i].query = &all[i*len(all)/len(holdouts)]
		}
		err := x.measureGaps(ctx, measures[m], holdouts, threads)
		if err == nil && x.centres != nil {
			// A miss must not widen a limit. Only the greatest gaps set it, so those are measured exactly, and the rest count as 0.
			slices.SortStableFunc(holdouts, func(a, b holdout) int { return cmp.Compare(b.gap, a.gap) })
			clear(holdouts[leftOut/20:])
			err = ExactIndex(all).measureGaps(ctx, measures[m], holdouts[:leftOut/20], threads)
		}
		if err != nil {
			return NoveltyDetector{}, err
		}
		*limit = upperLimit(slices.DeleteFunc(slice.Map(holdouts, func(h holdout) int { return h.gap }), func(gap int) bool { return gap == math.MaxInt }))
	}
	return t, nil
}

// A holdout is a training sample and its gap to the nearest that is not a near-copy of it, or math.MaxInt if all are.
type holdout struct {
	query *Signature
	gap   int
}

func (x *Index) measureGaps(ctx context.Context, m measure, holdouts []holdout, threads int) error {
	return parallel.For(ctx, threads, len(holdouts), func(_, i int) {
		p := x.newProbe(holdouts[i].query)
		holdouts[i].gap, p.limit = math.MaxInt, math.MaxInt
		p.found = func(other *Signature, gap int) bool {
			if gapBetween(p.query, other) > copyGap {
				holdouts[i].gap, p.limit = gap, gap-1
			}
			return p.limit >= 0
		}
		m(p)
	})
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

// IsInlier reports false for a query unlike anything in training, which must be the signatures that it was
// fitted to. A near-copy of one of them is always inside.
func (t NoveltyDetector) IsInlier(query *Signature, training []Signature) bool {
	return ExactIndex(training).IsInlier(t, query)
}

// IsInlier is t's method of that name, made quicker by the index. A query
// is inside only by samples that were found, so a miss can only turn it away.
func (x *Index) IsInlier(t NoveltyDetector, query *Signature) bool {
	p, met := x.newProbe(query), false
	p.found = func(*Signature, int) bool {
		met = true
		return false
	}
	for m, limit := range t.limits() {
		p.limit, met = *limit, false
		measures[m](p)
		if !met {
			return len(x.search(query, 1, copyGap, len(x.all), thorough)) > 0
		}
	}
	return true
}
