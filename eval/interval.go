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
	p = 1
	if mean != 0 {
		p = 2 * t.Survival(math.Abs(mean)/standardError)
	}
	return Interval{mean, mean - margin, mean + margin}, p
}

// McNemar is the paired test for a single test set. It takes whether each of two models was right about each sample.
// It returns a normal interval for the first one's lead in accuracy, and the exact two-sided p-value of no lead (McNemar 1947).
func McNemar(first, second []bool) (lead Interval, p float64) {
	var onlyFirst, onlySecond float64
	for i := range first {
		switch {
		case first[i] && !second[i]:
			onlyFirst++
		case second[i] && !first[i]:
			onlySecond++
		}
	}
	disagreements := onlyFirst + onlySecond
	if disagreements == 0 {
		return Interval{}, 1
	}
	n := float64(len(first))
	mean := (onlyFirst - onlySecond) / n
	margin := distuv.UnitNormal.Quantile(0.975) * math.Sqrt((disagreements/n-mean*mean)/n)
	tail := distuv.Binomial{N: disagreements, P: 0.5}.CDF(min(onlyFirst, onlySecond))
	return Interval{mean, max(mean-margin, -1), min(mean+margin, 1)}, min(2*tail, 1)
}

// Holm adjusts the p-values of several tests, so that a level bounds the chance that any of them passes by luck (Holm 1979).
func Holm(p []float64) []float64 {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	adjusted := make([]float64, len(p))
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
