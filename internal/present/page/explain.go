package page

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/result"
)

const maxMembersShown = 100

// Explain writes the page for one sample.
func Explain(w io.Writer, e *malgrain.Explanation) error {
	p := explainPage{Explanation: e}
	if e.Survey != nil {
		p.Map = newFileMap(e)
	}
	for member := range e.Result.All() {
		member.Path = strings.TrimPrefix(member.Path, e.Result.Path+"!/")
		p.Members = append(p.Members, member)
	}
	p.Members = p.Members[:len(p.Members)-1] // the last is the sample itself
	slices.SortStableFunc(p.Members, func(a, b malgrain.Result) int {
		return cmp.Compare(b.Verdict.Gravity(), a.Verdict.Gravity())
	})
	p.MoreMembers = max(len(p.Members)-maxMembersShown, 0)
	p.Members = p.Members[:len(p.Members)-p.MoreMembers]
	return write(w, "explain.html", p)
}

type explainPage struct {
	*malgrain.Explanation
	Map         *fileMap
	Members     []malgrain.Result
	MoreMembers int
}

// Meaning says what the verdict means.
func (p explainPage) Meaning() string {
	r := p.Result
	switch {
	case r.Allowed:
		return "Its SHA-256 sum is on the allow list, so no model was asked."
	case r.Denied:
		return "Its SHA-256 sum is on the deny list, so no model was asked."
	case r.Verdict == malgrain.Error:
		return "It could not be scanned in full, so do not take it for benign."
	case r.DecidedBy != "":
		return fmt.Sprintf("It takes the gravest verdict of the files in it, that of %s.", text(strings.TrimPrefix(r.DecidedBy, r.Path+"!/")))
	case r.Verdict == malgrain.Unknown:
		return "malgrain cannot say whether this is malware. Unknown does not mean safe."
	case r.Verdict == malgrain.Suspicious:
		return "A person should look at it, for the reason below."
	case p.Model.Hash == "":
		return "All of it was read, and it holds no code."
	case r.Verdict == malgrain.Benign:
		return "The model finds it far more like the benign files that it was trained on than like the malware."
	case p.Model.Pretrained:
		return "It looks like the malware that EMBER2024 was trained on. That model names no family."
	case r.Family == "":
		return "It looks like the malware that the model was trained on, but no family is sure enough to name."
	}
	return fmt.Sprintf("It looks like the samples of %s that the model was trained on.", text(r.Family))
}

// A warning is split at its colon, so that its first word can stand out.
type warning struct{ Title, Detail string }

func (p explainPage) Warnings() (warnings []warning) {
	for _, w := range p.Result.Warnings {
		title, detail, _ := strings.Cut(w, ": ")
		warnings = append(warnings, warning{title, detail})
	}
	return warnings
}

// A gauge places the probability of malware and its thresholds from 0 to 1, by their log odds, so that 99% and 99.9% lie apart.
type gauge struct{ Probability, At, Benign, Malicious float64 }

// Gauge is nil where the probability is no evidence.
func (p explainPage) Gauge() *gauge {
	probability := p.Result.MalwareProbability
	if probability == nil || p.Thresholds == nil {
		return nil
	}
	place := func(p float64) float64 { return min(max(0.5+math.Log(p/(1-p))/(2*math.Log(9999)), 0), 1) }
	return &gauge{*probability, place(*probability), place(p.Thresholds.BenignBelow), place(p.Thresholds.MaliciousAbove)}
}

// NamesFamilies reports whether the candidates are families for a file that is known to be malware.
func (p explainPage) NamesFamilies() bool {
	return p.Result.Verdict == malgrain.Malicious && len(p.Result.Candidates) > 0 && (len(p.Model.Classes) > 2 || p.Model.Benign == "")
}

// Opposed reports whether a look-alike seems to speak against the verdict.
func (p explainPage) Opposed() bool {
	return slices.ContainsFunc(p.Nearest, func(n result.LookAlike) bool { return n.Opposes })
}

// ModelName names the model with that hash.
func (p explainPage) ModelName(hash string) string {
	at := slices.IndexFunc(p.Models, func(m malgrain.ModelInfo) bool { return m.Hash == hash })
	if at >= 0 && p.Models[at].Pretrained {
		return "EMBER2024"
	}
	return fmt.Sprintf("Model %.12s", hash)
}

// Training sums up what a model learnt from.
func (explainPage) Training(model malgrain.ModelInfo) string {
	samples := 0
	for _, class := range model.Classes {
		samples += class.Samples
	}
	return fmt.Sprintf("%s in %d classes", report.Count(samples, "sample"), len(model.Classes))
}

// Share returns a weight's size against that of the weightiest.
func (explainPage) Share(weight, weightiest float64) float64 { return math.Abs(weight / weightiest) }

// Value writes a feature's value, which a group of features lacks.
func (explainPage) Value(v *float32) string {
	if v == nil {
		return ""
	} else if *v >= 1000 {
		return number(int64(*v))
	}
	return fmt.Sprintf("%.3g", *v)
}
