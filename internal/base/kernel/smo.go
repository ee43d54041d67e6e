package kernel

import "math"

// SMO is what the two searches of sequential minimal optimisation run over.
// Its slices, and the kernel rows given to its methods, have one length, a multiple of SMOLanes.
type SMO struct {
	Gradient []float64
	Diagonal []float64 // of the kernel matrix
	// Each is 0 where a weight can move that way, and infinite where it is at
	// its bound. Adding them to the gradient spares the searches a branch.
	NoRise, NoFall []float64
}

// SMOLanes is how many samples the searches take at a time.
const SMOLanes = 4

// minCurvature stands in for the zero curvature between identical samples.
const minCurvature = 1e-12

var (
	smoPartner = smoPartnerGo
	smoDescend = smoDescendGo
)

// Curvature returns how fast the gain from moving weight between samples i and j falls off.
func (s *SMO) Curvature(i, j int, kernelIJ float64) float64 {
	return math.Abs(s.Diagonal[i]+s.Diagonal[j]-2*kernelIJ) + minCurvature
}

// Partner returns the first sample whose weight, falling as i's rises, promises the most gain.
func (s *SMO) Partner(i int, rowI []float64) int {
	s.check(rowI)
	return smoPartner(s, i, rowI)
}

// Descend subtracts step (rowI - rowJ) from the gradient. It returns the highest gradient
// where a weight can rise, the first sample that has it, and the lowest where one can fall.
func (s *SMO) Descend(step float64, rowI, rowJ []float64) (next int, highest, lowest float64) {
	s.check(rowI)
	return smoDescend(s, step, rowI, rowJ[:len(rowI)])
}

func (s *SMO) check(row []float64) {
	if n := len(row); n == 0 || n%SMOLanes != 0 || n != len(s.Gradient) || n != len(s.Diagonal) || n != len(s.NoRise) || n != len(s.NoFall) {
		panic("kernel: SMO slices have the wrong length")
	}
}

func smoPartnerGo(s *SMO, i int, rowI []float64) (j int) {
	best := math.Inf(-1)
	for t, k := range rowI {
		slope := s.Gradient[i] - s.Gradient[t] - s.NoFall[t]
		if gain := slope * math.Abs(slope) / s.Curvature(i, t, k); gain > best {
			j, best = t, gain
		}
	}
	return j
}

func smoDescendGo(s *SMO, step float64, rowI, rowJ []float64) (next int, highest, lowest float64) {
	highest, lowest = math.Inf(-1), math.Inf(1)
	for t, k := range rowI {
		g := s.Gradient[t] - step*(k-rowJ[t])
		s.Gradient[t] = g
		if g-s.NoRise[t] > highest {
			next, highest = t, g
		}
		if g+s.NoFall[t] < lowest {
			lowest = g
		}
	}
	return next, highest, lowest
}
