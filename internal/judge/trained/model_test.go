package trained

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

// echo gives a sample's features as its scores.
type echo struct{}

func (echo) PredictTo(dst []float64, x []float32) {
	for i := range dst {
		dst[i] = float64(x[i])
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

// testModel knows the families A and B and a benign class. Each class's samples have one signature: its number's.
func testModel(sizes ...int) *Model {
	j := &Model{Benign: 2, Scorer: echo{}, Rules: Rules{
		Policy: Policy{Calibration: Calibration{Power: 1}, MaliciousAbove: 0.875, BenignBelow: 0.125, Naming: Naming{Weights: [3]float64{0, 1, 0}, Above: 0.78}},
		Radius: []float64{0.3, 0.3, 0.3},
	}}
	var signatures []likeness.Signature
	for class, label := range []string{"A", "B", "benign"} {
		j.Classes = append(j.Classes, result.Class{Label: label, Samples: sizes[class]})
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
	marginal := []float32{0.44, 0.44, 0.12}
	noBenign := func(m *Model) { m.Benign = -1 }
	strict := func(m *Model) { m.Rules.Novelty = new(likeness.NoveltyDetector) }
	anyMagic := func(m *Model) {
		m.Rules.Novelty = &likeness.NoveltyDetector{Magic: math.MaxInt32, Tone: math.MaxInt16, Shape: math.MaxInt16}
	}
	tinyIsUsual := func(m *Model) { m.Rules.TinyIsUsual = true }

	named := judge.Opinion{Verdict: result.Malicious, Reason: judge.HighScore, Family: "A"}
	unnamed := judge.Opinion{Verdict: result.Malicious, Reason: judge.HighScore}
	unsupported := judge.Opinion{Verdict: result.Suspicious, Reason: judge.HighScoreWithoutLookAlike}
	middling := judge.Opinion{Verdict: result.Unknown, Reason: judge.MiddlingScore}
	benign := judge.Opinion{Verdict: result.Benign, Reason: judge.LowScore}
	unfamiliar := judge.Abstain(judge.Unfamiliar)
	wrapped := judge.Opinion{Verdict: result.Unknown, Reason: judge.Wrapped, Caveat: result.Wrapped}
	with := func(o judge.Opinion, caveat result.Caveat) judge.Opinion {
		o.Caveat = caveat
		return o
	}

	for _, c := range []struct {
		name      string
		scores    []float32
		signature likeness.Signature
		caveat    result.Caveat
		program   bool
		setUp     func(*Model)
		want      judge.Opinion
	}{
		{name: "a family", scores: sureOfA, signature: a, want: named},
		{name: "benign", scores: sureOfBenign, want: benign},

		{name: "above the upper threshold", scores: []float32{0.88, 0, 0.12}, signature: a, want: named},
		{name: "at the upper threshold", scores: sureOfA, signature: a, setUp: func(m *Model) { m.Rules.Policy.MaliciousAbove = 1 }, want: middling},
		{name: "at the lower threshold", scores: sureOfBenign, setUp: func(m *Model) { m.Rules.Policy.BenignBelow = 0 }, want: middling},
		{name: "between the thresholds", scores: []float32{0.13, 0, 0.87}, want: middling},
		{name: "below the lower threshold", scores: []float32{0.12, 0, 0.88}, want: benign},
		{name: "the families add up", scores: []float32{0.45, 0.45, 0.1}, signature: a, want: unnamed},
		{name: "scores are calibrated", scores: []float32{0.8, 0, 0.2}, signature: a, setUp: func(m *Model) { m.Rules.Policy.Calibration.Power = 2 }, want: named},

		{name: "a program with a marginal score alone", scores: marginal, signature: outlier, program: true, want: unsupported},
		{name: "a program with a marginal score, like a benign one", scores: marginal, signature: randomSignature(2), program: true, want: unsupported},
		{name: "a program with a marginal score, like malware", scores: marginal, signature: changed(a, 100), program: true, want: unnamed},
		{name: "a program with a sure score alone", scores: []float32{0.47, 0.47, 0.06}, signature: outlier, program: true, want: unnamed},
		{name: "a program with a marginal score and a name", scores: []float32{0.88, 0, 0.12}, signature: changed(a, 200), program: true, setUp: func(m *Model) { m.Rules.Radius[0] = 1 }, want: named},
		{name: "another file with a marginal score alone", scores: marginal, signature: outlier, want: unnamed},

		{name: "novel malware", scores: sureOfA, signature: outlier, setUp: strict, want: unfamiliar},
		{name: "a novel benign file", scores: sureOfBenign, signature: outlier, setUp: strict, want: unfamiliar},
		{name: "a near-copy is not novel", scores: sureOfA, signature: changed(a, 10), setUp: strict, want: named},
		{name: "a novel program of a known format", scores: sureOfA, signature: outlier, program: true, setUp: anyMagic, want: unnamed},
		{name: "a novel file of a known format", scores: sureOfA, signature: outlier, setUp: anyMagic, want: unfamiliar},
		{name: "a novel benign program", scores: sureOfBenign, signature: outlier, program: true, setUp: anyMagic, want: unfamiliar},
		{name: "a program of another format", scores: sureOfA, signature: outlier, program: true, setUp: strict, want: unfamiliar},

		{name: "a wrapper", scores: sureOfA, signature: outlier, caveat: result.Wrapped, want: wrapped},
		{name: "a wrapper that is a copy of malware", scores: sureOfA, signature: changed(a, 10), caveat: result.Wrapped, want: with(named, result.Wrapped)},
		{name: "a wrapper that is a copy of a benign file", scores: sureOfA, signature: randomSignature(2), caveat: result.Wrapped, want: wrapped},
		{name: "a caveat is passed on", scores: sureOfBenign, caveat: result.Packed, want: with(benign, result.Packed)},
		{name: "tiny", scores: sureOfBenign, caveat: result.Tiny, want: with(benign, result.Tiny)},
		{name: "tiny, as is usual", scores: sureOfBenign, caveat: result.Tiny, setUp: tinyIsUsual, want: benign},
		{name: "truncated, where tiny is usual", scores: sureOfBenign, caveat: result.Truncated, setUp: tinyIsUsual, want: with(benign, result.Truncated)},
		{name: "four benign samples", scores: sureOfBenign, setUp: func(m *Model) { *m = *testModel(5, 5, 4) }, want: judge.Opinion{Verdict: result.Unknown, Reason: judge.FewBenignSamples}},

		{name: "malware of no family", scores: sureOfA, signature: a, setUp: func(m *Model) { m.Classes[0].Label = result.NoFamily }, want: unnamed},
		{name: "a family of four", scores: sureOfA, signature: a, setUp: func(m *Model) { *m = *testModel(4, 5, 5) }, want: unnamed},
		{name: "benign is no family's name", scores: []float32{0.2, 0.2, 0.6}, signature: randomSignature(2), setUp: func(m *Model) { m.Rules.Policy.MaliciousAbove = 0.3 }, want: unnamed},
		{name: "a name that is likely enough", scores: []float32{0.79, 0.21, 0}, signature: a, want: named},
		{name: "a name that is not", scores: []float32{0.77, 0.23, 0}, signature: a, want: unnamed},
		{name: "a name of one half", scores: []float32{0.5, 0.5, 0}, signature: a, setUp: func(m *Model) { m.Rules.Policy.Naming.Weights[0] = 9 }, want: unnamed},
		{name: "a name by its margin", scores: []float32{0.6, 0.4, 0}, signature: a, setUp: func(m *Model) { m.Rules.Policy.Naming.Weights[2] = 1 }, want: named},
		{name: "within the radius", scores: sureOfA, signature: changed(a, 74), want: named},
		{name: "beyond the radius", scores: sureOfA, signature: changed(a, 76), want: unnamed},
		{name: "nearer to another family", scores: sureOfA, signature: b, setUp: func(m *Model) { m.Rules.Radius[0] = 1 }, want: unnamed},

		{name: "no benign class, and a near-copy", scores: sureOfA, signature: changed(b, 10), setUp: noBenign, want: judge.Opinion{Verdict: result.Malicious, Reason: judge.NearCopy, Family: "B"}},
		{name: "no benign class, and a name", scores: sureOfA, signature: changed(a, 70), setUp: noBenign, want: judge.Opinion{Verdict: result.Suspicious, Reason: judge.ResemblesFamily, Family: "A"}},
		{name: "no benign class, and a wrapper", scores: sureOfA, signature: changed(a, 70), caveat: result.Wrapped, setUp: noBenign, want: with(unfamiliar, result.Wrapped)},
		{name: "no benign class, and a novel file", scores: sureOfA, signature: changed(a, 70), setUp: func(m *Model) { noBenign(m); m.Rules.Novelty = &likeness.NoveltyDetector{Magic: -1} }, want: unfamiliar},
		{name: "no benign class, and no name", scores: sureOfA, signature: outlier, setUp: noBenign, want: judge.Abstain(judge.ResemblesNoFamily)},
	} {
		m := testModel(5, 5, 5)
		if c.setUp != nil {
			c.setUp(m)
		}
		got := m.Assess(c.scores, &describe.Record{Signature: c.signature, Caveat: c.caveat, ShowsProgram: c.program})
		if got.Verdict != c.want.Verdict || got.Reason != c.want.Reason || got.Family != c.want.Family || got.Caveat != c.want.Caveat {
			t.Errorf("%s: got %+v", c.name, got.Opinion)
		}
	}
}

func TestAPolicyOutOfRangeIsRefused(t *testing.T) {
	sound := Policy{Calibration: Calibration{Power: 1, Floor: 0.01}, MaliciousAbove: 0.9, BenignBelow: 0.1, Naming: Naming{Above: 0.8}}
	if err := sound.Check(); err != nil {
		t.Fatal(err)
	}
	var p Policy
	for i, field := range []*float64{&p.Calibration.Power, &p.Calibration.Floor, &p.MaliciousAbove, &p.BenignBelow, &p.Naming.Above} {
		for _, value := range []float64{-1, 100, math.NaN()} {
			p = sound
			*field = value
			if p.Check() == nil {
				t.Errorf("field %d may be %v", i, value)
			}
		}
	}
}
