package learn

import (
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// posterior turns log scores into probabilities, in place.
func posterior(scores []float64) { posteriors(oneRow(scores), oneRow(scores), len(scores)) }

// posteriors starts each row of dst with probabilities, given the log scores of
// so many classes at the start of that row of scores, which it overwrites.
func posteriors(dst, scores matrix, classes int) {
	for i := range scores.rows {
		subtractBest(scores.row(i)[:classes])
	}
	kernel.ScaledExp(scores.values, 1)
	for i := range scores.rows {
		normaliseTo(dst.row(i), scores.row(i)[:classes])
	}
}

// subtractBest makes the best score 0. A score that has overflowed counts as
// impossible; if all have, the classes are equally likely.
func subtractBest(scores []float64) {
	best := -math.MaxFloat64
	for _, score := range scores {
		best = max(best, score) // no branch to mispredict
	}
	if !(math.Abs(best) < math.MaxFloat64) {
		for i, score := range scores {
			if !(math.Abs(score) <= math.MaxFloat64) {
				scores[i] = -math.MaxFloat64
			}
		}
		best = slices.Max(scores)
	}
	for i := range scores {
		scores[i] -= best
	}
}

// normalise makes weights, whose sum must be positive, sum to 1.
func normalise(weights []float64) { normaliseTo(weights, weights) }

func normaliseTo(dst, weights []float64) {
	var sum float64
	for _, weight := range weights {
		sum += weight
	}
	dst = dst[:len(weights)]
	for i, weight := range weights {
		dst[i] = weight / sum
	}
}
