package verdict

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/likeness"
)

// echo gives a sample's features as its scores.
type echo struct{}

func (echo) PredictTo(dst []float64, x []float32) {
	for i := range dst {
		dst[i] = float64(x[i])
	}
}

func (e echo) PredictAllTo(dst []float64, rows [][]float32) {
	for i, x := range rows {
		e.PredictTo(dst[i*len(x):][:len(x)], x)
	}
}

func randomSignature(seed byte) (s likeness.Signature) {
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(s[:])
	return s
}

// changed returns s with its first n hashes changed, each of which adds 0.004 to the distance.
func changed(s likeness.Signature, n int) likeness.Signature {
	for i := range n {
		s[i]++
	}
	return s
}

// testJudge knows the families A and B and a benign class. Each class's samples have one signature: its number's.
func testJudge(sizes ...int) *Judge {
	j := &Judge{Benign: 2, Scorer: echo{}, Rules: Rules{
		Policy: Policy{Calibration: Calibration{Power: 1}, MaliciousAbove: 0.875, BenignBelow: 0.125, Naming: Naming{Weights: [3]float64{0, 1, 0}, Above: 0.78}},
		Radius: []float64{0.3, 0.3, 0.3},
	}}
	var signatures []likeness.Signature
	for class, label := range []string{"A", "B", "benign"} {
		j.Classes = append(j.Classes, corpus.Class{Label: label, Samples: sizes[class]})
		for range sizes[class] {
			signatures = append(signatures, randomSignature(byte(class)))
		}
	}
	j.Index = likeness.ExactIndex(signatures)
	return j
}

