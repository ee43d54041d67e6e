package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/result"
)

// An Opinion is one model's view of a sample.
type Opinion struct {
	// Model is the model's hash.
	Model   string          `json:"model"`
	Verdict verdict.Verdict `json:"verdict"`
	// Score is its probability of malware for the sample as training would see it, whether or not that is evidence.
	// It is nil if the model has no benign class, or cannot read the sample's type.
	Score  *float64 `json:"score,omitempty"`
	Family string   `json:"family,omitempty"`
	// Abstains marks a sample outside the model's competence. Its Verdict, Unknown, then does not count.
	Abstains bool `json:"abstains,omitempty"`
}

// A voter is a model, and its way of describing samples.
type voter struct {
	*modelfile.Model
	describer *describe.Describer
	hasPeers  bool // other models decide where it abstains
}

// A vote is a voter's gravest decision on any form of a sample, or the first of equals.
type vote struct {
	verdict.Decision
	voter    *voter
	form     describe.Form // valid until the sample is released
	score    *float64
	warnings []string
}

var records = sync.Pool{New: func() any { return new(describe.Record) }}

func (v *voter) vote(ctx context.Context, sample *source.Sample, fileType result.FileType) (vote, error) {
	gravest := vote{voter: v}
	if v.Ember != nil && fileType != result.PE && sample.Size > 0 {
		gravest.Decision = verdict.Decision{Verdict: verdict.Unknown, Reason: verdict.Unlike, Abstains: true, Moot: true}
		return gravest, nil
	}
	record := records.Get().(*describe.Record)
	defer records.Put(record)
	forms, err := v.describer.Forms(ctx, sample)
	if err != nil {
		return gravest, err
	}
	for i, form := range forms {
		err := v.describer.DescribeForm(ctx, record, sample, form)
		if err != nil && !errors.Is(err, describe.ErrMisfit) {
			return gravest, err
		}
		d := v.Judge.Decide(record.Values, record)
		if d.Moot && d.Malice >= v.Judge.Rules.Policy.BenignBelow && (form.CopiesOnly || d.Abstains && v.hasPeers) {
			d = v.Judge.Exact().Decide(record.Values, record) // here a sample that the index missed could leave the file benign
		}
		if err != nil {
			d.Verdict, d.Family, d.Reason, d.Moot = verdict.Unknown, "", err.Error(), true
		}
		if types := v.Info.Types; d.Verdict == verdict.Benign && types != nil && fileType != "" && !slices.Contains(types, fileType) {
			d.Verdict, d.Reason, d.Abstains, d.Moot = verdict.Unknown, verdict.Unlike, true, true // as a document that is mostly a program would pass
		}
		if i == 0 && v.Judge.Benign >= 0 {
			gravest.score = new(d.Malice)
		}
		if form.CopiesOnly && (d.Verdict != verdict.Malicious || !v.Judge.IsCopyOfMalware(&record.Signature)) {
			continue
		}
		if gravest.Verdict == "" {
			gravest.warnings = record.Warnings
		}
		if verdict.Gravity(d.Verdict) > verdict.Gravity(gravest.Verdict) {
			d.Abstains = d.Abstains && gravest.Verdict == "" // a part that it does not know rules out benign
			gravest.Decision, gravest.form = d, form
		}
		if gravest.Verdict == verdict.Malicious {
			break
		}
	}
	return gravest, nil
}

// knows reports whether training may have had files of a type. Where that was not recorded, they are taken to be programs.
func (v *voter) knows(t result.FileType) bool {
	if v.Ember == nil && (t == result.Data || t == "") {
		return true // there is no type to name
	}
	return slices.Contains(v.Info.Types, t) || v.Info.Types == nil && t == result.PE
}

// outweighs reports whether v has the better claim to speak for all: it counts, is graver, names a family, or is likelier malware.
func (v *vote) outweighs(other *vote) bool {
	switch {
	case v.Abstains != other.Abstains:
		return other.Abstains
	case v.Verdict != other.Verdict:
		return verdict.Gravity(v.Verdict) > verdict.Gravity(other.Verdict)
	case (v.Family == "") != (other.Family == ""):
		return v.Family != ""
	case v.Moot != other.Moot:
		return other.Moot
	}
	return v.Malice > other.Malice
}

// tally gives r the gravest verdict of the models that do not abstain, and returns the vote that decided.
func (r *Result) tally(votes []vote) *vote {
	decider := &votes[0]
	for i := range votes {
		v := &votes[i]
		if v.outweighs(decider) {
			decider = v
		}
		r.Opinions = append(r.Opinions, Opinion{Model: v.voter.Info.Hash, Verdict: v.Verdict, Score: v.score, Family: v.Family, Abstains: v.Abstains})
		for _, warning := range v.warnings {
			if !slices.Contains(r.Warnings, warning) {
				r.Warnings = append(r.Warnings, warning)
			}
		}
	}
	r.Verdict, r.Family, r.Reason = decider.Verdict, decider.Family, decider.Reason
	if !decider.Moot {
		r.MalwareProbability = new(decider.Malice)
	}
	if decider.voter.Ember == nil {
		r.Candidates = candidates(decider.voter.Info.Classes, decider.Probabilities)
	}
	if decider.Reason == verdict.Unlike && !slices.ContainsFunc(votes, func(v vote) bool { return v.voter.knows(r.Type) }) {
		r.Reason = fmt.Sprintf("no model covers %s files", r.Type)
	}
	return decider
}
