package malgrain

import (
	"context"
	"iter"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/scan/triage"
	"github.com/malgrain/malgrain/result"
)

// A Batch holds the results of a scan, and its files in groups, gravest first. Package result lists its fields.
type Batch = result.Batch

// Triage judges the items, and groups the programs among them. It reads each once. maxDistance is as in Index.ClustersWithin.
func (s *Scanner) Triage(ctx context.Context, items iter.Seq[Item], maxDistance float64) (*Batch, error) {
	models := slice.Map(s.models, func(m *Model) *modelfile.Model { return m.file })
	return triage.Run(ctx, s.engine, items, triage.Options{Models: models, HasPasswords: len(s.options.Passwords) > 0, MaxDistance: maxDistance})
}
