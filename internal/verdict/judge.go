// Package verdict turns class scores into a verdict. It learns, from out-of-fold predictions,
// how far the scores can be trusted, and applies the rules of docs/verdicts.md.
package verdict

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/dataset"
	"github.com/malgrain/malgrain/likeness"
)

// A Verdict is what a scan concludes about a sample.
type Verdict string

// The verdicts, from the mildest to the gravest.
const (
	Benign    Verdict = "benign"
	Unknown   Verdict = "unknown"
	Error     Verdict = "error"
	Malicious Verdict = "malicious"
)

// Gravity rises from Benign to Malicious. No verdict at all is milder than any.
func Gravity(v Verdict) int { return slices.Index([]Verdict{Benign, Unknown, Error, Malicious}, v) }

// MinClassSize is the fewest training samples with which a family is ever named, or a file called benign.
const MinClassSize = 5

// NoFamily is the class of malware whose family is not known. It trains detection, and is never given out as a name.
const NoFamily = dataset.NoFamily

// SuspectNote ends the note on a Judge's Suspect.
const SuspectNote = "check its label, or leave it out and clear it by its hash"

// Unlike is the reason why a Judge abstains.
const Unlike = "unlike anything in training"

// A Scorer sets dst to a score for each class, summing to 1. It is safe for concurrent use.
type Scorer interface {
	PredictTo(dst []float64, x []float32)
}

// A Judge gives verdicts. Scanning and evaluation use the same one.
type Judge struct {
	Classes []corpus.Class
	Benign  int // an index into Classes, or -1
	Scorer  Scorer
	Rules   Rules
	Index   *likeness.Index // of the training samples, class by class; nil for a pretrained Scorer
	// Suspect names the benign training sample that looks like malware and so set the upper threshold, if one did. It is not stored.
	Suspect string
	// Covers, unless nil, reports whether the Scorer can judge a sample with these features at all.
	Covers func(x []float32) bool
}

// Rules is what a Judge needs besides scores. Model files hold it as JSON, so the keys are fixed.
type Rules struct {
	Policy Policy `json:"policy"`
	// Novelty, unless nil, turns away out-of-distribution files.
	Novelty *likeness.NoveltyDetector `json:"territory"`
	// Radius is, for each class, how far a member may lie from the nearest other one.
	Radius []float64 `json:"reach"`
	// TinyIsUsual is set if the benign samples are often tiny themselves, as scripts are.
	TinyIsUsual bool `json:"tiny_is_usual"`
}

// A Decision is a Judge's conclusion about one sample.
type Decision struct {
	Verdict        Verdict
	Family, Reason string
	// Abstains marks a sample outside the Judge's competence, and Moot also one whose probabilities are no evidence.
	Abstains, Moot bool
	// Probabilities holds each class's, and Malice is their sum over the families.
	Probabilities []float64
	Malice        float64
}

// Decide judges a sample by its features x, and by the signature and caveat in its record.
func (j *Judge) Decide(x []float32, r *describe.Record) Decision {
	d := Decision{Verdict: Unknown, Probabilities: make([]float64, len(j.Classes))}
	j.Scorer.PredictTo(d.Probabilities, x)
	p := j.Rules.Policy
	p.Calibration.Apply(d.Probabilities)
	d.Malice = Malice(d.Probabilities, j.Benign)

	switch {
	case r.Caveat == describe.Wrapped && !j.findsMalwareCopy(&r.Signature):
		d.Reason, d.Moot = "wrapped by "+cmp.Or(r.Wrapper, "a packer or an installer")+", whose looks are no evidence", true
	case j.Covers != nil && !j.Covers(x), j.isNovel(r, j.Benign >= 0 && d.Malice > p.MaliciousAbove):
		d.Reason, d.Abstains, d.Moot = Unlike, true, true
	case j.Benign < 0: // only the likeness to a family can show malice
		if d.Family, d.Reason = j.name(d.Probabilities, &r.Signature); d.Family != "" {
			d.Verdict = Malicious
		}
		d.Moot = true
	case d.Malice > p.MaliciousAbove:
		if d.Verdict = Malicious; j.Classes[Best(d.Probabilities)].Label != NoFamily {
			d.Family, _ = j.name(d.Probabilities, &r.Signature)
		}
	case d.Malice >= p.BenignBelow:
		d.Reason = fmt.Sprintf("the evidence is mixed: %s%% malware", percent(d.Malice))
	case r.Caveat != "" && (r.Caveat != describe.Tiny || !j.Rules.TinyIsUsual):
		d.Reason = describe.Doubt(r.Caveat)
	case j.Classes[j.Benign].Samples < MinClassSize && j.Covers == nil:
		d.Reason = "it looks benign, but the model has too few benign samples to be sure"
	default:
		d.Verdict = Benign
	}
	if d.Family == NoFamily {
		d.Family = ""
	}
	return d
}

