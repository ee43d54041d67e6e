// Package judge defines a [Judge], and holds [Combine], the one place where a file gets its verdict.
// Each judge is a package below this one.
package judge

import (
	"context"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/result"
)

// A Judge gives an opinion on a file's own bytes. It is safe for concurrent use.
type Judge interface {
	// Name is what a person reads as the source of a verdict, such as "structure".
	Name() string
	// Covers reports whether the judge can say anything of this type of file. It is not asked about any other.
	Covers(result.FileType) bool
	// Judge must not keep the file's Data. An error makes the file's verdict Error.
	Judge(context.Context, *File) (Opinion, error)
}

// A Model is the source of a judge that has learnt from samples.
type Model interface {
	Info() result.ModelInfo
	// NewJudge takes options that [describe.Options.For] has fitted to the model.
	NewJudge(describe.Options) (ModelJudge, error)
}

// A ModelJudge can show the evidence for its opinion.
type ModelJudge interface {
	Judge
	// Explain adds to evidence what there is for the opinion that Judge gives.
	Explain(ctx context.Context, file *File, evidence *result.Evidence) error
}

// A File is what a judge is shown.
type File struct {
	*source.Sample
	// Signature is the state of a program's signature, and Publisher the name in a trusted one.
	Signature result.Signature
	Publisher string
}

// An Opinion is one judge's view of one file.
type Opinion struct {
	// Judge is the judge's name. The scanner sets it.
	Judge string
	// Verdict is empty if the judge abstains.
	Verdict result.Verdict
	Reason  Reason
	// Detail is what the Reason's sentence names, such as a packer.
	Detail string
	Family string
	// Findings come gravest first.
	Findings []result.Finding
	// Caveat is the gravest reason why the judge may not have seen the whole story.
	Caveat result.Caveat

	// The rest is set only by models.

	// Score is that behind the verdict. It is nil where the score is no evidence.
	Score *float64
	// PlainScore is that of the file as training would see it, whether or not it is evidence.
	PlainScore *float64
	// Thresholds are those that Score was held against.
	Thresholds result.Thresholds
	Candidates []result.Candidate
	Warnings   []string
}

// Abstain returns the opinion of a judge that has nothing to say.
func Abstain(reason Reason) Opinion { return Opinion{Reason: reason} }

// Abstains reports whether the opinion does not count.
func (o Opinion) Abstains() bool { return o.Verdict == "" }

// Failure returns the opinion that stands for an error in reading or judging a file.
func Failure(err error) Opinion {
	return Opinion{Verdict: result.Error, Reason: Failed, Detail: err.Error()}
}

// IsWhole reports whether Data holds all of the file.
func (f *File) IsWhole() bool { return f.HasHash() && int64(len(f.Data)) == f.Size }
