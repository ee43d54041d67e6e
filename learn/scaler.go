package learn

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/wire"
)

// A scaler gives each feature mean 0 and variance 1 over the training rows.
type scaler struct {
	mean  []float64
	scale []float64 // 1 / standard deviation; 0 for a constant feature, which says nothing
}

func newScaler(m moments) scaler {
	s := scaler{mean: m.mean, scale: make([]float64, len(m.mean))}
	for j, variance := range m.variance {
		if variance > 0 {
			s.scale[j] = 1 / math.Sqrt(variance)
		}
	}
	return s
}

// varying returns the number of features that are not constant, or 1 if all are.
func (s scaler) varying() float64 {
	return float64(max(floats.Count(func(scale float64) bool { return scale > 0 }, s.scale), 1))
}

// apply sets dst to the standardised x.
func (s scaler) apply(dst []float64, x []float32) { kernel.Standardise(dst, x, s.mean, s.scale) }

// applyAll returns the standardised rows, as scratchMatrix does.
func (s scaler) applyAll(rows [][]float32) (matrix, *[]float64) {
	z, loan := scratchMatrix(len(rows), len(s.mean))
	for i, x := range rows {
		s.apply(z.row(i), x)
	}
	return z, loan
}

// point returns the standardised x, to be put back in float32Pool.
func (s scaler) point(x []float32) *[]float32 {
	point := float32Pool.get(len(x))
	s.narrow(*point, 1, x)
	return point
}

// narrow sets every step'th value of dst to the standardised x.
func (s scaler) narrow(dst []float32, step int, x []float32) {
	mean, scale := s.mean[:len(x)], s.scale[:len(x)]
	for j, v := range x {
		dst[j*step] = float32((float64(v) - mean[j]) * scale[j])
	}
}

func (s scaler) encode(w *wire.Writer) {
	wire.Put(w, s.mean)
	wire.Put(w, s.scale)
}

func decodeScaler(r *wire.Reader, features int) scaler {
	return scaler{mean: wire.GetN[float64](r, features), scale: wire.GetN[float64](r, features)}
}
