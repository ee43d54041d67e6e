package fit

import (
	"math"

	"github.com/malgrain/malgrain/internal/judge/trained"
)

// calibrate minimises the predictions' cross-entropy. As in Platt's method the
// targets are smoothed by the rule of succession, so that n flawless predictions
// give a probability of (n+1)/(n+2), not 1.
func calibrate(predictions []Prediction) trained.Calibration {
	if len(predictions) == 0 {
		return trained.Calibration{Power: trained.LeastPower, Floor: trained.MostFloor} // no evidence: all classes come out alike
	}
	classes := len(predictions[0].Scores)
	doubt := 1 / float64(len(predictions)+2)
	logs := make([]float64, len(predictions)*classes)

	var best trained.Calibration
	leastLoss := math.Inf(1)
	for _, floor := range []float64{trained.LeastFloor, 1e-15, 1e-8, 1e-5, 1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3} {
		wanted := 0.0 // the sum of the logs, weighted by the targets
		for t, sample := range predictions {
			for class, score := range sample.Scores {
				target := doubt / float64(classes-1)
				if class == sample.Class {
					target = 1 - doubt
				}
				logs[t*classes+class] = math.Log(score + floor)
				wanted += target * logs[t*classes+class]
			}
		}
		// The loss is convex in the power, so halve the range by its slope's sign.
		low, high := trained.LeastPower, trained.MostPower
		var power, loss float64
		for range 12 {
			power = math.Sqrt(low * high)
			logSums, expected := logPartition(logs, classes, power)
			loss = logSums - power*wanted
			if expected > wanted {
				high = power
			} else {
				low = power
			}
		}
		if loss < leastLoss {
			best = trained.Calibration{Power: power, Floor: floor}
			leastLoss = loss
		}
	}
	return best
}

// logPartition returns, summed over the rows of logs, ln(sum of exp(power * log)) and its slope in power.
func logPartition(logs []float64, classes int, power float64) (logSums, slope float64) {
	for ; len(logs) > 0; logs = logs[classes:] {
		sum, weighted := 0.0, 0.0
		for _, log := range logs[:classes] {
			term := math.Exp(power * log)
			sum += term
			weighted += term * log
		}
		logSums += math.Log(sum)
		slope += weighted / sum
	}
	return logSums, slope
}
