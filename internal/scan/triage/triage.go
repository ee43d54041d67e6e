// Package triage judges a batch in one pass, groups the files that look alike, and puts the gravest first.
package triage

import (
	"cmp"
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

// A Batch is the outcome of a triage.
type Batch struct {
	// Results holds what a scan gives for each item, in order.
	Results []result.Result
	// Groups holds the files, gravest first. An archive that is only a container is there by its members.
	Groups []Group
	// Updatable is the index of the first model that can be updated, or -1.
	Updatable int
}

// A Group is a set of files, gravest first.
type Group struct {
	Files []*File
	// Alike marks a cluster. The files of any other group have no picture, and share only their verdict.
	Alike bool
}

// A File is one sample of a batch.
type File struct {
	result.Result
	// Facts holds those of facts.Brief.
	Facts     result.Facts
	Thumbnail describe.Thumbnail
	// Distance is that from the most typical file of its group.
	Distance float64
	// Source is the path by which an update would read this very sample, if there is one.
	Source string
	// IsImage marks an image that was read as bytes. It has no Source.
	IsImage bool

	signature *likeness.Signature // nil if it has no picture
}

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
func Run(ctx context.Context, s *scan.Scanner, items iter.Seq[source.Item], o Options) (*Batch, error) {
	b := &Batch{Updatable: slices.IndexFunc(o.Models, (*modelfile.Model).HasRows)}
	unwraps := b.Updatable >= 0 && o.Models[b.Updatable].Info().Programs && s.Options.Input == input.Bytes && !o.HasPasswords
	// Files are drawn as a cluster draws them by default, so the groups do not depend on the models.
	d := &describe.Describer{Options: describe.Options{Input: s.Options.Input, Note: s.Options.Note}, Thumbnails: true}
	if d.Input == input.Bytes {
		d.Layout = describe.DefaultLayout()
	}
	read := func(ctx context.Context, item source.Item) *tree {
		t := scan.Visit(ctx, s, item, func(file *judge.File) *File { return newFile(ctx, d, file.Sample) })
		if learnt := learntFrom(t, unwraps); learnt != nil && item.Stream == nil && item.Data == nil && !learnt.IsImage {
			learnt.Source = item.Path
		}
		return t
	}
	var files []*File
	for t := range parallel.Ordered(ctx, s.Options.Threads, items, read) {
		b.Results, files = append(b.Results, t.Value.Result), appendFiles(files, t, false)
		s.Options.Report("scanning", len(b.Results), 0)
	}
	err := ctx.Err()
	if err == nil {
		b.Groups, err = group(ctx, files, o.MaxDistance, s.Options.Threads)
	}
	return b, err
}

// group gives each file one group, and sorts them.
func group(ctx context.Context, files []*File, maxDistance float64, threads int) ([]Group, error) {
	var drawn []*File
	var signatures []likeness.Signature
	undrawn := map[result.Verdict][]*File{}
	for _, f := range files {
		if f.signature == nil {
			undrawn[f.Verdict] = append(undrawn[f.Verdict], f)
		} else {
			drawn, signatures = append(drawn, f), append(signatures, *f.signature)
		}
	}
	clusters, err := likeness.ClustersWithin(ctx, signatures, maxDistance, threads)
	if err != nil {
		return nil, err
	}
	var groups []Group
	for _, c := range clusters {
		g := Group{Alike: true}
		for _, i := range c.Members {
			drawn[i].Distance = likeness.Distance(&signatures[c.Representative], &signatures[i])
			g.Files = append(g.Files, drawn[i])
		}
		slices.SortStableFunc(g.Files, func(a, b *File) int {
			return cmp.Or(byVerdict(a, b), byMalice(a, b), cmp.Compare(a.Distance, b.Distance))
		})
		groups = append(groups, g)
	}
	for _, files := range undrawn { // no two have one verdict, so the sort undoes the map's order
		groups = append(groups, Group{Files: files})
	}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(byVerdict(a.Files[0], b.Files[0]), byMalice(a.Files[0], b.Files[0]))
	})
	return groups, nil
}

func byVerdict(a, b *File) int { return b.Verdict.Gravity() - a.Verdict.Gravity() }

// byMalice puts the likelier malware first. Certainty, from the deny list, comes before all, and a lack of evidence after.
func byMalice(a, b *File) int {
	malice := func(f *File) float64 {
		switch {
		case f.Denied:
			return 2
		case f.MalwareProbability == nil:
			return -1
		}
		return *f.MalwareProbability
	}
	return cmp.Compare(malice(b), malice(a))
}