func TestEachRule(t *testing.T) {
	a, b, outlier := randomSignature(0), randomSignature(1), randomSignature(9)
	sureOfA, sureOfBenign := []float32{1, 0, 0}, []float32{0, 0, 1}
	noBenign := func(j *Judge) { j.Benign = -1 }
	anyMagic := func(j *Judge) {
		j.Rules.Novelty = &likeness.NoveltyDetector{Magic: math.MaxInt32, Tone: math.MaxInt16, Shape: math.MaxInt16}
	}
	for _, c := range []struct {
		name      string
		scores    []float32
		signature likeness.Signature
		caveat    describe.Caveat
		program   bool
		setUp     func(*Judge)
		verdict   Verdict
		family    string
		reason    string
	}{
		{name: "a family", scores: sureOfA, signature: a, verdict: Malicious, family: "A"},
		{name: "benign", scores: sureOfBenign, verdict: Benign},

		{name: "above the upper threshold", scores: []float32{0.88, 0, 0.12}, signature: a, verdict: Malicious, family: "A"},
		{name: "at the upper threshold", scores: sureOfA, signature: a, setUp: func(j *Judge) { j.Rules.Policy.MaliciousAbove = 1 }, verdict: Unknown, reason: "mixed: 100%"},
		{name: "at the lower threshold", scores: sureOfBenign, setUp: func(j *Judge) { j.Rules.Policy.BenignBelow = 0 }, verdict: Unknown, reason: "mixed: 0%"},
		{name: "between the thresholds", scores: []float32{0.13, 0, 0.87}, verdict: Unknown, reason: "mixed: 13%"},
		{name: "below the lower threshold", scores: []float32{0.12, 0, 0.88}, verdict: Benign},
		{name: "the families add up", scores: []float32{0.45, 0.45, 0.1}, signature: a, verdict: Malicious},
		{name: "scores are calibrated", scores: []float32{0.8, 0, 0.2}, signature: a, setUp: func(j *Judge) { j.Rules.Policy.Calibration.Power = 2 }, verdict: Malicious, family: "A"},

		{name: "novel malware", scores: sureOfA, signature: outlier, setUp: func(j *Judge) { j.Rules.Novelty = new(likeness.NoveltyDetector) }, verdict: Unknown, reason: "unlike anything"},
		{name: "a novel benign file", scores: sureOfBenign, signature: outlier, setUp: func(j *Judge) { j.Rules.Novelty = new(likeness.NoveltyDetector) }, verdict: Unknown, reason: "unlike anything"},
		{name: "a near-copy is not novel", scores: sureOfA, signature: changed(a, 10), setUp: func(j *Judge) { j.Rules.Novelty = new(likeness.NoveltyDetector) }, verdict: Malicious, family: "A"},

		{name: "a novel program of a known format", scores: sureOfA, signature: outlier, program: true, setUp: anyMagic, verdict: Malicious},
		{name: "a novel file of a known format", scores: sureOfA, signature: outlier, setUp: anyMagic, verdict: Unknown, reason: "unlike anything"},
		{name: "a novel benign program", scores: sureOfBenign, signature: outlier, program: true, setUp: anyMagic, verdict: Unknown, reason: "unlike anything"},
		{name: "a program of another format", scores: sureOfA, signature: outlier, program: true, setUp: func(j *Judge) { j.Rules.Novelty = new(likeness.NoveltyDetector) }, verdict: Unknown, reason: "unlike anything"},
		{name: "outside what the scorer covers", scores: sureOfA, signature: a, setUp: func(j *Judge) { j.Covers = func([]float32) bool { return false } }, verdict: Unknown, reason: "unlike anything"},

		{name: "a wrapper", scores: sureOfA, signature: outlier, caveat: describe.Wrapped, verdict: Unknown, reason: "no evidence"},
		{name: "a wrapper that is a copy of malware", scores: sureOfA, signature: changed(a, 10), caveat: describe.Wrapped, verdict: Malicious, family: "A"},
		{name: "a wrapper that looks benign", scores: sureOfBenign, signature: a, caveat: describe.Wrapped, verdict: Unknown, reason: "wrapped"},
		{name: "packed", scores: sureOfBenign, caveat: describe.Packed, verdict: Unknown, reason: "packed"},
		{name: "unexplained", scores: sureOfBenign, caveat: describe.Unexplained, verdict: Unknown, reason: "nothing explains"},
		{name: "malware of no family", scores: sureOfA, signature: a, setUp: func(j *Judge) { j.Classes[0].Label = NoFamily }, verdict: Malicious},
		{name: "no family and no benign class", scores: sureOfA, signature: a, setUp: func(j *Judge) { noBenign(j); j.Classes[0].Label = NoFamily }, verdict: Malicious},

		{name: "partly read", scores: sureOfBenign, caveat: describe.PartlyRead, verdict: Unknown, reason: "partly read"},
		{name: "truncated", scores: sureOfBenign, caveat: describe.Truncated, verdict: Unknown, reason: "truncated"},
		{name: "not opened", scores: sureOfBenign, caveat: describe.NotOpened, verdict: Unknown, reason: "not judged"},
		{name: "tiny", scores: sureOfBenign, caveat: describe.Tiny, verdict: Unknown, reason: "too small"},
		{name: "tiny, as is usual", scores: sureOfBenign, caveat: describe.Tiny, setUp: func(j *Judge) { j.Rules.TinyIsUsual = true }, verdict: Benign},
		{name: "truncated, where tiny is usual", scores: sureOfBenign, caveat: describe.Truncated, setUp: func(j *Judge) { j.Rules.TinyIsUsual = true }, verdict: Unknown, reason: "truncated"},
		{name: "a caveat hides no malware", scores: sureOfA, signature: a, caveat: describe.Truncated, verdict: Malicious, family: "A"},
		{name: "four benign samples", scores: sureOfBenign, setUp: func(j *Judge) { *j = *testJudge(5, 5, 4) }, verdict: Unknown, reason: "too few benign samples"},

		{name: "a family of four", scores: sureOfA, signature: a, setUp: func(j *Judge) { *j = *testJudge(4, 5, 5) }, verdict: Malicious},
		{name: "a name that is likely enough", scores: []float32{0.79, 0.21, 0}, signature: a, verdict: Malicious, family: "A"},
		{name: "a name that is not", scores: []float32{0.77, 0.23, 0}, signature: a, verdict: Malicious},
		{name: "a name of one half", scores: []float32{0.5, 0.5, 0}, signature: a, setUp: func(j *Judge) { j.Rules.Policy.Naming.Weights[0] = 9 }, verdict: Malicious},
		{name: "a name by its margin", scores: []float32{0.6, 0.4, 0}, signature: a, setUp: func(j *Judge) { j.Rules.Policy.Naming.Weights[2] = 1 }, verdict: Malicious, family: "A"},
		{name: "within the radius", scores: sureOfA, signature: changed(a, 74), verdict: Malicious, family: "A"},
		{name: "beyond the radius", scores: sureOfA, signature: changed(a, 76), verdict: Malicious},
		{name: "nearer to another family", scores: sureOfA, signature: b, setUp: func(j *Judge) { j.Rules.Radius[0] = 1 }, verdict: Malicious},

		{name: "no benign class, and a name", scores: sureOfA, signature: a, setUp: noBenign, verdict: Malicious, family: "A"},
		{name: "no benign class, and no name", scores: sureOfA, signature: outlier, setUp: noBenign, verdict: Unknown, reason: "not close enough"},
	} {
		j := testJudge(5, 5, 5)
		if c.setUp != nil {
			c.setUp(j)
		}
		d := j.Decide(c.scores, &describe.Record{Signature: c.signature, Caveat: c.caveat, ShowsProgram: c.program})
		if d.Verdict != c.verdict || d.Family != c.family || !strings.Contains(d.Reason, c.reason) || (d.Reason == "") != (c.reason == "") {
			t.Errorf("%s: got %+v", c.name, d)
		}
	}
}

func TestGravity(t *testing.T) {
	order := []Verdict{"", Benign, Unknown, Error, Malicious}
	for i, v := range order[1:] {
		if Gravity(v) <= Gravity(order[i]) {
			t.Errorf("%q is no graver than %q", v, order[i])
		}
	}
}
