package scan

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/result"
)

// A Cause is the kind of reason for the verdict Error.
type Cause string

// The causes.
const (
	Encrypted   Cause = "encrypted"
	Damaged     Cause = "damaged"
	OverLimit   Cause = "over limit"
	Unsupported Cause = "unsupported"
	Unreadable  Cause = "unreadable"
)

func causeOf(err error) Cause {
	switch {
	case errors.Is(err, unwrap.ErrPassword):
		return Encrypted
	case errors.Is(err, unwrap.ErrDamaged):
		return Damaged
	case errors.Is(err, unwrap.ErrLimit), errors.Is(err, unwrap.ErrTooLarge):
		return OverLimit
	case errors.Is(err, unwrap.ErrUnsupported):
		return Unsupported
	}
	return Unreadable
}

// A Candidate is a class that a sample may belong to.
type Candidate struct {
	Label       string  `json:"label"`
	Probability float64 `json:"probability"`
}

// candidates returns the best three classes, best first.
func candidates(classes []corpus.Class, probabilities []float64) []Candidate {
	const kept = 3
	best := make([]Candidate, 0, kept+1)
	for class, p := range probabilities {
		at, _ := slices.BinarySearchFunc(best, p, func(c Candidate, p float64) int {
			return cmp.Or(cmp.Compare(p, c.Probability), -1) // of equals, the earlier class stays ahead
		})
		best = slices.Insert(best, at, Candidate{classes[class].Label, p})
		best = best[:min(len(best), kept)]
	}
	return best
}

// A Result is the outcome of scanning one sample.
type Result struct {
	// Path is the sample's name; an archive member's is outer.zip!/inner.exe.
	Path string `json:"path"`
	// SHA256 and Size are those of the whole sample. SHA256 is empty if it could not be read.
	SHA256 string         `json:"sha256"`
	Size   int64          `json:"size"`
	Input  describe.Input `json:"input"`
	// Type is that of a raw file.
	Type    result.FileType `json:"type,omitempty"`
	Verdict verdict.Verdict `json:"verdict"`
	// Family is set only where the model is sure enough to name one.
	Family string `json:"family,omitempty"`
	// MalwareProbability is that behind the verdict. It is nil where no model's is evidence.
	MalwareProbability *float64 `json:"malware_probability,omitempty"`
	// Candidates holds the best three classes, best first.
	Candidates []Candidate `json:"candidates,omitempty"`
	// Reason says why the verdict is Unknown or Error, or that the sample is on the deny list.
	Reason string `json:"reason,omitempty"`
	// Cause is set with the verdict Error. Format is then that of the archive at fault, if one is.
	Cause    Cause    `json:"cause,omitempty"`
	Format   string   `json:"-"`
	Warnings []string `json:"warnings,omitempty"`
	// Allowed is set if the sample is Benign because ScanOptions.Allow lists it.
	Allowed bool `json:"allowed,omitempty"`
	// Denied is set if the sample is Malicious because ScanOptions.Deny lists it.
	Denied bool `json:"denied,omitempty"`
	// Model is the model's hash, or those of several joined by "+".
	Model string `json:"model"`
	// Opinions holds each model's view of the sample's own bytes or, for a mere container, of its gravest member.
	Opinions []Opinion `json:"opinions,omitempty"`
	// Members holds the results of an archive's contents. Verdict is the gravest of theirs.
	Members []Result `json:"members,omitempty"`
}

func (r *Result) fail(err error) {
	r.Verdict, r.Reason, r.Cause = verdict.Error, err.Error(), causeOf(err)
}

// All yields every member's result, at any depth, before that of its archive, and r's last. None has Members.
func (r Result) All() iter.Seq[Result] {
	return func(yield func(Result) bool) { r.walk(yield) }
}

func (r Result) walk(yield func(Result) bool) bool {
	for _, member := range r.Members {
		if !member.walk(yield) {
			return false
		}
	}
	r.Members = nil
	return yield(r)
}

// Gather returns one result for several of the same scanner's, as if they were the members of an archive named path.
func Gather(path string, members []Result) Result {
	r := Result{Path: path}
	for _, member := range members {
		r.Size, r.Input, r.Model = r.Size+member.Size, member.Input, member.Model
	}
	r.adopt(members)
	return r
}

// adopt makes r an archive of members. If r has a verdict on its own bytes, that competes with theirs.
func (r *Result) adopt(members []Result) {
	r.Members = members
	isContainer := r.Opinions == nil
	for _, member := range members {
		switch {
		case verdict.Gravity(member.Verdict) > verdict.Gravity(r.Verdict):
			r.Verdict, r.Family, r.Candidates, r.Reason = member.Verdict, member.Family, member.Candidates, member.Reason
			r.Cause, r.Format, r.MalwareProbability = member.Cause, member.Format, member.MalwareProbability
			if isContainer {
				r.Opinions = member.Opinions
			}
			if member.Reason != "" && member.Members == nil {
				r.Reason = member.Path + ": " + member.Reason
			}
		case member.Verdict == verdict.Malicious && member.Family != r.Family:
			r.Family = ""
		}
	}
	if r.Verdict == "" {
		r.Verdict, r.Reason = verdict.Unknown, "the archive holds no files"
	}
}
