package malgrain

import (
	"context"
	"iter"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/scan/triage"
)

// A Batch holds the Results of a scan, and its files in Groups of look-alikes, gravest first, with facts and inert thumbnails.
type Batch = triage.Batch

// Triage judges and groups the items, and reads each once. maxDistance is as in Index.ClustersWithin.
func (s *Scanner) Triage(ctx context.Context, items iter.Seq[Item], maxDistance float64) (*Batch, error) {
	models := slice.Map(s.models, func(m *Model) *modelfile.Model { return m.file })
	return triage.Run(ctx, s.engine, items, triage.Options{Models: models, HasPasswords: len(s.options.Passwords) > 0, MaxDistance: maxDistance})
}
