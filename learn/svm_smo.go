package learn

import (
	"context"
	"math"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

const (
	// smoTolerance is the largest violation of optimality at which to stop, as in LIBSVM.
	smoTolerance = 1e-3
	// A pair gets smoBaseSteps steps, and smoStepsPerSample more for each
	// sample. Should they run out, the solution so far is still a usable one.
	smoBaseSteps      = 100_000
	smoStepsPerSample = 100
)

// smo solves one two-class problem by sequential minimal optimisation, with the
// second-order choice of pairs of Fan, Chen and Lin (JMLR 2005). For labels y = ±1
// and β = y α, it maximises yᵀβ - βᵀKβ / 2, keeping Σ β = 0 and α within [0, C].
type smo struct {
	kernel.SMO     // its gradient is y - Kβ
	positives  int // the samples with y = 1, which come first
	beta       []float64
	penalty    float64 // C
}

// solvePair sets the α of the cache's first and second class, and returns the bias.
func solvePair(ctx context.Context, cache *kernelCache, penalty float64, diagonal, first, second []float64) (bias float64) {
	n := len(first) + len(second)
	state := newMatrix(5, cache.width())
	s := smo{
		SMO:       kernel.SMO{Gradient: state.row(0), Diagonal: state.row(1), NoRise: state.row(2), NoFall: state.row(3)},
		positives: len(first), beta: state.row(4)[:n], penalty: penalty,
	}
	copy(s.Diagonal, diagonal)
	for padding := n; padding < state.cols; padding++ {
		s.NoRise[padding], s.NoFall[padding] = math.Inf(1), math.Inf(1)
	}
	for i := range n {
		s.Gradient[i] = -1
		if i < s.positives {
			s.Gradient[i] = 1
		}
		s.set(i, 0)
	}
	i, highest, lowest := 0, 1.0, -1.0
	for steps := smoBaseSteps + smoStepsPerSample*n; steps > 0 && highest-lowest > smoTolerance && ctx.Err() == nil; steps-- {
		rowI := cache.row(i)
		j := s.Partner(i, rowI)
		step := s.move(i, j, rowI[j])
		i, highest, lowest = s.Descend(step, rowI, cache.row(j))
	}
	copy(first, s.beta)
	for at, beta := range s.beta[len(first):] {
		second[at] = -beta
	}
	return s.bias(highest, lowest)
}

func (s *smo) bounds(i int) (low, high float64) {
	if i < s.positives {
		return 0, s.penalty
	}
	return -s.penalty, 0
}

func (s *smo) set(i int, beta float64) {
	low, high := s.bounds(i)
	s.beta[i], s.NoRise[i], s.NoFall[i] = beta, 0, 0
	// Within rounding of a bound is at it, or steps would shrink to nothing.
	rounding := 1e-15 * s.penalty
	if beta >= high-rounding {
		s.beta[i], s.NoRise[i] = high, math.Inf(1)
	} else if beta <= low+rounding {
		s.beta[i], s.NoFall[i] = low, math.Inf(1)
	}
}

// move shifts weight from j to i, as far as pays and as the bounds allow, and returns how much.
func (s *smo) move(i, j int, kernelIJ float64) float64 {
	_, high := s.bounds(i)
	low, _ := s.bounds(j)
	step := min((s.Gradient[i]-s.Gradient[j])/s.Curvature(i, j, kernelIJ), high-s.beta[i], s.beta[j]-low)
	s.set(i, s.beta[i]+step)
	s.set(j, s.beta[j]-step)
	return step
}

// bias is the gradient at the samples that lie on the margin or, with none, midway between its limits.
func (s *smo) bias(highest, lowest float64) float64 {
	var sum, count float64
	for t, g := range s.Gradient {
		if s.NoRise[t] == 0 && s.NoFall[t] == 0 {
			sum += g
			count++
		}
	}
	if count == 0 {
		return (highest + lowest) / 2
	}
	return sum / count
}