// percent never rounds up past a threshold near 1.
func percent(p float64) string {
	if p >= 0.985 && p < 1 {
		return fmt.Sprintf("%.1f", math.Floor(1000*p)/10)
	}
	return fmt.Sprintf("%.0f", 100*p)
}

// isNovel reports a sample unlike those in training. A program that looks malicious gets some slack, since malware is
// the more varied, and its DOS header is not compared, since an author can change that at no cost.
func (j *Judge) isNovel(r *describe.Record, looksMalicious bool) bool {
	if j.Rules.Novelty == nil {
		return false
	}
	novelty := *j.Rules.Novelty
	if looksMalicious && r.ShowsProgram {
		const slack = 4 // a quarter more; a wider one lets a small model guess about programs that it knows nothing of
		novelty.Opening, novelty.Tone, novelty.Shape = math.MaxInt32, novelty.Tone+novelty.Tone/slack, novelty.Shape+novelty.Shape/slack
	}
	return !j.Index.IsInlier(novelty, &r.Signature)
}

// IsCopyOfMalware reports whether the nearest training sample is a near-copy, and malware.
// A no may leave a file benign, so it takes an exact search.
func (j *Judge) IsCopyOfMalware(signature *likeness.Signature) bool {
	return j.findsMalwareCopy(signature) || j.Exact().findsMalwareCopy(signature)
}

// Exact returns the same Judge with searches that miss nothing, and whose time grows with the training set.
func (j *Judge) Exact() *Judge {
	exact := *j
	if j.Index != nil {
		exact.Index = likeness.ExactIndex(j.Index.Signatures())
	}
	return &exact
}

func (j *Judge) findsMalwareCopy(signature *likeness.Signature) bool {
	if j.Index == nil {
		return false
	}
	nearest := j.Index.Nearest(signature, 1)
	if len(nearest) == 0 || nearest[0].Distance > likeness.CopyDistance {
		return false
	} else if j.Benign < 0 {
		return true
	}
	start, end := j.span(j.Benign)
	return nearest[0].Index < start || nearest[0].Index >= end
}

// name returns the likeliest family if it is sure enough to name, or else the reason why not.
func (j *Judge) name(probabilities []float64, signature *likeness.Signature) (family, reason string) {
	best := Best(probabilities)
	label := j.Classes[best].Label
	switch own, other := j.distances(signature, best); {
	case best == j.Benign || !j.Rules.Policy.Naming.Names(probabilities, j.Benign, other-own):
		return "", "no family is likely enough"
	case j.Classes[best].Samples < MinClassSize:
		return "", fmt.Sprintf("%s has too few training samples to be named", label)
	case own > j.Rules.Radius[best] || own >= other:
		return "", fmt.Sprintf("not close enough to any sample of %s", label)
	}
	return label, ""
}

// distances returns how far a signature lies from the nearest training sample of class, and of any other class.
func (j *Judge) distances(signature *likeness.Signature, class int) (own, other float64) {
	start, end := j.span(class)
	return j.Index.Distances(signature, start, end)
}

// span returns where a class's signatures are.
func (j *Judge) span(class int) (start, end int) {
	for _, c := range j.Classes[:class] {
		start += c.Samples
	}
	return start, start + j.Classes[class].Samples
}
