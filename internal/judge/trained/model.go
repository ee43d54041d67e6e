// Package trained is the judge that a model from malgrain train gives. Package fit makes such models.
package trained

import (
	"cmp"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

const (
	// candidatesKept is how many of the best classes an opinion lists.
	candidatesKept = 3
	// marginalShare is the part of the way from the upper threshold to 1 in which a score is marginal.
	// Harmless programs of kinds that training lacked reach into it. At the default threshold of 0.83, it ends at 0.9.
	marginalShare = 0.412
)

// A Scorer sets dst to a score for each class, summing to 1. It is safe for concurrent use.
type Scorer interface {
	PredictTo(dst []float64, x []float32)
}

// A Model is a classifier, and all that was learnt about how far to trust it. It never changes.
type Model struct {
	// ModelInfo is as a model's file stores it. Info adds the thresholds.
	result.ModelInfo
	Descriptors describe.Features
	// Benign is the place of the benign class in Classes, or -1.
	Benign int
	Scorer Scorer
	Rules  Rules
	// Index holds the training samples' signatures, class by class.
	Index *likeness.Index
	// LookAlike names a sample of Index. Only Explain needs it.
	LookAlike func(likeness.Neighbour) (result.LookAlike, error)
}

// Info implements [judge.Model].
func (m *Model) Info() result.ModelInfo {
	info := m.Clone()
	info.Thresholds = m.thresholds()
	info.Recall = m.Rules.Policy.Recall
	return info
}

func (m *Model) thresholds() result.Thresholds {
	p := m.Rules.Policy
	return result.Thresholds{MaliciousAbove: p.MaliciousAbove, BenignBelow: p.BenignBelow, FamilyAbove: p.Naming.Above}
}

func (m *Model) hasBenignClass() bool { return m.Benign >= 0 }

// An Assessment is a model's opinion on one record, with each class's probability.
type Assessment struct {
	judge.Opinion
	Probabilities []float64
}

// Assess judges a sample by its features x, and by the signature and the caveat in its record.
func (m *Model) Assess(x []float32, r *describe.Record) Assessment {
	a := Assessment{Probabilities: make([]float64, len(m.Classes))}
	m.Scorer.PredictTo(a.Probabilities, x)
	m.Rules.Policy.Calibration.Apply(a.Probabilities)
	if m.hasBenignClass() {
		a.Opinion = m.detect(a.Probabilities, r)
		a.PlainScore = new(Malice(a.Probabilities, m.Benign))
	} else {
		a.Opinion = m.name(a.Probabilities, r)
	}
	a.Thresholds = m.thresholds()
	a.Candidates = m.candidates(a.Probabilities)
	a.Warnings = r.Warnings
	if r.Caveat != result.Tiny || !m.Rules.TinyIsUsual {
		a.Caveat = r.Caveat
	}
	return a
}

// detect gives the opinion of a model that has a benign class.
func (m *Model) detect(probabilities []float64, r *describe.Record) judge.Opinion {
	policy := m.Rules.Policy
	score := Malice(probabilities, m.Benign)
	if r.Caveat == result.Wrapped && !m.isCopyOfMalware(m.Index, r) {
		wrapper := cmp.Or(r.Wrapper, "a packer or an installer") // a table does not keep the name
		return judge.Opinion{Verdict: result.Unknown, Reason: judge.Wrapped, Detail: wrapper}
	}
	if m.isUnfamiliar(r, score) {
		return judge.Abstain(judge.Unfamiliar)
	}
	opinion := judge.Opinion{Score: &score}
	switch {
	case score > policy.MaliciousAbove:
		opinion.Verdict = result.Malicious
		opinion.Reason = judge.HighScore
		opinion.Family = m.likeliestFamily(probabilities, &r.Signature)
		if opinion.Family == "" && m.lacksSupport(r, score) {
			opinion.Verdict = result.Suspicious
			opinion.Reason = judge.HighScoreWithoutLookAlike
		}
	case score >= policy.BenignBelow:
		opinion.Verdict = result.Unknown
		opinion.Reason = judge.MiddlingScore
	case m.Classes[m.Benign].Samples < result.MinClassSize:
		opinion.Verdict = result.Unknown
		opinion.Reason = judge.FewBenignSamples
	default:
		opinion.Verdict = result.Benign
		opinion.Reason = judge.LowScore
	}
	return opinion
}

// lacksSupport reports a program whose score is marginal, and that looks like none of the training malware.
func (m *Model) lacksSupport(r *describe.Record, score float64) bool {
	threshold := m.Rules.Policy.MaliciousAbove
	isMarginal := score < threshold+marginalShare*(1-threshold)
	if !r.ShowsProgram || !isMarginal {
		return false
	}
	_, toMalware := m.Distances(&r.Signature, m.Benign)
	return toMalware > farthestLookAlike
}

// name gives the opinion of a model of families only. It has never seen a harmless file, so its scores show no malice.
func (m *Model) name(probabilities []float64, r *describe.Record) judge.Opinion {
	if class, isCopy := m.copiedFamily(m.Index, &r.Signature); isCopy {
		return judge.Opinion{Verdict: result.Malicious, Reason: judge.NearCopy, Family: m.familyName(class)}
	}
	if r.Caveat == result.Wrapped || !m.isInlier(m.Index, r, false) {
		return judge.Abstain(judge.Unfamiliar)
	}
	family := m.likeliestFamily(probabilities, &r.Signature)
	if family == "" {
		return judge.Abstain(judge.ResemblesNoFamily)
	}
	return judge.Opinion{Verdict: result.Suspicious, Reason: judge.ResemblesFamily, Family: family}
}

// isUnfamiliar reports a sample unlike those in training.
func (m *Model) isUnfamiliar(r *describe.Record, score float64) bool {
	looksMalicious := score > m.Rules.Policy.MaliciousAbove
	if m.isInlier(m.Index, r, looksMalicious) {
		return false
	}
	// The index can miss a neighbour. Abstaining on a file that does not look benign would let another judge clear it.
	looksBenign := score < m.Rules.Policy.BenignBelow
	return looksBenign || !m.isInlier(m.exactIndex(), r, looksMalicious)
}

// isInlier gives some slack to a program that looks malicious, since malware is the more varied.
// Its DOS header is not compared, since an author can change that at no cost.
func (m *Model) isInlier(index *likeness.Index, r *describe.Record, looksMalicious bool) bool {
	if m.Rules.Novelty == nil {
		return true
	}
	novelty := *m.Rules.Novelty
	if looksMalicious && r.ShowsProgram {
		const slack = 4 // a quarter more; a wider one lets a small model guess about programs that it knows nothing of
		novelty.Opening = math.MaxInt32
		novelty.Tone += novelty.Tone / slack
		novelty.Shape += novelty.Shape / slack
	}
	return index.IsInlier(novelty, &r.Signature)
}

func (m *Model) isCopyOfMalware(index *likeness.Index, r *describe.Record) bool {
	_, isCopy := m.copiedFamily(index, &r.Signature)
	return isCopy
}

// exactIndex returns one whose searches miss nothing, and whose time grows with the training set.
func (m *Model) exactIndex() *likeness.Index { return likeness.ExactIndex(m.Index.Signatures()) }

// candidates returns the best classes, best first. Of equals, the earlier class comes first.
func (m *Model) candidates(probabilities []float64) []result.Candidate {
	all := make([]result.Candidate, len(probabilities))
	for class, p := range probabilities {
		all[class] = result.Candidate{Label: m.Classes[class].Label, Probability: p}
	}
	slices.SortStableFunc(all, func(a, b result.Candidate) int { return cmp.Compare(b.Probability, a.Probability) })
	return slices.Clone(all[:min(len(all), candidatesKept)])
}
