package eval

import (
	"cmp"
	"math"
	"slices"
)

// A Scored is a score for a yes-or-no question, and the true answer.
type Scored struct {
	Score float64
	Yes   bool
}

// A ROCPoint is the outcome of saying yes from some score up.
type ROCPoint struct {
	FPR float64 `json:"fpr"`
	TPR float64 `json:"tpr"`
}

// ROC returns the corners of the curve from (0, 0) to (1, 1), or nil unless both answers occur.
func ROC(scored []Scored) []ROCPoint {
	scored = slices.SortedFunc(slices.Values(scored), func(a, b Scored) int { return cmp.Compare(b.Score, a.Score) })
	type tally struct{ no, yes int }
	corners := []tally{{}}
	var now tally
	for i, s := range scored {
		if s.Yes {
			now.yes++
		} else {
			now.no++
		}
		if i+1 < len(scored) && scored[i+1].Score == s.Score {
			continue // no threshold separates equal scores
		}
		if n := len(corners); n > 1 && (corners[n-2].no == now.no || corners[n-2].yes == now.yes) {
			corners = corners[:n-1] // it lies on a straight stretch
		}
		corners = append(corners, now)
	}
	if now.no == 0 || now.yes == 0 {
		return nil
	}
	curve := make([]ROCPoint, len(corners))
	for i, corner := range corners {
		curve[i] = ROCPoint{FPR: Share(corner.no, now.no), TPR: Share(corner.yes, now.yes)}
	}
	return curve
}

// AUC returns the area under a curve from ROC.
func AUC(curve []ROCPoint) float64 {
	area := 0.0
	for i := 1; i < len(curve); i++ {
		area += (curve[i].FPR - curve[i-1].FPR) * (curve[i].TPR + curve[i-1].TPR) / 2
	}
	return area
}

// AUT returns the area under time: that under the curve of each period's score, over a time of 1 (Pendlebury et al. 2019).
// It is NaN for fewer than two periods, or if a score is.
func AUT(scores []float64) float64 {
	if len(scores) < 2 {
		return math.NaN()
	}
	area := 0.0
	for i := 1; i < len(scores); i++ {
		area += (scores[i-1] + scores[i]) / 2
	}
	return area / float64(len(scores)-1)
}

// A Bin compares stated probabilities in one range with what came true.
type Bin struct {
	Samples  int     `json:"samples"`
	Stated   float64 `json:"stated"`   // the mean probability
	Observed float64 `json:"observed"` // the share that came true
}

// Reliability sorts probabilities into equal ranges and returns those that are not empty.
func Reliability(scored []Scored, ranges int) []Bin {
	bins := make([]Bin, ranges)
	for _, s := range scored {
		bin := &bins[min(int(s.Score*float64(ranges)), ranges-1)]
		bin.Samples++
		bin.Stated += s.Score
		if s.Yes {
			bin.Observed++
		}
	}
	bins = slices.DeleteFunc(bins, func(b Bin) bool { return b.Samples == 0 })
	for i := range bins {
		bins[i].Stated /= float64(bins[i].Samples)
		bins[i].Observed /= float64(bins[i].Samples)
	}
	return bins
}

// CalibrationError returns the mean gap between stated and observed, weighted by samples.
func CalibrationError(bins []Bin) float64 {
	gap := 0.0
	samples := 0
	for _, b := range bins {
		gap += float64(b.Samples) * max(b.Stated-b.Observed, b.Observed-b.Stated)
		samples += b.Samples
	}
	return gap / float64(max(samples, 1))
}
