package page

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/result"
)

const maxMembersShown = 100

// Explain writes the page for one sample.
func Explain(w io.Writer, e *result.Explanation) error {
	p := explainPage{Explanation: e}
	if e.Survey != nil {
		p.Map = newFileMap(e)
	}
	for _, outer := range e.Result.Members {
		p.Members = slices.AppendSeq(p.Members, outer.All())
	}
	slices.SortStableFunc(p.Members, func(a, b result.Result) int {
		return cmp.Compare(b.Verdict.Gravity(), a.Verdict.Gravity())
	})
	p.MoreMembers = max(len(p.Members)-maxMembersShown, 0)
	p.Members = p.Members[:len(p.Members)-p.MoreMembers]
	return write(w, "explain.html", p)
}

type explainPage struct {
	*result.Explanation
	Map         *fileMap
	Members     []result.Result
	MoreMembers int
}

// Inner returns a member's path within the file.
func (p explainPage) Inner(path string) string {
	return text(strings.TrimPrefix(path, p.Result.Path+"!/"))
}

// Meaning says what the verdict means.
func (p explainPage) Meaning() string {
	r := p.Result
	switch {
	case r.Allowed, r.Denied:
		return "It is known already, so no model was asked."
	case r.Verdict == result.Error:
		return "It could not be scanned in full, so do not take it for benign."
	case r.Verdict == result.Unknown:
		return "malgrain cannot say whether this is malware. Unknown does not mean safe."
	case r.Verdict == result.Suspicious:
		return "A person should look at it, for the reason below."
	case r.DecidedBy != "":
		return "It takes the gravest verdict of the files in it."
	case p.Model.Hash == "":
		return "All of it was read. malgrain looks for neither exploits nor phishing."
	case r.Verdict == result.Benign:
		return "The model finds it far more like the benign files that it was trained on than like the malware."
	case p.Model.Pretrained && r.Family == "":
		return "It looks like the malware that EMBER2024 was trained on. That model names no family."
	case r.Family == "":
		return "It looks like the malware that the model was trained on, but no family is sure enough to name."
	}
	return fmt.Sprintf("It looks like the samples of %s that a model was trained on.", text(r.Family))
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

// A gauge places a score and its thresholds from 0 to 1, by their log odds, so that 0.99 and 0.999 lie apart.
type gauge struct {
	Score                             float64
	At, Benign, Suspicious, Malicious float64
}

// Gauge is nil where the score is no evidence.
func (p explainPage) Gauge() *gauge {
	if p.Result.MalwareProbability == nil || p.Thresholds == nil {
		return nil
	}
	score := *p.Result.MalwareProbability
	t := p.Thresholds
	return &gauge{
		Score:      score,
		At:         placeOnGauge(score),
		Benign:     placeOnGauge(t.BenignBelow),
		Suspicious: placeOnGauge(cmp.Or(t.SuspiciousAbove, t.MaliciousAbove)),
		Malicious:  placeOnGauge(t.MaliciousAbove),
	}
}

func placeOnGauge(score float64) float64 {
	const oddsAtEnds = 99_999
	logOdds := math.Log(score / (1 - score))
	return min(max(0.5+logOdds/(2*math.Log(oddsAtEnds)), 0), 1)
}

// Views lists the models' opinions if there are several. It leaves out EMBER2024's models for other types of file.
func (p explainPage) Views() []result.Opinion {
	var views []result.Opinion
	for i, opinion := range p.Result.Opinions {
		if !opinion.Abstains || !p.Models[i].Pretrained {
			views = append(views, opinion)
		}
	}
	if len(views) < 2 || p.Result.DecidedBy != "" {
		return nil
	}
	return views
}

// NamesFamilies reports whether the candidates are families for a file that was flagged.
func (p explainPage) NamesFamilies() bool {
	hasSeveralFamilies := len(p.Model.Families()) > 1
	return p.Result.Verdict.IsFlagged() && len(p.Result.Candidates) > 0 && hasSeveralFamilies
}

// Opposed reports whether a look-alike seems to speak against the verdict.
func (p explainPage) Opposed() bool {
	return slices.ContainsFunc(p.Nearest, func(n result.LookAlike) bool { return n.Opposes })
}

// ModelName names the model with that hash.
func (p explainPage) ModelName(hash string) string {
	at := slices.IndexFunc(p.Models, func(m result.ModelInfo) bool { return m.Hash == hash })
	if at >= 0 && p.Models[at].Pretrained {
		return "EMBER2024 for " + string(p.Models[at].Types[0])
	}
	return fmt.Sprintf("Model %.12s", hash)
}

// Training sums up what a model learnt from.
func (explainPage) Training(model result.ModelInfo) string {
	samples := 0
	for _, class := range model.Classes {
		samples += class.Samples
	}
	return report.Count(samples, "sample") + " in " + report.Classes(len(model.Classes))
}

// Share returns a weight's size against that of the weightiest.
func (explainPage) Share(weight, weightiest float64) float64 { return math.Abs(weight / weightiest) }
