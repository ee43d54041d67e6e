package malgrain

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/likeness"
)

// ExtractOptions configures an Extractor. Without Input and Layout, it draws bytes under the preset nataraj.
type ExtractOptions struct {
	Options
	// Features is descriptors joined by "+", such as "sfta+gabor". Empty means the default recipe's.
	Features string
	// Identify asks for each sample's SHA-256, signature and caveat too.
	Identify bool
}

// A Row is one sample's features.
type Row struct {
	Sample // its Err says why there are no Values
	Size   int64
	Values []float64
	// SHA256, Signature and Caveat are set under ExtractOptions.Identify.
	SHA256    [32]byte
	Signature *likeness.Signature
	Caveat    Caveat
}

// An Extractor computes features. It is safe for concurrent use.
type Extractor struct {
	options   ExtractOptions
	describer *describe.Describer
}

// NewExtractor checks the options.
func NewExtractor(options ExtractOptions) (*Extractor, error) {
	if err := describe.Options(options.Options).Check(); err != nil {
		return nil, err
	}
	features, err := describe.ParseFeatures(options.Features)
	if err != nil {
		return nil, err
	}
	options.Features = features.String()
	if options.Input != Plots {
		options.Input = Bytes
		options.Layout = cmp.Or(options.Layout, describe.DefaultLayout())
	}
	describer, err := describe.New(describe.Options(options.Options), features)
	if err != nil {
		return nil, err
	}
	describer.ValuesOnly = !options.Identify
	return &Extractor{options, describer}, nil
}

// Options returns the options in force, with every default spelled out.
func (e *Extractor) Options() ExtractOptions { return e.options }

// Columns names each value.
func (e *Extractor) Columns() []string { return e.describer.Features.Columns() }

// Versions returns the version of each descriptor, and of the signature.
func (e *Extractor) Versions() map[string]int { return e.describer.Features.Versions() }

// Extract returns one sample's features, as Train would see them.
func (e *Extractor) Extract(ctx context.Context, sample Sample) Row {
	row := Row{Sample: sample}
	var record describe.Record
	row.Err = corpus.CheckInput(sample, e.options.Input)
	if row.Err == nil {
		row.Err = e.describer.DescribeItem(ctx, &record, sample.Item)
	}
	if row.Err != nil {
		return row
	}
	row.Size = record.Size
	row.Values = record.Exact
	if e.options.Identify {
		row.SHA256 = record.SHA256
		row.Signature = &record.Signature
		row.Caveat = record.Caveat
	}
	return row
}

// ExtractAll yields each sample's row, in order, working on all threads. It ends early if ctx does.
func (e *Extractor) ExtractAll(ctx context.Context, samples iter.Seq[Sample]) iter.Seq[Row] {
	return parallel.Ordered(ctx, e.options.Threads, samples, e.Extract)
}

// A Collection is the samples under some paths, without the clutter that gathers in data sets, such as .DS_Store.
type Collection struct {
	// Options are those given, with Input and Layout decided.
	Options Options
	// Len is the number of samples.
	Len int
	// Samples yields them in order. It walks folders afresh, so memory does not grow with their number.
	Samples iter.Seq[Sample]
}

// CollectOptions configures Collect.
type CollectOptions struct {
	Options
	// Skip, if set, picks out files in folders that are no samples.
	Skip func(path string) bool
	// Labels, if set, labels the samples of one folder. Those that it does not name are left out.
	Labels LabelFile
}

// Collect finds the samples under paths: files and folders, or one label CSV.
// In a folder, a sample's label is the name of its class folder.
func Collect(ctx context.Context, paths []string, options CollectOptions) (*Collection, error) {
	var c *corpus.Collection
	var err error
	switch {
	case options.Labels == LabelFile{}:
		c, err = corpus.Collect(ctx, paths, options.Skip, describe.Options(options.Options))
	case len(paths) == 1:
		c, err = corpus.CollectDataset(ctx, paths[0], options.Labels, describe.Options(options.Options))
	default:
		err = errors.New("a label file goes with one folder of samples")
	}
	if err == nil {
		err = c.CheckNotImages()
	}
	if err != nil {
		return nil, err
	}
	return &Collection{Options(c.Options), c.Len, c.Samples}, nil
}
