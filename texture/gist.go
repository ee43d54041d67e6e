package texture

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

const (
	gistCells    = 4 // along each side
	gistCellSide = miniatureSide / gistCells
	gistMargin   = 5 // mirrored around the miniature while its contrast is evened out
	gistPadded   = miniatureSide + 2*gistMargin
)

// gistOrientations is the number of filters at each scale, finest first.
var gistOrientations = [...]int{8, 8, 4}

// gist is Oliva and Torralba's descriptor of the miniature: each filter's mean response in each cell.
// It has the constants of their code, but filters without extending the picture's edges.
var gist = descriptor{
	name:    "gist",
	version: 1,
	columns: func() []string {
		var filters []string
		for scale, orientations := range gistOrientations {
			filters = append(filters, numbered(fmt.Sprintf("gist_scale%d_turn%%d", scale), orientations)...)
		}
		return crossed(filters, numbered("cell%d", gistCells*gistCells)...)
	},
	describe: func(ctx context.Context, dst []float64, p plot.Picture) {
		work := gistPool.get()
		defer gistPool.put(work)
		work.miniature.draw(ctx, p)
		work.evenOutContrast()
		work.filter(dst)
	},
}

var gistPool workPool[gistWork]

type gistSquare = [gistPadded * gistPadded]float64

type gistWork struct {
	input, output, spectrum  kernel.ComplexGrid // first, so that they start cache lines
	detail, blurred, halfway gistSquare
	miniature                miniature
	zeros                    [kernel.BandRows]float64
}

// evenOutContrast sets input to the miniature's logarithm, less its local mean, over its local deviation.
// With v = ln(1 + grey) and the detail d = v - blur(v), that is d / (0.2 + √|blur(d²)|).
func (w *gistWork) evenOutContrast() {
	pixels := &w.miniature.pixels
	for y := range pixels {
		kernel.LogRow(&pixels[y])
	}
	for y := range gistPadded {
		row := &pixels[mirrored(y-gistMargin, miniatureSide)]
		padded := w.detail[y*gistPadded:][:gistPadded]
		copy(padded[gistMargin:], row[:])
		for x := range gistMargin {
			padded[gistMargin-1-x], padded[gistMargin+miniatureSide+x] = row[x], row[miniatureSide-1-x]
		}
	}
	w.blur(&w.detail)
	for i, mean := range &w.blurred {
		w.detail[i] -= mean
		w.blurred[i] = w.detail[i] * w.detail[i]
	}
	w.blur(&w.blurred)

	w.input = kernel.ComplexGrid{}
	for y := range miniatureSide {
		for x := range miniatureSide {
			// Anything smaller is rounding error, which would breed slow denormal numbers.
			if i := (y+gistMargin)*gistPadded + x + gistMargin; math.Abs(w.detail[i]) > 1e-9 {
				w.input[0][kernel.FourierPlace(y)][kernel.FourierPlace(x)] = float32(w.detail[i] / (0.2 + math.Sqrt(math.Abs(w.blurred[i]))))
			}
		}
	}
}

// blur sets blurred to B src Bᵀ, where B is gistBlur.
func (w *gistWork) blur(src *gistSquare) {
	bands := gistBlur()
	for _, pass := range [2][2]*gistSquare{{&w.halfway, src}, {&w.blurred, &w.halfway}} {
		columns := kernel.Vectors{Values: pass[1][:], Count: gistPadded, Stride: 1, Step: gistPadded}
		for i := range bands {
			kernel.BandProducts(pass[0][gistBandTop(i):], gistPadded, columns, &w.zeros, bands[i][:])
		}
	}
}

// gistBands holds a gistSquare as the product kernel takes it.
type gistBands = [(gistPadded + kernel.BandRows - 1) / kernel.BandRows][gistPadded * kernel.BandRows]float64

// gistBandTop returns a band's first row. The last band overlaps the one before, so as to end with the square.
func gistBandTop(band int) int { return min(band*kernel.BandRows, gistPadded-kernel.BandRows) }

// gistBlur is the circular convolution whose Gaussian gain is one half at four cycles a side.
var gistBlur = sync.OnceValue(func() *gistBands {
	var taps [gistPadded]float64
	for cycles := -gistPadded / 2; cycles < gistPadded/2; cycles++ {
		gain := math.Exp2(-float64(cycles*cycles) / (4 * 4))
		for k := range taps {
			taps[k] += gain * math.Cos(2*math.Pi*float64(cycles*k)/gistPadded) / gistPadded
		}
	}
	var bands gistBands
	for band := range bands {
		for i := range bands[band] {
			row, column := gistBandTop(band)+i%kernel.BandRows, i/kernel.BandRows
			bands[band][i] = taps[(row-column+gistPadded)%gistPadded]
		}
	}
	return &bands
})

// filter sets dst to the mean magnitudes of input's responses.
func (w *gistWork) filter(dst []float64) {
	// The forward transform of the conjugate has the magnitudes of the inverse transform, times the number of pixels.
	kernel.Fourier(&w.output, &w.input)
	for u := range miniatureSide {
		for v := range miniatureSide {
			row, column := kernel.FourierPlace(u), kernel.FourierPlace(v)
			w.spectrum[0][row][column], w.spectrum[1][row][column] = w.output[0][u][v], -w.output[1][u][v]
		}
	}
	for _, gains := range gistGains() {
		kernel.WeighGrid(&w.input, &w.spectrum, gains)
		kernel.Fourier(&w.output, &w.input)
		for top := 0; top < miniatureSide; top += gistCellSide {
			columns := &w.input[0][0]
			clear(columns[:])
			for y := top; y < top+gistCellSide; y++ {
				kernel.AddMagnitudes(columns, &w.output, y)
			}
			for cell := range gistCells {
				var sum float64
				for _, column := range columns[cell*gistCellSide:][:gistCellSide] {
					sum += float64(column)
				}
				dst[cell] = sum / (miniatureSide * miniatureSide * gistCellSide * gistCellSide)
			}
			dst = dst[gistCells:]
		}
	}
}

// gistGains holds each filter's gain at each frequency, in the order of gistWork.spectrum.
// At r cycles a pixel and angle φ, orientation j of the n at scale s has the gain exp(-3.5 (r/r₀ - 1)² - π n² a² / 32),
// where r₀ = 0.3 / 1.85ˢ, and a is φ + πj/n brought into -π..π.
var gistGains = sync.OnceValue(func() []*kernel.Grid {
	frequency := func(i int) float64 { return float64((i+miniatureSide/2)%miniatureSide)/miniatureSide - 0.5 }
	var filters []*kernel.Grid
	for scale, orientations := range gistOrientations {
		peak := 0.3 / math.Pow(1.85, float64(scale))
		sharpness := math.Pi * float64(orientations*orientations) / 32
		for turn := range orientations {
			gains := new(kernel.Grid)
			for u := range miniatureSide {
				for v := range miniatureSide {
					radial := math.Hypot(frequency(u), frequency(v))/peak - 1
					angle := math.Atan2(frequency(v), frequency(u)) + math.Pi*float64(turn)/float64(orientations)
					angle = min(angle, 2*math.Pi-angle)
					// A smaller gain adds nothing that a float32 can hold, except denormal numbers.
					if gain := math.Exp(-3.5*radial*radial - sharpness*angle*angle); gain > 1e-8 {
						gains[kernel.FourierPlace(u)][kernel.FourierPlace(v)] = float32(gain)
					}
				}
			}
			filters = append(filters, gains)
		}
	}
	return filters
})
