package corpus

import (
	"context"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
)

// An Origin says how an index's samples were made, so that further ones are made alike. The zero Origin takes after the first that it reads.
type Origin struct {
	Name string // for messages
	describe.Method
	Features string // those of the model or table, if any
	// IsModel lets the layout decide the input, as in a scan. Otherwise the files' extensions do.
	IsModel bool
}

// ReadOptions says how to read samples for their signatures.
type ReadOptions struct {
	describe.Options
	describe.Unpacking
}

// Read calls use, until it returns false, for the rows of tables, or for the files under paths and in the archives among them.
// expect hears beforehand roughly how many will come.
func (x *Origin) Read(ctx context.Context, paths []string, o ReadOptions, expect func(int), use func(*Entry) bool) error {
	if slices.ContainsFunc(paths, IsTable) {
		for _, path := range paths {
			if more, err := x.readTable(ctx, path, o.Options, expect, use); !more {
				return err
			}
		}
		return nil
	}
	files, err := x.collect(ctx, paths, o.Options)
	if err != nil {
		return err
	}
	o.Options = files.Options
	expect(files.Len)
	step := o.Counter("reading", files.Len)
	hinted := false
	for entries := range parallel.Ordered(ctx, o.Threads, files.Samples, o.Fingerprint) {
		for _, e := range entries {
			if e.Image && !hinted {
				hinted = true
				o.Notef("%s: %s", e.Path, describe.ImageWarning)
			}
			if !use(e) {
				return nil
			}
		}
		step()
	}
	return ctx.Err()
}

func (x *Origin) collect(ctx context.Context, paths []string, given describe.Options) (*Collection, error) {
	if x.Name == "" {
		files, err := Collect(ctx, paths, nil, given)
		if err == nil {
			x.Name = "the index"
			x.Method = files.Options.Method()
		}
		return files, err
	}
	o, err := given.Inheriting(x.Name, x.Method)
	if err != nil {
		return nil, err
	}
	if !x.IsModel {
		o.Input = given.Input
	}
	files, err := Collect(ctx, paths, nil, o)
	if err == nil && files.Options.Input == input.Bytes && o.Layout == nil {
		return nil, fmt.Errorf("%s: %w", x.Name, describe.ErrNoLayout)
	}
	return files, err
}

// readTable reports whether more is wanted.
func (x *Origin) readTable(ctx context.Context, path string, o describe.Options, expect func(int), use func(*Entry) bool) (bool, error) {
	if !IsTable(path) {
		return false, fmt.Errorf("%s is not a feature table, and tables cannot be mixed with files", path)
	}
	t, err := openTable(path, nil, LoadOptions{Options: o})
	if err != nil {
		return false, err
	}
	defer t.Close()
	if _, err := o.Inheriting(path, t.Method); err != nil {
		return false, err
	}
	switch {
	case x.Name == "":
		x.Name = path
		x.Method = t.Method
		x.Features = t.Schema.Features
	case x.Features != "" && x.Features != t.Schema.Features:
		return false, fmt.Errorf("%s was made with other features (%s) than %s (%s)", path, t.Schema.Features, x.Name, x.Features)
	case x.Layout != nil && t.Layout != nil && *x.Layout != *t.Layout:
		return false, fmt.Errorf("%s was made with another layout (%v) than %s (%v)", path, t.Layout, x.Name, x.Layout)
	}
	expect(min(t.Len(), 1<<20)) // the count is the file's own claim
	for e, err := range t.entries(ctx, o) {
		if err != nil || !use(e) {
			return false, err
		}
	}
	return true, nil
}

// Fingerprint returns an entry with the sample's signature or, if it is a mere container, one for each file in it.
// A program or document that is an archive, such as an APK, is taken whole. o's Input must be decided.
func (o ReadOptions) Fingerprint(ctx context.Context, sample Sample) []*Entry {
	d := &describe.Describer{Options: o.Options}
	entryOf := func(s *source.Sample) *Entry {
		e := &Entry{Sample: Sample{Item: source.Item{Path: s.Path, Err: s.Err}, Label: sample.Label}}
		switch {
		case s.Err != nil:
		case s.IsContainer(), source.IsStrayMember(sample.Path, s.Path):
			return nil
		default:
			e.Err = d.Describe(ctx, &e.Record, s)
		}
		return e
	}
	return entriesOf(nil, source.ReadTree(ctx, d.Reader(o.Unpacking), sample.Item, nil, entryOf))
}

func entriesOf(entries []*Entry, t *source.Tree[*Entry]) []*Entry {
	if !t.Package || t.Err != nil {
		for _, member := range t.Members {
			entries = entriesOf(entries, member)
		}
	}
	if t.Value == nil {
		return entries
	}
	return append(entries, t.Value)
}
