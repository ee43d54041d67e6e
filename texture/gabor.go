package texture

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

// gabor is a bank of Gabor filters: scales wavelengths from 2.5 to 10 pixels in
// equal ratios, each at an even number of orientations spread over a half turn.
//
// The filter of wavelength λ at angle θ is a round Gaussian times cos(2π (x cos θ + y sin θ) / λ). The Gaussian has
// σ = 0.56 λ, is cut to a square of radius ⌈3σ⌉, and sums to 1. It is applied to the mirrored picture, with grey
// scaled to 0..1. Its energy is the response's mean square, and its amplitude is the mean absolute value.
func gabor(name string, scales, orientations int) descriptor {
	stages := sync.OnceValue(func() []gaborStage { return gaborStages(scales, orientations) })
	return descriptor{
		name:    name,
		version: 1,
		columns: func() []string {
			var filters []string
			for scale := range scales {
				for turn := range orientations {
					filters = append(filters, fmt.Sprintf("%s_w%.3g_a%g", name, gaborWavelength(scale, scales), 180*float64(turn)/float64(orientations)))
				}
			}
			return crossed(filters, "energy", "amplitude")
		},
		describe: func(ctx context.Context, dst []float64, p plot.Picture) {
			work := gaborPool.get()
			defer gaborPool.put(work)
			work.describe(ctx, dst, p, stages())
		},
	}
}

func gaborWavelength(scale, scales int) float64 {
	return 2.5 * math.Pow(4, float64(scale)/float64(scales-1))
}

func gaborStages(scales, orientations int) (stages []gaborStage) {
	// Scales share a stage as far as their even row filters fit in one pass.
	perStage := kernel.MaxRowFilters / (orientations/2 + 1)
	for end := scales; end > 0; end -= perStage {
		var pairs []gaborPair
		for scale := end - 1; scale >= max(end-perStage, 0); scale-- {
			pairs = append(pairs, gaborPairs(gaborWavelength(scale, scales), orientations, scale*orientations)...)
		}
		stages = append(stages, newGaborStage(pairs, scales == 3 && orientations == 2))
	}
	return stages
}

// A gaborPair is the filter at an angle of up to 90 degrees, and its mirror image.
//
// As cos(ax ± by) = cos ax cos by ∓ sin ax sin by, the two responses are the
// difference and the sum of the same two separable ones. Along an axis the
// sines vanish, and the filter is its own mirror image.
type gaborPair struct {
	cosX, cosY, sinX, sinY kernel.Filter
	filter, mirror         int // places in the bank
}

func (g *gaborPair) oblique() bool { return g.sinX.Taps != nil }

// gaborPairs returns one wavelength's filters, which start at place first in the bank.
func gaborPairs(wavelength float64, orientations, first int) []gaborPair {
	var pairs []gaborPair
	for turn := 0; turn <= orientations/2; turn++ {
		y, x := math.Sincos(math.Pi * float64(turn) / float64(orientations))
		pair := gaborPair{filter: first + turn, cosX: gaborFactor(wavelength, x, false), cosY: gaborFactor(wavelength, y, false)}
		if 0 < turn && turn < orientations/2 {
			pair.mirror = first + orientations - turn
			pair.sinX, pair.sinY = gaborFactor(wavelength, x, true), gaborFactor(wavelength, y, true)
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

// gaborFactor returns the envelope times a cosine, or a sine if odd, along an
// axis that takes the given share of the wave's direction.
func gaborFactor(wavelength, share float64, odd bool) kernel.Filter {
	sigma := 0.56 * wavelength
	radius := int(math.Ceil(3 * sigma))
	envelope := func(k int) float64 { return math.Exp(-float64(k*k) / (2 * sigma * sigma)) }
	var total float64
	for k := -radius; k <= radius; k++ {
		total += envelope(k)
	}
	wave := math.Cos
	if odd {
		wave = math.Sin
	}
	taps := make([]float32, radius+1)
	for k := range taps {
		// A zero of the wave must be exact: rounding's remnant would breed slow denormal numbers.
		if w := wave(2 * math.Pi * float64(k) * share / wavelength); math.Abs(w) > 1e-9 {
			taps[k] = float32(w * envelope(k) / total)
		}
	}
	return kernel.Filter{Taps: taps, Odd: odd}
}

// A gaborStage is the pairs whose row filters run together.
type gaborStage struct {
	pairs          []gaborPair
	cosines, sines *kernel.RowFilters
	octaves        bool // the pairs are 0 and 90 degrees at 10, 5 and 2.5 pixels, which have a kernel of their own
}

func newGaborStage(pairs []gaborPair, octaves bool) gaborStage {
	var cosines, sines []kernel.Filter
	for _, pair := range pairs {
		cosines = append(cosines, pair.cosX)
		if pair.oblique() {
			sines = append(sines, pair.sinX)
		}
	}
	return gaborStage{pairs, kernel.NewRowFilters(cosines), kernel.NewRowFilters(sines), octaves}
}
