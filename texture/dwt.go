package texture

import (
	"context"

	"github.com/malgrain/malgrain/plot"
)

// dwtLevels is at most 4, so that a box's sum of grey levels fits 16 bits.
const dwtLevels = 4

// dwt is the energy (mean square) and amplitude (mean absolute value) of each band at each level
// of the orthonormal Haar wavelet transform, with grey scaled to 0..1.
var dwt = descriptor{
	name:    "dwt",
	version: 1,
	columns: func() []string {
		bands := crossed(numbered("dwt_level%d", dwtLevels+1)[1:], "approximation", "horizontal", "vertical", "diagonal")
		return crossed(bands, "energy", "amplitude")
	},
	describe: describeDWT,
}

var dwtPool workPool[dwtWork]

type dwtWork struct {
	strip []byte
	boxes []uint16
}

// haarTotals holds the sum of squares and the sum of absolute values of each
// band. The coefficients are left undivided, which keeps them whole numbers.
type haarTotals [4][2]int64

func describeDWT(ctx context.Context, dst []float64, p plot.Picture) {
	w := dwtPool.get()
	defer dwtPool.put(w)
	var totals [dwtLevels]haarTotals
	// No box reaches across a strip whose height is a multiple of the largest box's.
	const box = 1 << dwtLevels
	for top, bottom := range rowRanges(ctx, p.Height, max(box, stripHeight(p.Width)/box*box)) {
		width, height := p.Width, bottom-top
		w.boxes = sized(w.boxes, halfUp(width)*halfUp(height))
		haarStep(&totals[0], w.boxes, p.GreyRows(&w.strip, top, bottom), width, height)
		for level := 1; level < dwtLevels; level++ {
			width, height = halfUp(width), halfUp(height)
			haarStep(&totals[level], w.boxes, w.boxes, width, height)
		}
	}
	width := p.Width
	height := p.Height
	unit := 255.0
	for level := range totals {
		width, height, unit = halfUp(width), halfUp(height), 2*unit
		count := float64(width) * float64(height)
		for _, band := range totals[level] {
			dst[0], dst[1] = float64(band[0])/(count*unit*unit), float64(band[1])/(count*unit)
			dst = dst[2:]
		}
	}
}

// haarStep adds each 2x2 box of src to totals, and puts its sum in dst, which may be src.
// An odd last row or column is repeated.
func haarStep[T byte | uint16](totals *haarTotals, dst []uint16, src []T, width, height int) {
	for y := 0; y < height; y += 2 {
		upper := src[y*width:][:width]
		lower := src[min(y+1, height-1)*width:][:width]
		sums := dst[y/2*halfUp(width):][:halfUp(width)]
		for x := range sums {
			right := min(2*x+1, width-1)
			a := int64(upper[2*x])
			b := int64(upper[right])
			c := int64(lower[2*x])
			d := int64(lower[right])
			sums[x] = uint16(a + b + c + d)
			totals.add(0, a+b+(c+d))
			totals.add(1, a+b-(c+d))
			totals.add(2, a-b+(c-d))
			totals.add(3, a-b-(c-d))
		}
	}
}

func (t *haarTotals) add(band int, coefficient int64) {
	sign := coefficient >> 63
	t[band][0] += coefficient * coefficient
	t[band][1] += coefficient ^ sign - sign
}
