package texture

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

const (
	rowMeasures = 4
	rowParts    = 16 // equal parts of the height
	edgeRows    = 12 // kept one by one, at the top and at the bottom
	rowSteps    = 15 // thresholds on each measure
)

// rowStepSizes is the distance between each measure's thresholds.
var rowStepSizes = [rowMeasures]float64{16, 8, 8, 8}

// rowProfile describes how bright and how rough the rows are, from top to
// bottom. Resizing destroys byte values, but leaves this profile.
// It gives measureRow's values for equal parts of the height and for the edge rows, then the share of rows that reach each threshold.
var rowProfile = descriptor{
	name:    "rows",
	version: 1,
	columns: func() []string {
		measures := []string{"mean", "step1", "step4", "down"}
		places := slices.Concat(numbered("rows_part%d", rowParts), numbered("rows_top%d", edgeRows), numbered("rows_bottom%d", edgeRows))
		return append(crossed(places, measures...), crossed(crossed([]string{"rows"}, measures...), numbered("reaches_%d", rowSteps)...)...)
	},
	describe: describeRows,
}

func describeRows(ctx context.Context, dst []float64, p plot.Picture) {
	clear(dst)
	parts, top := dst, dst[rowParts*rowMeasures:]
	bottom := top[edgeRows*rowMeasures:]
	tails := top[2*edgeRows*rowMeasures:]
	var partRows [rowParts]int
	var counts [rowMeasures][rowSteps + 1]uint64

	scratch := streamPool.get()
	defer streamPool.put(scratch)
	stride := p.Width * p.Channels
	for first, end := range rowRanges(ctx, p.Height, stripHeight(stride)) {
		strip := p.Rows(scratch, max(first-1, 0), end)
		above, rest := strip[:stride], strip[min(first, 1)*stride:]
		for y := first; y < end; y++ {
			measures := measureRow(rest[:stride], above)
			above, rest = rest[:stride], rest[stride:]
			for m, v := range measures {
				counts[m][min(int(v/rowStepSizes[m]), rowSteps)]++
			}
			// A row counts towards every part that it touches.
			for part := y * rowParts / p.Height; part*p.Height < (y+1)*rowParts; part++ {
				partRows[part]++
				for m, v := range measures {
					parts[part*rowMeasures+m] += v
				}
			}
			if y < edgeRows {
				copy(top[y*rowMeasures:], measures[:])
			}
			if up := p.Height - 1 - y; up < edgeRows {
				copy(bottom[up*rowMeasures:], measures[:])
			}
		}
	}
	for i := range rowParts * rowMeasures {
		parts[i] /= float64(max(partRows[i/rowMeasures], 1))
	}
	for m := range counts {
		setTailShares(tails[m*rowSteps:], counts[m][:])
	}
}

// measureRow returns a row's mean, and its bytes' mean distances from the next
// byte, from the fourth on, and from the byte above. The first row counts as lying above itself.
func measureRow(row, above []byte) [rowMeasures]float64 {
	sum := 0
	for piece := range slices.Chunk(row, len(blackRow)) {
		sum += kernel.SumDistances(piece, blackRow[:])
	}
	return [rowMeasures]float64{
		float64(sum) / float64(len(row)),
		meanDistance(row[1:], row),
		meanDistance(row[min(4, len(row)):], row),
		meanDistance(row, above),
	}
}

var blackRow [1024]byte

func meanDistance(a, b []byte) float64 {
	return float64(kernel.SumDistances(a, b)) / float64(max(len(a), 1))
}
