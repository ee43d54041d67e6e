package verdict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	// minConfidence is the least probability of a name's being right. A lower one names more files of known families, and of unseen ones.
	minConfidence = 0.78
	// familyPrecision raises that threshold for a classifier that is seldom far surer. It is the share of the
	// predictions' names that must be expected to be right; the final model, fitted to all samples, does better.
	familyPrecision = 0.93
	// marginUnit is a margin that is worth about as much as a factor of e in the odds.
	marginUnit = 0.1
)

// A Naming gives the probability that the likeliest family is the right one. It is a logistic model of
// two inputs that err in different places: the classifier, and the nearest training samples.
type Naming struct {
	// Weights applies to 1, to the family's log odds among the families, and to its margin in marginUnits.
	Weights [3]float64 `json:"weights"`
	// Above is the probability above which the family is named.
	Above float64 `json:"above"`
}

// priorWeights gives each input weight 1. Few predictions leave the weights near it.
var priorWeights = [3]float64{0, 1, 1}

// namingFeatures are the inputs of the naming model, in the order of Naming.Weights.
type namingFeatures [3]float64

// namingFeaturesOf takes calibrated probabilities whose best class is a family, and that family's margin as in Prediction.
func namingFeaturesOf(probabilities []float64, benign int, margin float64) namingFeatures {
	const tiny = 1e-4 // keeps the odds finite, as with a single family
	best := slices.Max(probabilities)
	return namingFeatures{1, math.Log((best + tiny) / (max(Malice(probabilities, benign)-best, 0) + tiny)), margin / marginUnit}
}

func (n Naming) confidence(w namingFeatures) float64 {
	return 1 / (1 + math.Exp(-n.Weights[0]*w[0]-n.Weights[1]*w[1]-n.Weights[2]*w[2]))
}

// Names reports whether the best class, a family with the given margin, is sure enough to name.
func (n Naming) Names(probabilities []float64, benign int, margin float64) bool {
	return slices.Max(probabilities) > 0.5 && n.confidence(namingFeaturesOf(probabilities, benign, margin)) > n.Above
}

// fitNaming takes the predictions that would have been candidates for a name, and whether each would have been right.
func fitNaming(evidence []namingFeatures, right []bool) Naming {
	n := Naming{Weights: fitLogistic(evidence, right), Above: 1}
	sure := make([]float64, len(evidence))
	for i, w := range evidence {
		sure[i] = n.confidence(w)
	}
	// The mean of the fitted probabilities is a far steadier guide than a count of the few wrong names.
	slices.Sort(sure)
	sum := 0.0
	for i, p := range slices.Backward(sure) {
		if sum += p; sum < familyPrecision*float64(len(sure)-i) {
			return Naming{n.Weights, max(p, minConfidence)}
		}
		n.Above = minConfidence
	}
	return n
}

// fitLogistic finds the likeliest weights under a unit normal prior around priorWeights, by Newton's method.
func fitLogistic(evidence []namingFeatures, right []bool) [3]float64 {
	n := Naming{Weights: priorWeights}
	weights := mat.NewVecDense(len(n.Weights), n.Weights[:])
	for range 100 {
		var slope, step mat.VecDense
		slope.SubVec(mat.NewVecDense(len(priorWeights), priorWeights[:]), weights)
		curvature := mat.NewSymDense(3, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1})
		for i := range evidence {
			p, x := n.confidence(evidence[i]), mat.NewVecDense(3, evidence[i][:])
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
