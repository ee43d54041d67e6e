package entropy

import (
	"cmp"
	"context"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// countStep is how many bytes are counted between looks at the context.
const countStep = 4 << 20

// A Histogram holds how often each byte occurs.
type Histogram [256]uint64

// Entropy returns Shannon's, from 0 to 8 bits a byte.
func (h *Histogram) Entropy() float64 {
	total, sum := 0, 0.0
	for _, n := range h {
		total, sum = total+int(n), sum+timesLog(int(n))
	}
	return max(timesLog(total)-sum, 0) / float64(max(total, 1))
}

// A Span is bytes Start to End-1.
type Span struct{ Start, End int64 }

// OfSpans returns the entropy of each span, which must lie within data, and the histogram of all of data.
// It reads data once however the spans overlap. If ctx ends first, the results mean nothing.
func OfSpans(ctx context.Context, data []byte, spans []Span) (entropies []float64, whole Histogram) {
	type edge struct {
		at   int64
		span int
	}
	edges := make([]edge, 0, 2*len(spans))
	for i, s := range spans {
		if s.Start < s.End {
			edges = append(edges, edge{s.Start, i}, edge{s.End, i})
		}
	}
	// At one offset a span that ends comes before one that starts, and hands on its room.
	slices.SortFunc(edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(spans[a.span].Start, spans[b.span].Start))
	})
	counted := int64(0)
	countTo := func(end int64) {
		for counted < end && ctx.Err() == nil {
			next := min(end, counted+countStep)
			kernel.GreyHistogram((*[256]uint64)(&whole), data[counted:next])
			counted = next
		}
	}
	entropies = make([]float64, len(spans))
	before := make([]*Histogram, len(spans)) // the counts at each span's start
	var spare *Histogram
	for _, e := range edges {
		countTo(e.at)
		if h := before[e.span]; h != nil {
			for b := range h {
				h[b] = whole[b] - h[b]
			}
			entropies[e.span], spare = h.Entropy(), h
			continue
		}
		if spare == nil {
			spare = new(Histogram)
		}
		*spare = whole
		before[e.span], spare = spare, nil
	}
	countTo(int64(len(data)))
	return entropies, whole
}
