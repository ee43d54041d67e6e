package corpus

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
)

// LoadOptions says what to load, and how.
type LoadOptions struct {
	describe.Options
	Labels input.LabelFile
	// Samples are loaded after the data set's own.
	Samples  []Sample
	Features describe.Features
	// Benign names the benign class, or is NoBenign. If it is empty, that is the class plainly named so.
	// Failing one, it is the class "other" under OtherIsBenign; then it is an error under AskBenign, and else there is none.
	Benign                   string
	OtherIsBenign, AskBenign bool
	// oneFamily accepts a single class if Benign is NoBenign. Such a model names by likeness alone.
	oneFamily bool
	// OwnColumns is what the function of that name found. With any, the table may supply all the features, and need not be malgrain's.
	OwnColumns []string

	Thumbnails bool
	TrainOnly  bool // leave out the samples that the data set holds out
	Sorted     bool // by label, name and hash, so that a model does not depend on the order in which its samples came
}

// ErrAllHeldOut is the error for a data set with nothing to train on under LoadOptions.TrainOnly.
var ErrAllHeldOut = errors.New("it has only samples that are held out for testing")

// Load reads a data set, a feature table or, if path is empty, o.Samples alone.
func Load(ctx context.Context, path string, o LoadOptions) (*Corpus, error) {
	c := &Corpus{Features: o.Features}
	if err := c.read(ctx, path, o); err != nil {
		return nil, err
	}
	err := c.dropHeldOut(o.TrainOnly)
	if err == nil {
		err = c.settle(ctx, o)
	}
	if err != nil && path != "" {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// settle finds the classes and the groups, once all entries are there.
func (c *Corpus) settle(ctx context.Context, o LoadOptions) error {
	c.mergeSpellings(o.Options)
	if o.Sorted {
		slices.SortStableFunc(c.Entries, func(a, b Entry) int {
			return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(filepath.Base(a.Name), filepath.Base(b.Name)), bytes.Compare(a.SHA256[:], b.SHA256[:]))
		})
	}
	if err := c.numberClasses(o); err != nil {
		return err
	}
	return c.findGroups(ctx, o.Threads)
}

// read describes the data set, and then the further samples under the same layout.
func (c *Corpus) read(ctx context.Context, path string, o LoadOptions) error {
	var err error
	switch {
	case o.isTable(path):
		err = c.readTable(ctx, path, o)
	case path != "", len(o.Samples) == 0:
		err = c.readDataset(ctx, path, o)
	}
	if err != nil {
		return err
	}
	if len(o.Samples) == 0 {
		return nil
	}
	if err := checkLabelled(o.Samples); err != nil {
		return err
	}
	samples := slices.Clone(o.Samples)
	for i, s := range samples {
		samples[i].Name = cmp.Or(s.Name, filepath.Base(s.Path))
	}
	if path != "" {
		o.Layout = c.Layout
		o.WholeFiles = c.WholeFiles
	}
	files, err := collect(ctx, slices.Values(samples), nil, o.Options)
	if err != nil {
		return err
	}
	if err := files.CheckNotImages(); err != nil {
		return err
	}
	if path != "" && c.Layout == nil && files.Options.Input == input.Bytes {
		return fmt.Errorf("%s: %w", path, describe.ErrNoLayout)
	}
	return c.readFiles(ctx, files, o.Thumbnails)
}

func (o LoadOptions) isTable(path string) bool { return IsTable(path) && o.Labels == input.LabelFile{} }

// readDataset reads a folder or a label file.
func (c *Corpus) readDataset(ctx context.Context, path string, o LoadOptions) error {
	set, err := openDataset(ctx, path, o.Labels, o.Options)
	if err != nil {
		return err
	}
	if len(o.OwnColumns) > 0 && set.Own == nil {
		return fmt.Errorf("%s: the row that names the own features is not the header of the labels", cmp.Or(o.Labels.Path, path))
	}
	described, supplied := o.divide(c.Features, set)
	c.Features = described.With(supplied...)
	if o.isBare(set) {
		if err := c.readBare(set); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
	values, err := valuesByPath(set, supplied)
	if err != nil {
		return fmt.Errorf("%s: %w", cmp.Or(o.Labels.Path, path), err)
	}
	files, err := collectSet(ctx, set, o.Options)
	if err != nil {
		return err
	}
	if err := cmp.Or(files.CheckNotImages(), o.checkBenign(files)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return c.describeFiles(ctx, files, described, values, o.Thumbnails)
}

func (c *Corpus) readFiles(ctx context.Context, files *Collection, thumbnails bool) error {
	return c.describeFiles(ctx, files, c.Features, nil, thumbnails)
}

// describeFiles computes the features described, with which c.Features starts. supplied holds the rest of the values, by path.
func (c *Corpus) describeFiles(ctx context.Context, files *Collection, described describe.Features, supplied map[string][]float32, thumbnails bool) error {
	o := files.Options
	d, err := describe.New(o, described)
	if err != nil {
		return err
	}
	d.Thumbnails = thumbnails
	d.Spent = make([]atomic.Int64, len(described))
	isFirst := len(c.Entries) == 0
	c.Method = o.Method()
	c.FromFiles = c.FromFiles || isFirst
	c.FromRawFiles = o.Input == input.Bytes && (c.FromRawFiles || isFirst)
	scratch := sync.Pool{New: func() any { return new([]float64) }}
	work := func(ctx context.Context, sample Sample) Entry {
		exact := scratch.Get().(*[]float64)
		defer scratch.Put(exact)
		e := Entry{Sample: sample, Record: describe.Record{Exact: *exact}}
		e.Err = d.DescribeItem(ctx, &e.Record, sample.Item)
		*exact = e.Exact
		e.Exact = nil
		if e.Err == nil && supplied != nil {
			e.Values = append(e.Values, supplied[sample.Path]...)
			c.Features.Mask(e.Values, c.Method) // a table holds the values as they were computed
		}
		return e
	}
	step := o.Counter("reading", files.Len)
	c.Entries = slices.Grow(c.Entries, files.Len)
	for e := range parallel.Ordered(ctx, o.Threads, files.Samples, work) {
		step()
		if e.Err != nil {
			c.Skipped++
			o.Notef("%s: left out: %v", e.Path, e.Err)
			continue
		}
		if e.Unwrapped {
			c.Unwrapped++
		}
		if err := c.add(e); err != nil {
			return err
		}
	}
	c.Spent = map[string]time.Duration{}
	for i, part := range described {
		c.Spent[part.Name] = time.Duration(d.Spent[i].Load())
	}
	return ctx.Err()
}

func (c *Corpus) readTable(ctx context.Context, path string, load LoadOptions) error {
	t, err := openTable(path, c.Features, load)
	if err != nil {
		return err
	}
	defer t.Close()
	o, err := load.Inheriting(path, t.Method)
	if err != nil {
		return err
	}
	c.Method = o.Method()
	c.NoSignatures = !t.HasSignatures()
	for e, err := range t.entries(ctx, o) {
		if err != nil {
			return err
		}
		if e.Label == "" {
			return fmt.Errorf("%s: %s has no label", path, e.Path)
		}
		if err := c.add(*e); err != nil {
			return err
		}
	}
	return nil
}

func (c *Corpus) dropHeldOut(wanted bool) error {
	train, test := c.GivenSplit()
	if !wanted || len(test) == 0 {
		return nil
	}
	if len(train) == 0 {
		return ErrAllHeldOut
	}
	c.Entries = slice.Pick(c.Entries, train)
	c.HeldOut = len(test)
	return nil
}
