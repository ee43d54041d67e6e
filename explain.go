package malgrain

import (
	"context"

	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/result"
)

// An Explanation says why a file has its verdict. Package result lists its fields.
type Explanation = result.Explanation

// ErrNoMember is the error of Explain for a member that the item does not hold.
var ErrNoMember = scan.ErrNoMember

// Explain judges and draws one sample: the item itself if member is empty, or else the member with
// that result path, such as outer.zip!/inner.exe. Of members that share a path, it takes the gravest.
// A sample that cannot be read is no error: as in a scan, its verdict is Error.
func (s *Scanner) Explain(ctx context.Context, item Item, member string) (*Explanation, error) {
	return s.ExplainBySum(ctx, item, member, "")
}

// ExplainBySum tells members that share a path apart by their Result's SHA256, unless sum is empty.
func (s *Scanner) ExplainBySum(ctx context.Context, item Item, member, sum string) (*Explanation, error) {
	return s.engine.Explain(ctx, item, member, sum)
}

// Preload reads the training samples' thumbnails now, and not when Explain first needs them.
// Scans and explanations then go on working even if the model's file is overwritten.
func (m *Model) Preload() error {
	if m.file.Trained == nil {
		return nil
	}
	_, err := m.file.Thumbnails()
	return err
}
