package fit

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/judge/trained"
)

const (
	// minConfidence is the least probability of a name's being right. A lower one names more files of known families, and of unseen ones.
	minConfidence = 0.78
	// familyPrecision raises that threshold for a classifier that is seldom far surer. It is the share of the
	// predictions' names that must be expected to be right; the final model, fitted to all samples, does better.
	familyPrecision = 0.93
)

// priorWeights gives each input weight 1. Few predictions leave the weights near it.
var priorWeights = [3]float64{0, 1, 1}

// fitNaming takes the predictions that would have been candidates for a name, and whether each would have been right.
func fitNaming(evidence []trained.NamingInputs, right []bool) trained.Naming {
	n := trained.Naming{Weights: fitLogistic(evidence, right), Above: 1}
	sure := slice.Map(evidence, n.Confidence)
	// The mean of the fitted probabilities is a far steadier guide than a count of the few wrong names.
	slices.Sort(sure)
	sum := 0.0
	for i, p := range slices.Backward(sure) {
		sum += p
		if sum < familyPrecision*float64(len(sure)-i) {
			return trained.Naming{Weights: n.Weights, Above: max(p, minConfidence)}
		}
		n.Above = minConfidence
	}
	return n
}

// fitLogistic finds the likeliest weights under a unit normal prior around priorWeights, by Newton's method.
func fitLogistic(evidence []trained.NamingInputs, right []bool) [3]float64 {
	n := trained.Naming{Weights: priorWeights}
	weights := mat.NewVecDense(len(n.Weights), n.Weights[:])
	for range 100 {
		var slope, step mat.VecDense
		slope.SubVec(mat.NewVecDense(len(priorWeights), priorWeights[:]), weights)
		curvature := mat.NewSymDense(3, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1})
		for i := range evidence {
			p := n.Confidence(evidence[i])
			x := mat.NewVecDense(3, evidence[i][:])
			residual := -p
			if right[i] {
				residual++
			}
			slope.AddScaledVec(&slope, residual, x)
			curvature.SymRankOne(curvature, p*(1-p), x)
		}
		if err := step.SolveVec(curvature, &slope); err != nil || step.Norm(2) < 1e-9 {
			break
		}
		// A short stride keeps the method from overshooting where the probabilities are near 0 or 1.
		weights.AddScaledVec(weights, min(1, 0.25/step.Norm(2)), &step)
	}
	return n.Weights
}
