package verdict

import (
	"errors"
	"math"
	"slices"
)

const (
	// maxMissRate is the share of new malware that may be called benign. A lower one leaves more benign files unknown.
	maxMissRate = 0.02
	// maxBenignThreshold caps the probability of malware in a file called benign, however good the predictions were.
	maxBenignThreshold = 0.15
	// maxBenignPerFPR caps the probability of benign in a file called malicious, as a multiple of the
	// false positive rate asked for. Out-of-fold benign files resemble the training set and real ones
	// need not, so they alone would set the threshold too low.
	maxBenignPerFPR = 10
	// maxBenignPerFPROfPrograms applies instead to a model of programs, which no overlay or section name can sway.
	// A higher one finds more malware, and flags more harmless programs of kinds that training lacked.
	maxBenignPerFPROfPrograms = 17
)

// A Prediction is out of fold: for a sample that the classifier was not fitted to.
type Prediction struct {
	Scores []float64 // one a class, summing to 1
	Name   string
	Class  int  // the truth
	Unseen bool // the classifier had no sample of Class
	// Margin is how much nearer the sample lies to a training sample of its best class than to one of any other.
	Margin float64
}

// A Policy holds the thresholds. They apply to calibrated probabilities.
type Policy struct {
	Calibration Calibration `json:"calibration"`
	// MaliciousAbove and BenignBelow bound the probability of malware.
	MaliciousAbove float64 `json:"malicious_above"`
	BenignBelow    float64 `json:"benign_below"`
	Naming         Naming  `json:"naming"`
	// Recall is the share of the predictions' malware that these thresholds call malicious.
	Recall float64 `json:"recall"`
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

// SamplesFor returns the fewest samples that can show an error rate to be at most rate.
func SamplesFor(rate float64) int { return int(math.Ceil(min(1/rate, math.MaxInt32)-1e-9)) - 1 }

// FitPolicy sets the thresholds so that at most maxFPR of new benign samples, if they are like the predictions', are called malicious.
func FitPolicy(predictions []Prediction, benign int, maxFPR float64, wholeFiles bool) Policy {
	p := Policy{Calibration: calibrate(slices.DeleteFunc(slices.Clone(predictions), func(t Prediction) bool { return t.Unseen }))}
	var ofBenign, ofMalware []float64
	calibrated := make([][]float64, len(predictions))
	for t, sample := range predictions {
		probabilities := slices.Clone(sample.Scores)
		p.Calibration.Apply(probabilities)
		calibrated[t] = probabilities
		if sample.Class != benign { // an unseen family counts, as scans will meet those too
			ofMalware = append(ofMalware, Malice(probabilities, benign))
		} else if !sample.Unseen {
			ofBenign = append(ofBenign, Malice(probabilities, benign))
		}
	}

	if p.MaliciousAbove = max(1-maxBenignPerFPROfPrograms*maxFPR, 0.5); wholeFiles {
		p.MaliciousAbove = max(1-maxBenignPerFPR*maxFPR, 0.5)
	}
	if slices.Sort(ofBenign); len(ofBenign) > 0 {
		p.MaliciousAbove = max(p.MaliciousAbove, ofBenign[len(ofBenign)-1-allowedErrors(len(ofBenign), maxFPR)])
	}
	p.BenignBelow = maxBenignThreshold
	if slices.Sort(ofMalware); len(ofMalware) > 0 {
		p.BenignBelow = min(p.BenignBelow, ofMalware[allowedErrors(len(ofMalware), maxMissRate)])
	}

	var evidence []namingFeatures
	var right []bool
	for t, sample := range predictions {
		if best := Best(calibrated[t]); best != benign && !sample.Unseen {
			evidence, right = append(evidence, namingFeaturesOf(calibrated[t], benign, sample.Margin)), append(right, best == sample.Class)
		}
	}
	p.Naming = fitNaming(evidence, right)

	for t, sample := range predictions {
		caught := Malice(calibrated[t], benign) > p.MaliciousAbove
		if benign < 0 {
			caught = p.Naming.Names(calibrated[t], benign, sample.Margin)
		}
		if caught && sample.Class != benign {
			p.Recall += 1 / float64(len(ofMalware))
		}
	}
	return p
}

// allowedErrors returns how many of n predictions may lie beyond a threshold. A new sample passes
// the k-th most extreme of n with probability k/(n+1), as in split conformal prediction.
func allowedErrors(n int, rate float64) int { return max(int(float64(n+1)*rate+1e-9)-1, 0) }

// Check reports whether p could have come from FitPolicy.
func (p Policy) Check() error {
	within := func(v, low, high float64) bool { return v >= low && v <= high }
	if !within(p.Calibration.Power, leastPower, mostPower) || !within(p.Calibration.Floor, leastFloor, mostFloor) ||
		!within(p.MaliciousAbove, 0.5, 1) || !within(p.BenignBelow, 0, 0.5) || !within(p.Naming.Above, 0.5, 1) {
		return errors.New("its thresholds are out of range")
	}
	return nil
}
