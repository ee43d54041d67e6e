package cnn

import (
	"math"
	"math/rand/v2"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// AdamW on a one-cycle schedule, with the usual settings of both.
const (
	peakRate            = 2e-3
	firstRate           = peakRate / 25
	lastRate            = firstRate / 1e4
	warmUp              = 0.3        // the share of the steps in which the rate rises
	highBeta1, lowBeta1 = 0.95, 0.85 // it falls as the rate rises
	beta2               = 0.999
	adamEpsilon         = 1e-8
	weightDecay         = 0.01
)

// A tensor is weights in training, with the running means of their gradients and of those squared.
type tensor struct{ weights, means, squares []float32 }

func newTensor(size int) tensor {
	return tensor{make([]float32, size), make([]float32, size), make([]float32, size)}
}

// randomTensor returns weights for units that have so many inputs, uniform within ±1/√inputs.
func randomTensor(random *rand.Rand, size, inputs int) tensor {
	t, bound := newTensor(size), float32(1/math.Sqrt(float64(inputs)))
	for i := range t.weights {
		t.weights[i] = bound * (2*random.Float32() - 1)
	}
	return t
}

// An updater takes the gradients of t's weights from start on. A step has finished reading those weights.
type updater func(t *tensor, start int, gradients []float32)

type adamStep kernel.Adam

func (a adamStep) update(t *tensor, start int, gradients []float32) {
	kernel.Adam(a).Update(t.weights[start:], t.means[start:], t.squares[start:], gradients)
}

// oneCycle returns the optimiser for one of so many steps, counting from 0.
func oneCycle(step, steps int) adamStep {
	progress := float64(step) / float64(steps)
	low, fromPeak := firstRate, (warmUp-progress)/warmUp
	if progress > warmUp {
		low, fromPeak = lastRate, (progress-warmUp)/(1-warmUp)
	}
	height := (1 + math.Cos(math.Pi*fromPeak)) / 2
	rate := low + height*(peakRate-low)
	beta1 := highBeta1 + height*(lowBeta1-highBeta1)
	meanBias := 1 - math.Pow(beta1, float64(step+1))
	rootBias := math.Sqrt(1 - math.Pow(beta2, float64(step+1)))
	return adamStep{
		Beta1: float32(beta1), Beta2: beta2, Decay: float32(rate * weightDecay),
		Rate: float32(rate * rootBias / meanBias), Epsilon: float32(adamEpsilon * rootBias),
	}
}
