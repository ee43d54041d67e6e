package result

import (
	"iter"

	"github.com/malgrain/malgrain/input"
)

// A Result is the outcome of scanning one file. As JSON, it is a line of scan --jsonl.
type Result struct {
	// Path is the file's name. A member's is outer.zip!/inner.exe.
	Path string `json:"path"`
	// SHA256 and Size are those of the whole file. SHA256 is empty if the file could not be read.
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	// MD5 and SHA1 are set where the verdict is Suspicious or Malicious.
	MD5   string     `json:"md5,omitempty"`
	SHA1  string     `json:"sha1,omitempty"`
	Input input.Kind `json:"input"`
	// Type is empty for a plot.
	Type FileType `json:"type,omitempty"`

	// Verdict is the gravest of that on the file's own bytes and those on its members.
	Verdict Verdict `json:"verdict"`
	// Family is set only where a model is sure enough to name one, or a list names it.
	Family string `json:"family,omitempty"`
	// Judge names the judge that decided, such as "structure" or "EMBER2024". It is empty if none did.
	Judge string `json:"judge,omitempty"`
	// Reason says why, in words for a person. If a member decided, it starts with that member's path.
	Reason string `json:"reason,omitempty"`
	// DecidedBy is the path of the member whose verdict the file took, if it took one's.
	DecidedBy string `json:"decided_by,omitempty"`
	// MalwareProbability is the score behind the verdict, from 0 to 1. It is nil where no score is evidence.
	// A trained model's is calibrated on its training set. EMBER2024's is no probability at all.
	MalwareProbability *float64 `json:"malware_probability,omitempty"`
	// Candidates holds a trained model's best three classes, best first.
	Candidates []Candidate `json:"candidates,omitempty"`
	// Findings holds the file's own, and the first of each name among its members'. The gravest come first.
	Findings []Finding `json:"findings,omitempty"`
	// Warnings words each Caveat that a model met.
	Warnings []string `json:"warnings,omitempty"`

	// Cause says why the file, or the member that decided, could not be scanned in full.
	Cause Cause `json:"cause,omitempty"`
	// Format is that of the archive at fault, if one is.
	Format string `json:"-"`

	// Allowed and Denied say that a list decided.
	Allowed bool `json:"allowed,omitempty"`
	Denied  bool `json:"denied,omitempty"`
	// Model is the model's hash, or those of several joined by "+".
	Model string `json:"model"`
	// Opinions holds each model's view of the file's own bytes or, for a mere container, of the member that decided.
	Opinions []Opinion `json:"opinions,omitempty"`
	// Members holds the results of the files inside it.
	Members []Result `json:"members,omitempty"`
}

// A Candidate is a class that a file may belong to.
type Candidate struct {
	Label       string  `json:"label"`
	Probability float64 `json:"probability"`
}

// An Opinion is one model's view of a file.
type Opinion struct {
	// Model is the model's hash.
	Model   string  `json:"model"`
	Verdict Verdict `json:"verdict"`
	// Score is the model's score for the file as training would see it, whether or not that is evidence.
	// It is nil if the model has no benign class, or does not cover the file's type.
	Score  *float64 `json:"score,omitempty"`
	Family string   `json:"family,omitempty"`
	// Abstains marks a file outside the model's competence. Its Verdict, Unknown, then does not count.
	Abstains bool `json:"abstains,omitempty"`
}

// A Cause is the kind of reason for the verdict Error.
type Cause string

// The causes.
const (
	Encrypted   Cause = "encrypted" // no password fits
	Damaged     Cause = "damaged"
	OverLimit   Cause = "over limit" // of size, nesting or expansion
	Unsupported Cause = "unsupported"
	Unreadable  Cause = "unreadable" // any other, such as a missing file
)

// All yields every member's result, at any depth, before that of its container, and r's last. None has Members.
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

// Contains reports whether r, or a member of it at any depth, matches.
func (r Result) Contains(matches func(Result) bool) bool {
	for inner := range r.All() {
		if matches(inner) {
			return true
		}
	}
	return false
}
