package ember

import (
	"context"
	"math"
	"sync"

	"github.com/malgrain/malgrain/internal/base/entropy"
	"github.com/malgrain/malgrain/internal/base/kernel"
)

const (
	windowSize = 2048
	windowStep = windowSize / 2
	nibbles    = 16
)

func (x *vector) describeBytes(data []byte, histogram *entropy.Histogram) {
	x.set(generalAt, float64(len(data)), histogram.Entropy())
	for i, b := range data[:min(len(data), 4)] {
		x[parsedColumn+1+i] = float64(b)
	}
	setShares(x[histogramAt:], histogram[:])
}

// setShares scales counts to sum to 1, unless all are zero.
func setShares(dst []float64, counts []uint64) {
	total := uint64(0)
	for _, n := range counts {
		total += n
	}
	for i, n := range counts {
		dst[i] = float64(n) / float64(max(total, 1))
	}
}

// describeWindows tabulates upper nibbles by the entropy of the window that they are in.
func (x *vector) describeWindows(ctx context.Context, data []byte) {
	var table [nibbles * nibbles]uint64
	terms := entropyTerms()
	add := func(counts *[nibbles]uint64) {
		row := table[nibbles*min(int(4*windowEntropy(counts, terms)), nibbles-1):]
		for i, n := range counts {
			row[i] += n
		}
	}
	var window [nibbles]uint64
	if len(data) < windowSize {
		window = kernel.CountNibbles(data)
		add(&window)
	}
	for at := 0; at+windowStep <= len(data) && (at%checkEvery != 0 || ctx.Err() == nil); at += windowStep {
		half := kernel.CountNibbles(data[at : at+windowStep])
		for i, n := range half {
			window[i] += n
		}
		if at > 0 {
			add(&window)
		}
		window = half
	}
	setShares(x[windowsAt:], table[:])
}

// entropyTerms holds -p log2 p for each count in a window.
var entropyTerms = sync.OnceValue(func() *[windowSize + 1]float32 {
	var terms [windowSize + 1]float32
	for n := 1; n < len(terms); n++ {
		p := float32(n) / windowSize
		terms[n] = -p * float32(math.Log2(float64(p)))
	}
	return &terms
})

// windowEntropy adds in float32 and in NumPy's order, since the last bit can decide the row.
func windowEntropy(counts *[nibbles]uint64, terms *[windowSize + 1]float32) (sum float32) {
	var t [nibbles + 1]float32
	n := 0
	for _, count := range counts {
		t[n] = terms[count]
		n += int(min(count, 1))
	}
	const lanes = 8
	if n == 2*lanes {
		for i := range lanes {
			t[i] += t[lanes+i]
		}
		n = lanes
	}
	rest := t[:n]
	if n >= lanes {
		sum = ((t[0] + t[1]) + (t[2] + t[3])) + ((t[4] + t[5]) + (t[6] + t[7]))
		rest = t[lanes:n]
	}
	for _, term := range rest {
		sum += term
	}
	return sum
}
