package texture

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

const (
	glcmLevels   = 16 // a pair of levels is then one byte
	glcmMeasures = 6
)

// glcmOffsets lead to a pixel's neighbours at 0, 45, 90 and 135 degrees, with y running down.
var glcmOffsets = [...]struct{ x, y int }{{1, 0}, {1, 1}, {0, 1}, {-1, 1}}

// glcm is Haralick's measures of the grey-level co-occurrence matrix in each direction.
// It reads the upper nibbles, so an inert plot of a grey picture gives the same values as the full one.
var glcm = descriptor{
	name:    "glcm",
	version: 1,
	columns: func() []string {
		return crossed([]string{"glcm_a0", "glcm_a45", "glcm_a90", "glcm_a135"},
			"contrast", "dissimilarity", "homogeneity", "energy", "correlation", "entropy")
	},
	describe: describeGLCM,
}

var glcmPool workPool[glcmWork]

type glcmWork struct {
	strip, pairs []byte
	counts       [len(glcmOffsets)][glcmLevels * glcmLevels]uint64
}

func describeGLCM(ctx context.Context, dst []float64, p plot.Picture) {
	w := glcmPool.get()
	defer glcmPool.put(w)
	clear(w.counts[:])
	for top, bottom := range rowRanges(ctx, p.Height, stripHeight(p.Width)) {
		grey := p.GreyRows(&w.strip, top, min(bottom+1, p.Height))
		for d, offset := range glcmOffsets {
			neighbours := grey[min(offset.y*p.Width+offset.x, len(grey)):]
			w.pairs = sized(w.pairs, min((bottom-top)*p.Width, len(neighbours)))
			pairLevels(w.pairs, grey, neighbours)
			kernel.GreyHistogram(&w.counts[d], w.pairs)
			// That took the strip as one long line: take back the pairs that straddle its edge.
			if offset.x != 0 {
				for i := max(offset.x*(p.Width-1), 0); i < len(w.pairs); i += p.Width {
					w.counts[d][w.pairs[i]]--
				}
			}
		}
	}
	for d := range w.counts {
		measures := measureCooccurrence(&w.counts[d])
		copy(dst[d*glcmMeasures:], measures[:])
	}
}

// pairLevels joins the upper nibbles of a and b.
func pairLevels(pairs, a, b []byte) {
	const upper = 0xf0f0f0f0f0f0f0f0
	i := 0
	for ; i+8 <= len(pairs); i += 8 {
		binary.LittleEndian.PutUint64(pairs[i:i+8], eightPixels(a[i:i+8])&upper|eightPixels(b[i:i+8])&upper>>4)
	}
	for ; i < len(pairs); i++ {
		pairs[i] = a[i]&0xf0 | b[i]>>4
	}
}

// measureCooccurrence counts each pair both ways round, so rows and columns share one mean and variance.
// For the shares p of levels i and j it returns Σ p (i-j)², Σ p |i-j|, Σ p / (1 + (i-j)²), √(Σ p²),
// Pearson's correlation of i and j (1 if they do not vary), and -Σ p ln p.
func measureCooccurrence(counts *[glcmLevels * glcmLevels]uint64) [glcmMeasures]float64 {
	var total, levelSum uint64
	for pair, count := range counts {
		total += 2 * count
		levelSum += count * uint64(pair/glcmLevels+pair%glcmLevels)
	}
	mean := float64(levelSum) / float64(max(total, 1))
	var contrast, dissimilarity, homogeneity, squares, variance, covariance, entropy float64
	for pair, count := range counts {
		i, j := pair/glcmLevels, pair%glcmLevels
		share := float64(count+counts[j*glcmLevels+i]) / float64(max(total, 1))
		gap := math.Abs(float64(i - j))
		contrast += share * gap * gap
		dissimilarity += share * gap
		homogeneity += share / (1 + gap*gap)
		squares += share * share
		variance += share * (float64(i) - mean) * (float64(i) - mean)
		covariance += share * (float64(i) - mean) * (float64(j) - mean)
		entropy += entropyTerm(share)
	}
	correlation := 1.0
	if variance > 0 {
		correlation = covariance / variance
	}
	return [glcmMeasures]float64{contrast, dissimilarity, homogeneity, math.Sqrt(squares), correlation, entropy * math.Ln2}
}
