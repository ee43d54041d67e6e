package plot

import (
	"math"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// lobes is the radius of the Lanczos window.
const lobes = 3

// lanczos gives the weights that resample one axis, by Pillow's arithmetic.
// Its float64 conversions stop arm64 from fusing a multiply into an add.
type lanczos struct {
	inputs  int
	scale   float64 // inputs per output
	stretch float64 // shrinking widens the filter; enlarging does not narrow it
	exact   []float64
}

func newLanczos(inputs, outputs int) *lanczos {
	scale := float64(float32(inputs)) / float64(outputs)
	return &lanczos{inputs: inputs, scale: scale, stretch: max(scale, 1)}
}

func (l *lanczos) centre(output int) float64 { return float64((float64(output) + 0.5) * l.scale) }

// window returns the inputs that an output depends on: first to end-1.
func (l *lanczos) window(output int) (first, end int) {
	centre, radius := l.centre(output), float64(lobes*l.stretch)
	return max(int(centre-radius+0.5), 0), min(int(centre+radius+0.5), l.inputs)
}

// weights returns a fixed-point weight for each input in the window, in buffer if that has room.
func (l *lanczos) weights(buffer []int32, output int) []int32 {
	first, end := l.window(output)
	centre, step := l.centre(output), 1/l.stretch
	exact, sum := resized(&l.exact, end-first), 0.0
	for i := range exact {
		exact[i] = windowedSinc((float64(first+i) - centre + 0.5) * step)
		sum += exact[i]
	}
	weights := resized(&buffer, len(exact))
	for i, w := range exact {
		weights[i] = int32(w/sum*(1<<kernel.WeightBits) + math.Copysign(0.5, w))
	}
	return weights
}

func windowedSinc(x float64) float64 {
	switch {
	case x < -lobes || x >= lobes:
		return 0
	case x == 0:
		return 1
	}
	// sinc(x) sinc(x/3) from one sine, as sin 3a = 3 sin a - 4 sin³ a.
	a := x * (math.Pi / lobes)
	s := math.Sin(a)
	return s * s * (3 - 4*s*s) / (3 * a * a)
}
