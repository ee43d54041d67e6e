package eval

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// An Interval is a mean with its 95% confidence interval.
type Interval struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// CorrectedT takes two scores or more, one from each fold of a repeated cross-validation, and the ratio of a test
// set's size to a training set's. It returns their mean's interval, and the two-sided p-value of a true mean of 0.
// Given the differences between two models on the same folds, it is a paired test.
//
// Folds share training samples, so their scores are correlated, and the usual t-test is far too sure of itself. This
// one takes the mean's variance as (1/n + testRatio) s², with n-1 degrees of freedom (Nadeau and Bengio 2003).
func CorrectedT(scores []float64, testRatio float64) (interval Interval, p float64) {
	n := float64(len(scores))
	mean, variance := stat.MeanVariance(scores, nil)
	standardError := math.Sqrt((1/n + testRatio) * max(variance, 0))
	t := distuv.StudentsT{Sigma: 1, Nu: n - 1}
	margin := t.Quantile(0.975) * standardError
	if p = 1; mean != 0 {
		p = 2 * t.Survival(math.Abs(mean)/standardError)
	}
	return Interval{mean, mean - margin, mean + margin}, p
}

// Holm adjusts the p-values of several tests, so that a level bounds the chance that any of them passes by luck (Holm 1979).
func Holm(p []float64) []float64 {
	order, adjusted := make([]int, len(p)), make([]float64, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	highest := 0.0
	for rank, i := range order {
		highest = max(highest, float64(len(p)-rank)*p[i])
		adjusted[i] = min(highest, 1)
	}
	return adjusted
}

// SamplesFor returns the fewest samples that can show an error rate to be at most rate.
func SamplesFor(rate float64) int {
	const roundingSlack = 1e-9
	return int(math.Ceil(min(1/rate, math.MaxInt32)-roundingSlack)) - 1
}
