package texture

import (
	"context"
	"math"
	"sync"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

const (
	byteValues = 256
	dctSide    = 64
)

// dct is the lowest frequencies of the table that holds the share of each pair of neighbouring bytes in the stream.
// A network on it follows Mohammed et al. (2021).
var dct = descriptor{
	name:     "dct",
	version:  1,
	columns:  func() []string { return gridColumns("dct", dctSide) },
	describe: describeDCT,
}

// dctBasis has a row for each frequency of the orthonormal DCT-II, and then the same transposed.
var dctBasis = sync.OnceValues(func() (rows, columns kernel.Matrix) {
	rows = kernel.RowMajor(make([]float32, dctSide*byteValues), byteValues)
	columns = kernel.RowMajor(make([]float32, byteValues*dctSide), dctSide)
	for k := range dctSide {
		scale := math.Sqrt(float64(min(k+1, 2)) / byteValues)
		for i := range byteValues {
			v := float32(scale * math.Cos(math.Pi*float64(k)*(float64(i)+0.5)/byteValues))
			rows.Values[k*byteValues+i], columns.Values[i*dctSide+k] = v, v
		}
	}
	return rows, columns
})

var dctPool workPool[dctWork]

type dctWork struct {
	counts [byteValues * byteValues]int64 // by first byte, then second
	table  [byteValues * byteValues]float32
	across [byteValues * dctSide]float32
	both   [dctSide * dctSide]float32
}

func describeDCT(ctx context.Context, dst []float64, p plot.Picture) {
	w := dctPool.get()
	defer dctPool.put(w)
	clear(w.counts[:])
	var pair uint16
	for strip := range streamStrips(ctx, p, 0, 1) {
		pair = uint16(strip[0])
	}
	for strip := range streamStrips(ctx, p, 1, p.Len()) {
		pair = countPairs(&w.counts, pair, strip)
	}
	total := int64(p.Len()-1) - w.counts[0]
	w.counts[0] = 0 // padding would drown the rest
	for i, count := range &w.counts {
		w.table[i] = float32(count)
	}
	rows, columns := dctBasis()
	kernel.Product(w.across[:], kernel.RowMajor(w.table[:], byteValues), columns)
	kernel.Product(w.both[:], rows, kernel.RowMajor(w.across[:], dctSide))
	scale := 1 / float64(max(total, 1))
	for i, v := range &w.both {
		dst[i] = float64(v) * scale
	}
}

// countPairs counts the pairs that end in strip, given the pair before them, and returns the last.
func countPairs(counts *[byteValues * byteValues]int64, pair uint16, strip []byte) uint16 {
	for _, b := range strip {
		pair = pair<<8 | uint16(b)
		counts[pair]++
	}
	return pair
}
