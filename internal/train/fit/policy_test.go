package fit

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/judge/trained"
	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

// simulate draws predictions whose true probabilities are known, and whose scores are those raised to exaggeration.
func simulate(random *rand.Rand, n int, exaggeration float64) []Prediction {
	predictions := make([]Prediction, n)
	for t := range predictions {
		truth := []float64{math.Exp(3 * random.NormFloat64()), math.Exp(3 * random.NormFloat64()), math.Exp(3 * random.NormFloat64())}
		trained.Calibration{Power: 1}.Apply(truth)
		for u := random.Float64(); predictions[t].Class < 2 && u > truth[predictions[t].Class]; predictions[t].Class++ {
			u -= truth[predictions[t].Class]
		}
		trained.Calibration{Power: exaggeration}.Apply(truth)
		predictions[t].Scores = truth
	}
	return predictions
}

func TestCalibrationUndoesExaggeration(t *testing.T) {
	for _, exaggeration := range []float64{0.5, 1, 4} {
		c := calibrate(simulate(rand.New(rand.NewPCG(1, 1)), 4000, exaggeration))
		if undone := c.Power * exaggeration; math.Abs(undone-1) > 0.15 {
			t.Errorf("exaggeration %v: %+v", exaggeration, c)
		}
	}
}

func TestThresholdsHoldOnFreshSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	const benign, maxFPR = 0, 0.05
	p := fitPolicy(simulate(random, 6000, 2), benign, maxFPR, true)
	var benigns, flagged, named, right float64
	for _, sample := range simulate(random, 30_000, 2) {
		p.Calibration.Apply(sample.Scores)
		if sample.Class == benign {
			benigns++
			if trained.Malice(sample.Scores, benign) > p.MaliciousAbove {
				flagged++
			}
		}
		if best := trained.Best(sample.Scores); best != benign && p.Naming.Names(sample.Scores, benign, 0) {
			if named++; best == sample.Class {
				right++
			}
		}
	}
	if rate := flagged / benigns; math.Abs(rate-maxFPR) > 0.015 || named < 5000 || right/named < familyPrecision-0.015 {
		t.Errorf("false positive rate %v, family precision %v", rate, right/named)
	}
}

func TestAnyPredictionsGiveASoundPolicyThatKeepsTheBestGuess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		predictions := simulate(random, rapid.IntRange(0, 30).Draw(t, "n"), rapid.Float64Range(0.1, 40).Draw(t, "exaggeration"))
		p := fitPolicy(predictions, rapid.IntRange(-1, 2).Draw(t, "benign"), rapid.Float64Range(1e-9, 0.999).Draw(t, "rate"), rapid.Bool().Draw(t, "whole"))
		if err := p.Check(); err != nil {
			t.Fatalf("%+v: %v", p, err)
		}
		for _, sample := range predictions {
			calibrated := slices.Clone(sample.Scores)
			if p.Calibration.Apply(calibrated); trained.Best(calibrated) != trained.Best(sample.Scores) {
				t.Fatalf("%v became %v", sample.Scores, calibrated)
			}
		}
	})
}

// graded returns n predictions for a class, of a family and a benign class, whose scores for the family run evenly from first to last.
func graded(class, n int, first, last float64) []Prediction {
	predictions := make([]Prediction, n)
	for i := range predictions {
		score := first + (last-first)*float64(i)/float64(n-1)
		predictions[i] = Prediction{Scores: []float64{score, 1 - score}, Class: class}
	}
	return predictions
}

func TestEachThreshold(t *testing.T) {
	const family, benign = 0, 1
	sureMalware, sureBenign := graded(family, 999, 0.9, 1), graded(benign, 999, 0, 0.1)
	beyond := func(p trained.Policy, predictions []Prediction, passes func(malice float64) bool) (count int) {
		for _, sample := range predictions {
			probabilities := slices.Clone(sample.Scores)
			if p.Calibration.Apply(probabilities); passes(probabilities[family]) {
				count++
			}
		}
		return count
	}

	if p := fitPolicy(slices.Concat(sureMalware, sureBenign), benign, 0.01, false); math.Abs(p.MaliciousAbove-0.83) > 1e-9 {
		t.Errorf("a model of programs has %+v", p)
	}
	for maxFPR, want := range map[float64]float64{0.01: 0.9, 0.001: 0.99, 0.2: 0.5} {
		if p := fitPolicy(slices.Concat(sureMalware, sureBenign), benign, maxFPR, true); math.Abs(p.MaliciousAbove-want) > 1e-9 || p.BenignBelow != 0.15 || p.Naming.Above != 0.78 {
			t.Errorf("flawless predictions at the rate %v give %+v", maxFPR, p)
		}
	}

	// A new sample passes the 10th of 999 with a probability of 1%, and the 20th with 2%.
	suspects, missed := graded(benign, 30, 0.97, 0.99), graded(family, 30, 0.01, 0.03)
	p := fitPolicy(slices.Concat(sureMalware, sureBenign[30:], suspects), benign, 0.01, true)
	if got := beyond(p, suspects, func(malice float64) bool { return malice > p.MaliciousAbove }); got != 9 {
		t.Errorf("%d of 999 benign samples would be malicious", got)
	}
	p = fitPolicy(slices.Concat(sureMalware[30:], missed, sureBenign), benign, 0.01, true)
	if got := beyond(p, missed, func(malice float64) bool { return malice < p.BenignBelow }); got != 19 {
		t.Errorf("%d of 999 samples of malware would be benign", got)
	}
}

func TestANameNeedsMoreWhereNamesAreOftenWrong(t *testing.T) {
	var evidence []trained.NamingInputs
	var right []bool
	for i := range 1000 { // odds of 4 to 1, which hold
		evidence, right = append(evidence, trained.NamingInputs{1, math.Log(4), 0}), append(right, i%5 > 0)
	}
	if n := fitNaming(evidence, right); n.Names([]float64{0.795, 0.205}, -1, 0) {
		t.Errorf("names that are right 80%% of the time are given: %+v", n)
	}
}

func TestSamplesFor(t *testing.T) {
	for rate, want := range map[float64]int{0.01: 99, 0.001: 999, 0.05: 19, 0.03: 33} {
		if got := eval.SamplesFor(rate); got != want {
			t.Errorf("the rate %v takes %d samples, not %d", rate, want, got)
		}
	}
}
