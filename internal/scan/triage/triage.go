// Package triage judges a batch in one pass, groups the programs that look alike, and puts the gravest first.
package triage

import (
	"context"
	"iter"
	"slices"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

// Options configures Run.
type Options struct {
	// Models are the scanner's.
	Models []*modelfile.Model
	// HasPasswords says that the scanner has more of them than an update would try.
	HasPasswords bool
	// MaxDistance is as in likeness.ClustersWithin.
	MaxDistance float64
}

// Run reads each item once.
func Run(ctx context.Context, s *scan.Scanner, items iter.Seq[source.Item], o Options) (*result.Batch, error) {
	batch := &result.Batch{Updatable: slices.IndexFunc(o.Models, (*modelfile.Model).HasRows)}
	taught := result.ModelInfo{Programs: true} // as an update would start it
	if batch.Updatable >= 0 {
		taught = o.Models[batch.Updatable].Info()
	}
	updateUnwraps := taught.Programs && s.Options.Input == input.Bytes && !o.HasPasswords

	// Files are drawn as a cluster draws them by default, so the groups do not depend on the models.
	drawer := &describe.Describer{Options: describe.Options{Input: s.Options.Input, Note: s.Options.Note}, Thumbnails: true}
	if drawer.Input == input.Bytes {
		drawer.Layout = describe.DefaultLayout()
	}
	read := func(ctx context.Context, item source.Item) *tree {
		t := scan.Visit(ctx, s, item, func(f *judge.File) *file { return newFile(ctx, drawer, f.Sample, taught) })
		learnt := learntFrom(t, updateUnwraps)
		isOnDisk := item.Stream == nil && item.Data == nil
		if learnt != nil && learnt.IsTeachable && isOnDisk {
			learnt.Source = item.Path
		}
		return t
	}
	var files []*file
	for t := range parallel.Ordered(ctx, s.Options.Threads, items, read) {
		batch.Results = append(batch.Results, t.Value.Result)
		files = append(files, filesIn(t, nil)...)
		s.Options.Report("scanning", len(batch.Results), 0)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	groups, err := group(ctx, files, o.MaxDistance, s.Options.Threads)
	if err != nil {
		return nil, err
	}
	rank(groups)
	batch.Groups = groups
	return batch, nil
}

// group gives each file one group.
func group(ctx context.Context, files []*file, maxDistance float64, threads int) ([]result.Group, error) {
	var drawn []*result.BatchFile
	var signatures []likeness.Signature
	var undrawn []result.Group
	for _, f := range files {
		if f.signature == nil {
			undrawn = append(undrawn, result.Group{Files: []*result.BatchFile{f.BatchFile}})
			continue
		}
		drawn = append(drawn, f.BatchFile)
		signatures = append(signatures, *f.signature)
	}
	clusters, err := likeness.ClustersWithin(ctx, signatures, maxDistance, threads)
	if err != nil {
		return nil, err
	}
	groups := make([]result.Group, len(clusters))
	for n, cluster := range clusters {
		for _, i := range cluster.Members {
			drawn[i].Distance = likeness.Distance(&signatures[cluster.Representative], &signatures[i])
			groups[n].Files = append(groups[n].Files, drawn[i])
		}
	}
	return append(groups, undrawn...), nil
}
