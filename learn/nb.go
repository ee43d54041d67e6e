package learn

import (
	"context"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/wire"
)

// varianceFloor, times the largest variance of any feature, is added to every
// variance, as in scikit-learn's GaussianNB. So a feature with large values, such as SFTA's pixel counts, mutes small ones.
const varianceFloor = 1e-9

// naiveBayes scores class c as bias[c] - Σ weights[c][j] (x[j] - means[c][j])².
type naiveBayes struct {
	means, weights matrix
	bias           []float64
}

func fitNB(ctx context.Context, data Data, _ settings) (predictor, error) {
	m := measureMoments(data)
	floor := varianceFloor * slices.Max(m.variance)
	nb := &naiveBayes{means: m.classMean, weights: newMatrix(data.Classes, len(m.mean)), bias: m.logPriors()}
	for class := range data.Classes {
		for j, variance := range m.classVariance.row(class) {
			// A constant feature would add one huge term to every score, and drown the rest.
			if m.variance[j] > 0 {
				nb.weights.row(class)[j] = 0.5 / (variance + floor)
				nb.bias[class] -= 0.5 * math.Log(variance+floor)
			}
		}
	}
	return nb, ctx.Err()
}

func (nb *naiveBayes) predict(dst []float64, x []float32) {
	for class, bias := range nb.bias {
		dst[class] = bias - kernel.WeightedDistance(x, nb.means.row(class), nb.weights.row(class))
	}
	posterior(dst)
}

func (nb *naiveBayes) encode(w *wire.Writer) {
	wire.Put(w, nb.means.values)
	wire.Put(w, nb.weights.values)
	wire.Put(w, nb.bias)
}

func decodeNB(r *wire.Reader, features, classes int) predictor {
	return &naiveBayes{
		means:   decodeMatrix(r, classes, features),
		weights: decodeMatrix(r, classes, features),
		bias:    wire.GetN[float64](r, classes),
	}
}
