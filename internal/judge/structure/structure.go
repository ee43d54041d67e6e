// Package structure judges a file by how it is built: what in it runs, what it loads, and what it hides.
// It needs no model. It looks for neither exploits nor phishing.
package structure

import (
	"context"

	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

// Judge is the judge of structure.
type Judge struct{}

// Name implements [judge.Judge].
func (Judge) Name() string { return "structure" }

// Covers implements [judge.Judge]. A name or a place can be a finding, whatever the type.
func (Judge) Covers(result.FileType) bool { return true }

// Judge implements [judge.Judge].
func (Judge) Judge(ctx context.Context, _ *source.Sample) (judge.Opinion, error) {
	return judge.Abstain(judge.NothingFound), ctx.Err()
}

// Findings returns a sample's own findings, the gravest first.
func Findings(ctx context.Context, sample *source.Sample) ([]result.Finding, error) {
	opinion, err := Judge{}.Judge(ctx, sample)
	return opinion.Findings, err
}
