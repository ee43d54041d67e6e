package corpus

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
)

// Lacks returns, for each set of features, why Load could not give it, or nil. It describes no sample.
func Lacks(ctx context.Context, path string, o LoadOptions, wanted []describe.Features) ([]error, error) {
	o.Note = nil // Load will make them
	if IsTable(path) {
		t, err := openTable(path, nil, o)
		if err != nil {
			return nil, err
		}
		defer t.Close()
		return slice.Map(wanted, func(features describe.Features) error {
			if err := t.choose(features); err != nil {
				return fmt.Errorf("the table will not do: %w", err)
			}
			return nil
		}), nil
	}
	if len(o.OwnColumns) > 0 {
		set, err := openDataset(ctx, path, o.Labels, o.Options)
		if err != nil {
			return nil, err
		}
		if o.isBare(set) {
			return slice.Map(wanted, func(features describe.Features) error { return checkBare(set, features) }), nil
		}
	}
	files, err := o.collectAll(ctx, path)
	if err != nil {
		return nil, err
	}
	return slice.Map(wanted, func(features describe.Features) error {
		_, err := describe.New(files.Options, features)
		return err
	}), nil
}

// List is Load for samples that are to be scanned, so it neither describes nor numbers them, and one class will do.
// The benign class defaults to usualBenign, if that is among the labels. The options say what the samples are.
func List(ctx context.Context, path string, o LoadOptions, usualBenign string) (*Corpus, describe.Options, error) {
	if IsTable(path) {
		return nil, o.Options, errors.New("a saved model is tested by scanning, which needs the samples and not their table")
	}
	files, err := o.collectAll(ctx, path)
	if err != nil {
		return nil, o.Options, err
	}
	c := &Corpus{}
	for sample := range files.Samples {
		c.Entries = append(c.Entries, Entry{Sample: sample})
	}
	c.mergeSpellings(o.Options)
	if err := c.listLabels(); err != nil {
		return nil, o.Options, fmt.Errorf("%s: %w", path, err)
	}
	if o.Benign == "" && slices.Contains(c.Labels, usualBenign) {
		o.Benign = usualBenign
	}
	c.Benign, err = o.findBenign(c.Labels)
	return c, files.Options, err
}

// collectAll collects a data set's samples and the further ones.
func (o LoadOptions) collectAll(ctx context.Context, path string) (*Collection, error) {
	var own []Sample
	if path != "" || len(o.Samples) == 0 {
		files, err := CollectDataset(ctx, path, o.Labels, o.Options)
		if err != nil || len(o.Samples) == 0 {
			return files, err
		}
		own = slices.Collect(files.Samples)
		o.Options = files.Options
	}
	if err := checkLabelled(o.Samples); err != nil {
		return nil, err
	}
	return collect(ctx, slices.Values(append(own, o.Samples...)), nil, o.Options)
}
