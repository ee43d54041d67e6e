package learn

import (
	"math"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// moments holds the mean and the (biased) variance of each feature, by class and over all rows.
type moments struct {
	counts                   []int
	classMean, classVariance matrix
	mean, variance           []float64
}

func measureMoments(data Data) moments {
	features := len(data.X[0])
	m := moments{
		counts:    make([]int, data.Classes),
		classMean: newMatrix(data.Classes, features), classVariance: newMatrix(data.Classes, features),
		mean: make([]float64, features), variance: make([]float64, features),
	}
	// Sums are taken about a class's first row, which keeps one pass accurate,
	// and makes the variance of a constant feature exactly zero.
	origins := make([][]float32, data.Classes)
	for i, row := range data.X {
		class := data.Y[i]
		m.counts[class]++
		if m.counts[class] == 1 {
			origins[class] = row
		}
		kernel.AddDeviations(m.classMean.row(class), m.classVariance.row(class), row, origins[class])
	}
	for class, count := range m.counts {
		mean, variance := m.classMean.row(class), m.classVariance.row(class)
		for j, origin := range origins[class] {
			shift := mean[j] / float64(count)
			mean[j] = float64(origin) + shift
			variance[j] = max(variance[j]/float64(count)-shift*shift, 0)
			m.mean[j] += mean[j] * float64(count)
		}
	}
	rows := float64(len(data.X))
	for j := range m.mean {
		m.mean[j] /= rows
	}
	for class, count := range m.counts {
		for j, mean := range m.classMean.row(class) {
			d := mean - m.mean[j]
			m.variance[j] += (m.classVariance.row(class)[j] + d*d) * float64(count) / rows
		}
	}
	return m
}

// logPriors returns the logarithm of each class's share, but for a constant.
func (m moments) logPriors() []float64 {
	priors := make([]float64, len(m.counts))
	for class, count := range m.counts {
		priors[class] = math.Log(float64(count))
	}
	return priors
}
