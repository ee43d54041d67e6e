//go:build !noasm

package kernel

import "math"

func init() {
	if hasAVX2 {
		smoPartner, smoDescend = smoPartnerVectors, smoDescendVectors
	}
}

// smoLanes is a search's result in each vector lane.
type smoLanes struct {
	values  [SMOLanes]float64
	indices [SMOLanes]int
}

func (l *smoLanes) best() (index int, value float64) {
	value = math.Inf(-1)
	for lane, v := range l.values {
		if at := l.indices[lane] + lane; v > value || v == value && at < index {
			index, value = at, v
		}
	}
	return index, value
}

func smoPartnerVectors(s *SMO, i int, rowI []float64) int {
	var gains smoLanes
	smoPartnerAVX2(&gains.values, &gains.indices, rowI, s.Gradient, s.Diagonal, s.NoFall, s.Gradient[i], s.Diagonal[i], minCurvature)
	j, _ := gains.best()
	return j
}

func smoDescendVectors(s *SMO, step float64, rowI, rowJ []float64) (next int, highest, lowest float64) {
	var highs smoLanes
	var lows [SMOLanes]float64
	smoDescendAVX2(&highs.values, &highs.indices, &lows, rowI, rowJ, s.Gradient, s.NoRise, s.NoFall, step)
	next, highest = highs.best()
	return next, highest, min(lows[0], lows[1], lows[2], lows[3])
}
