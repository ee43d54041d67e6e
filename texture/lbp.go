package texture

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

// lbp is the share of pixels with each uniform local binary pattern, then the share with any other.
// A pattern has a bit set for each of the eight neighbours, in the mirrored picture, that is at least as bright as the pixel.
var lbp = descriptor{
	name:    "lbp",
	version: 1,
	columns: func() []string {
		var columns []string
		for pattern := range 256 {
			if isUniform(byte(pattern)) {
				columns = append(columns, fmt.Sprintf("lbp_%08b", pattern))
			}
		}
		return append(columns, "lbp_other")
	},
	describe: describeLBP,
}

// isUniform reports whether the pattern changes at most twice around the circle.
func isUniform(pattern byte) bool { return bits.OnesCount8(pattern^bits.RotateLeft8(pattern, 1)) <= 2 }

var lbpPool workPool[lbpWork]

type lbpWork struct {
	strip, framed, patterns []byte
	counts                  [256]uint64
}

func describeLBP(ctx context.Context, dst []float64, p plot.Picture) {
	w := lbpPool.get()
	defer lbpPool.put(w)
	w.counts = [256]uint64{}
	const slack = 8 // rows are worked on in whole words
	stride := p.Width + 2
	for top, bottom := range rowRanges(ctx, p.Height, stripHeight(p.Width)) {
		from, rows := max(top-1, 0), bottom-top
		grey := p.GreyRows(&w.strip, from, min(bottom+1, p.Height))
		w.framed, w.patterns = sized(w.framed, (rows+2)*stride+slack), sized(w.patterns, rows*p.Width+slack)
		for y := range rows + 2 {
			row := grey[(mirrored(top-1+y, p.Height)-from)*p.Width:][:p.Width]
			framed := w.framed[y*stride:]
			framed[0], framed[stride-1] = row[0], row[p.Width-1]
			copy(framed[1:], row)
		}
		for y := range rows {
			findPatterns(w.patterns[y*p.Width:], w.framed[y*stride:], p.Width)
		}
		kernel.GreyHistogram(&w.counts, w.patterns[:rows*p.Width])
	}

	const uniformPatterns = 58
	var bins [uniformPatterns + 1]uint64
	next := 0
	for pattern, count := range &w.counts {
		if isUniform(byte(pattern)) {
			bins[next] = count
			next++
		} else {
			bins[uniformPatterns] += count
		}
	}
	setShares(dst, bins[:])
}

// findPatterns does the middle of three framed rows, eight pixels at a time.
// The bits run clockwise from the top left neighbour, highest first.
func findPatterns(patterns, framed []byte, width int) {
	stride := width + 2
	for x := 0; x < width; x += 8 {
		above := (*[10]byte)(framed[x:])
		row := (*[10]byte)(framed[x+stride:])
		below := (*[10]byte)(framed[x+2*stride:])
		centre := eightPixels(row[1:])
		pattern := atLeast(eightPixels(above[0:]), centre) |
			atLeast(eightPixels(above[1:]), centre)>>1 |
			atLeast(eightPixels(above[2:]), centre)>>2 |
			atLeast(eightPixels(row[2:]), centre)>>3 |
			atLeast(eightPixels(below[2:]), centre)>>4 |
			atLeast(eightPixels(below[1:]), centre)>>5 |
			atLeast(eightPixels(below[0:]), centre)>>6 |
			atLeast(eightPixels(row[0:]), centre)>>7
		binary.LittleEndian.PutUint64(patterns[x:], pattern)
	}
}

// atLeast sets the top bit of each byte in which a is no less than b.
func atLeast(a, b uint64) uint64 {
	const topBits = 0x8080808080808080
	// The subtraction compares the lower seven bits, which decide where the top bits agree.
	lower := (a | topBits) - b&^topBits
	return (lower ^ (lower^a)&(a^b)) & topBits
}
