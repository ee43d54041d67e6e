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
	} else if err != nil {
		return nil, err
	}
	return c, nil
}

// settle finds the classes and the groups, once all entries are there.
func (c *Corpus) settle(ctx context.Context, o LoadOptions) error {
	if c.mergeSpellings(o.Options); o.Sorted {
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
	if IsTable(path) && o.Labels == (input.LabelFile{}) {
		if err := c.readTable(ctx, path, o.Options); err != nil {
			return err
		}
	} else if path != "" || len(o.Samples) == 0 {
		files, err := CollectDataset(ctx, path, o.Labels, o.Options)
		if err != nil {
			return err
		}
		if err := cmp.Or(files.CheckNotImages(), o.checkBenign(files)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := c.readFiles(ctx, files, o.Thumbnails); err != nil {
			return err
		}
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
		o.Layout, o.WholeFiles = c.Layout, c.WholeFiles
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

func (c *Corpus) readFiles(ctx context.Context, files *Collection, thumbnails bool) error {
	o := files.Options
	d, err := describe.New(o, c.Features)
	if err != nil {
		return err
	}
	c.Method, d.Thumbnails, d.Spent = o.Method(), thumbnails, make([]atomic.Int64, len(c.Features))
	c.FromRawFiles = o.Input == input.Bytes && (c.FromRawFiles || len(c.Entries) == 0)
	scratch := sync.Pool{New: func() any { return new([]float64) }}
	work := func(ctx context.Context, sample Sample) Entry {
		exact := scratch.Get().(*[]float64)
		defer scratch.Put(exact)
		e := Entry{Sample: sample, Record: describe.Record{Exact: *exact}}
		e.Err = d.DescribeItem(ctx, &e.Record, sample.Item)
		*exact, e.Exact = e.Exact, nil
		return e
	}
	step := o.Counter("reading", files.Len)
	c.Entries = slices.Grow(c.Entries, files.Len)
	for e := range parallel.Ordered(ctx, o.Threads, files.Samples, work) {
		if step(); e.Err != nil {
			c.Skipped++
			o.Notef("%s: left out: %v", e.Path, e.Err)
		} else if err := c.add(e); err != nil {
			return err
		}
		if e.Unwrapped && e.Err == nil {
			c.Unwrapped++
		}
	}
	c.Spent = map[string]time.Duration{}
	for i, part := range c.Features {
		c.Spent[part.Name] = time.Duration(d.Spent[i].Load())
	}
	return ctx.Err()
}

func (c *Corpus) readTable(ctx context.Context, path string, o describe.Options) error {
	t, err := openTable(path, c.Features, o)
	if err != nil {
		return err
	}
	defer t.Close()
	if o, err = o.Inheriting(path, t.Method); err != nil {
		return err
	}
	c.Method = o.Method()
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
	switch train, test := c.GivenSplit(); {
	case !wanted || len(test) == 0:
	case len(train) == 0:
		return ErrAllHeldOut
	default:
		c.Entries, c.HeldOut = slice.Pick(c.Entries, train), len(test)
	}
	return nil
}
