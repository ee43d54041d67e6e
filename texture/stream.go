package texture

import (
	"context"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

// blockBytes is the length of the blocks whose entropy is measured.
const blockBytes = 256

var streamPool workPool[[]byte]

// streamStrips yields bytes from to to-1 of the picture's stream in pieces,
// until ctx ends. Every piece but the last is a whole number of blocks.
func streamStrips(ctx context.Context, p plot.Picture, from, to int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		scratch := streamPool.get()
		for start, end := range rowRanges(ctx, to-from, stripPixels) {
			if !yield(p.Bytes(scratch, from+start, from+end)) {
				break
			}
		}
		streamPool.put(scratch) // a defer would keep this from being inlined, and so allocate
	}
}

// streamBlocks yields each whole block of the stream with its entropy. A shorter last one is left out.
func streamBlocks(ctx context.Context, p plot.Picture) iter.Seq2[*[blockBytes]byte, float64] {
	return func(yield func(*[blockBytes]byte, float64) bool) {
		terms := entropyTerms()
		for strip := range streamStrips(ctx, p, 0, p.Len()) {
			for ; len(strip) >= blockBytes; strip = strip[blockBytes:] {
				block, entropy := (*[blockBytes]byte)(strip), 0.0
				for _, count := range kernel.CountNibbles(block[:]) {
					entropy += terms[count]
				}
				if !yield(block, entropy) {
					return
				}
			}
		}
	}
}

// entropyTerms holds the bits that each count of a nibble adds to a block's entropy.
var entropyTerms = sync.OnceValue(func() *[blockBytes + 1]float64 {
	var terms [blockBytes + 1]float64
	for count := range terms {
		terms[count] = entropyTerm(float64(count) / blockBytes)
	}
	return &terms
})

func entropyTerm(share float64) float64 {
	if share == 0 {
		return 0
	}
	return -share * math.Log2(share)
}

// widen sets dst to the bytes of src, then zeros.
func widen(dst []float64, src []byte) {
	clear(dst)
	for i, b := range src[:min(len(src), len(dst))] {
		dst[i] = float64(b)
	}
}

// setShares sets dst to each count's share of their sum, or to zeros if there is none.
func setShares(dst []float64, counts []uint64) {
	var sum uint64
	for _, count := range counts {
		sum += count
	}
	scale := 1 / float64(max(sum, 1))
	for i, count := range counts {
		dst[i] = float64(int64(count)) * scale
	}
}

// numbered returns n column names, made by giving format 0 to n-1.
func numbered(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

// crossed returns a column name for each measure of each place.
func crossed(places []string, measures ...string) []string {
	var names []string
	for _, place := range places {
		for _, measure := range measures {
			names = append(names, place+"_"+measure)
		}
	}
	return names
}
