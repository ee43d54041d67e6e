// Package judge defines a [Judge], and holds [Combine], the one place where a file gets its verdict.
// Each judge is a package below this one.
package judge

import (
	"context"

	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/result"
)

// A Judge gives an opinion on a sample's own bytes. It is safe for concurrent use.
type Judge interface {
	// Name is what a person reads as the source of a verdict, such as "structure".
	Name() string
	// Covers reports whether the judge can say anything of this type of file. It is not asked about any other.
	Covers(result.FileType) bool
	// Judge must not keep the sample's Data. An error makes the sample's verdict Error.
	Judge(context.Context, *source.Sample) (Opinion, error)
}

// An Opinion is one judge's view of one sample.
type Opinion struct {
	// Verdict is empty if the judge abstains.
	Verdict result.Verdict
	Reason  Reason
	// Detail is what the Reason's sentence names, such as a packer.
	Detail string
	// Findings come gravest first.
	Findings []result.Finding
}

// Abstain returns the opinion of a judge that has nothing to say.
func Abstain(reason Reason) Opinion { return Opinion{Reason: reason} }

// Abstains reports whether the opinion does not count.
func (o Opinion) Abstains() bool { return o.Verdict == "" }
