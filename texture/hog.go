package texture

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

const (
	hogBins     = kernel.GradientBins
	hogCellSide = 16
	hogCells    = miniatureSide / hogCellSide // along each side
	hogBlocks   = hogCells - 1                // along each side: blocks are 2x2 cells, and overlap
)

// hog is the histograms of oriented gradients of the miniature, with grey scaled to 0..1.
// A gradient is the difference between a pixel's two neighbours along each axis, or 0 where it lacks one.
// Its length goes to one of nine bins of 20 degrees, and is averaged over its cell.
var hog = descriptor{
	name:    "hog",
	version: 1,
	columns: func() []string {
		cells := crossed(numbered("hog_block%d", hogBlocks*hogBlocks), numbered("cell%d", 4)...)
		return crossed(cells, numbered("bin%d", hogBins)...)
	},
	describe: describeHOG,
}

var hogPool workPool[hogWork]

type hogWork struct {
	miniature
	across, down, lengths kernel.GridRow
	bins                  [miniatureSide]int64
}

func describeHOG(ctx context.Context, dst []float64, p plot.Picture) {
	m := hogPool.get()
	defer hogPool.put(m)
	m.draw(ctx, p)

	var cells [hogCells][hogCells][hogBins]float64
	for y := range m.pixels {
		above := &m.pixels[y]
		row := &m.pixels[y]
		below := &m.pixels[y]
		if 0 < y && y < miniatureSide-1 {
			above, below = &m.pixels[y-1], &m.pixels[y+1]
		}
		m.addGradients(&cells[y/hogCellSide], above, row, below)
	}
	for i := range hogBlocks * hogBlocks {
		block := dst[i*4*hogBins:][:4*hogBins]
		for cell := range 4 {
			copy(block[cell*hogBins:], cells[i/hogBlocks+cell/2][i%hogBlocks+cell%2][:])
		}
		// L2-Hys: no one edge may dominate a block.
		scaleToUnitLength(block)
		for k, v := range block {
			block[k] = min(v, 0.2)
		}
		scaleToUnitLength(block)
	}
}

// addGradients adds the length of each of a row's gradients to its cell's bin.
func (w *hogWork) addGradients(cells *[hogCells][hogBins]float64, above, row, below *kernel.GridRow) {
	const scale = 1.0 / (255 * hogCellSide * hogCellSide)
	floats.SubTo(w.across[1:miniatureSide-1], row[2:], row[:miniatureSide-2]) // the two ends stay 0
	floats.SubTo(w.down[:], below[:], above[:])
	kernel.Gradients(&w.lengths, &w.bins, &w.across, &w.down)
	// Neighbours often share a bin, so taking the cells in turn spares a sum from waiting for the one before.
	for i := range hogCellSide {
		for cell := range cells {
			x := cell*hogCellSide + i
			cells[cell][w.bins[x]] += scale * w.lengths[x]
		}
	}
}

func scaleToUnitLength(block []float64) {
	const epsilon = 1e-5 // keeps a flat block at zero
	squares := epsilon * epsilon
	for _, v := range block {
		squares += v * v
	}
	scale := 1 / math.Sqrt(squares)
	for i := range block {
		block[i] *= scale
	}
}
