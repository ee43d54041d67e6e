package trained

import (
	"errors"
	"math"
	"slices"

	"github.com/malgrain/malgrain/likeness"
)

// Rules is what a model needs besides scores. Model files hold it as JSON, so the keys are fixed.
type Rules struct {
	Policy Policy `json:"policy"`
	// Novelty, unless nil, turns away out-of-distribution files.
	Novelty *likeness.NoveltyDetector `json:"territory"`
	// Radius is, for each class, how far a member may lie from the nearest other one.
	Radius []float64 `json:"reach"`
	// TinyIsUsual is set if the benign samples are often tiny themselves, as scripts are.
	TinyIsUsual bool `json:"tiny_is_usual"`
}

// A Policy holds the thresholds. They apply to calibrated probabilities.
type Policy struct {
	Calibration Calibration `json:"calibration"`
	// MaliciousAbove and BenignBelow bound the probability of malware.
	MaliciousAbove float64 `json:"malicious_above"`
	BenignBelow    float64 `json:"benign_below"`
	Naming         Naming  `json:"naming"`
	// Recall is the share of the out-of-fold malware that these thresholds call malicious.
	Recall float64 `json:"recall"`
}

// Check reports a policy that fitting cannot have given.
func (p Policy) Check() error {
	within := func(v, low, high float64) bool { return v >= low && v <= high }
	isSound := within(p.Calibration.Power, LeastPower, MostPower) &&
		within(p.Calibration.Floor, LeastFloor, MostFloor) &&
		within(p.MaliciousAbove, 0.5, 1) &&
		within(p.BenignBelow, 0, 0.5) &&
		within(p.Naming.Above, 0.5, 1)
	if !isSound {
		return errors.New("its thresholds are out of range")
	}
	return nil
}

// A Calibration maps a classifier's scores to probabilities: each becomes
// (score + Floor)^Power, and the results are scaled to sum to 1.
//
// Power sharpens a timid classifier or softens a rash one, and Floor caps how
// sure it can be. Both are shared by all classes, so a small class borrows the
// evidence of the rest, and the order of the classes never changes.
type Calibration struct {
	Power float64 `json:"power"`
	Floor float64 `json:"floor"`
}

// The ranges that a calibration lies in.
const (
	LeastPower = 1.0 / 64
	MostPower  = 16.0
	LeastFloor = 1e-30
	MostFloor  = 1.0
)

// Apply turns scores into probabilities, in place.
func (c Calibration) Apply(scores []float64) {
	sum := 0.0
	for i, score := range scores {
		scores[i] = math.Exp(c.Power * math.Log(score+c.Floor))
		sum += scores[i]
	}
	for i := range scores {
		scores[i] /= sum
	}
}

// Malice returns the probability of any class but benign, which is -1 if there is none.
func Malice(probabilities []float64, benign int) float64 {
	sum := 0.0 // not 1 - p, which would round small probabilities to 0
	for class, p := range probabilities {
		if class != benign {
			sum += p
		}
	}
	return min(sum, 1)
}

// Best returns the first of the likeliest classes.
func Best(probabilities []float64) int {
	return slices.Index(probabilities, slices.Max(probabilities))
}
