package fit

import (
	"slices"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/judge/trained"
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

// fitPolicy sets the thresholds so that at most maxFPR of new benign samples, if they are like the predictions', are called malicious.
func fitPolicy(predictions []Prediction, benign int, maxFPR float64, wholeFiles bool) trained.Policy {
	seen := slice.Filter(predictions, func(p Prediction) bool { return !p.Unseen })
	p := trained.Policy{Calibration: calibrate(seen)}
	calibrated := slice.Map(predictions, func(sample Prediction) Prediction {
		sample.Scores = slices.Clone(sample.Scores)
		p.Calibration.Apply(sample.Scores)
		return sample
	})

	var ofBenign, ofMalware []float64
	var namingInputs []trained.NamingInputs
	var namesRight []bool
	for _, sample := range calibrated {
		score := trained.Malice(sample.Scores, benign)
		if sample.Class != benign { // an unseen family counts, as scans will meet those too
			ofMalware = append(ofMalware, score)
		} else if !sample.Unseen {
			ofBenign = append(ofBenign, score)
		}
		best := trained.Best(sample.Scores)
		if best != benign && !sample.Unseen {
			namingInputs = append(namingInputs, trained.NamingInputsOf(sample.Scores, benign, sample.Margin))
			namesRight = append(namesRight, best == sample.Class)
		}
	}
	p.MaliciousAbove = upperThreshold(ofBenign, maxFPR, wholeFiles)
	p.BenignBelow = lowerThreshold(ofMalware)
	p.Naming = fitNaming(namingInputs, namesRight)

	for _, sample := range calibrated {
		caught := trained.Malice(sample.Scores, benign) > p.MaliciousAbove
		if benign < 0 {
			caught = p.Naming.Names(sample.Scores, benign, sample.Margin)
		}
		if caught && sample.Class != benign {
			p.Recall += 1 / float64(len(ofMalware))
		}
	}
	return p
}

// upperThreshold returns the score that a share maxFPR of new benign files would pass, or a floor if that is higher.
func upperThreshold(ofBenign []float64, maxFPR float64, wholeFiles bool) float64 {
	floor := 1 - maxBenignPerFPROfPrograms*maxFPR
	if wholeFiles {
		floor = 1 - maxBenignPerFPR*maxFPR
	}
	floor = max(floor, 0.5)
	if len(ofBenign) == 0 {
		return floor
	}
	slices.Sort(ofBenign)
	return max(floor, ofBenign[len(ofBenign)-1-allowedErrors(len(ofBenign), maxFPR)])
}

// lowerThreshold returns the score that a share maxMissRate of new malware would fall under, or a cap if that is lower.
func lowerThreshold(ofMalware []float64) float64 {
	if len(ofMalware) == 0 {
		return maxBenignThreshold
	}
	slices.Sort(ofMalware)
	return min(maxBenignThreshold, ofMalware[allowedErrors(len(ofMalware), maxMissRate)])
}

// allowedErrors returns how many of n predictions may lie beyond a threshold. A new sample passes
// the k-th most extreme of n with probability k/(n+1), as in split conformal prediction.
func allowedErrors(n int, rate float64) int { return max(int(float64(n+1)*rate+1e-9)-1, 0) }
