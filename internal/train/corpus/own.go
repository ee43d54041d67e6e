package corpus

import (
	"fmt"
	"os"
	"slices"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/dataset"
	"github.com/malgrain/malgrain/internal/train/table"
)

// OwnColumns names the user's own features in a data set that is a table, or in its label file.
func OwnColumns(path string, labels input.LabelFile) ([]string, error) {
	if labels.Path != "" {
		return dataset.OwnColumns(labels.Path)
	}
	if !IsTable(path) {
		return dataset.OwnColumns(path)
	}
	t, err := table.Open(path)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return t.Own, nil
}

func (o LoadOptions) usesOwnTable(set *dataset.Set) bool {
	return len(o.OwnColumns) > 0 && set.Own != nil
}

// divide parts the features that must be computed from those that a table of own features supplies.
func (o LoadOptions) divide(features describe.Features, set *dataset.Set) (described, supplied describe.Features) {
	if !o.usesOwnTable(set) {
		return features, nil
	}
	for _, d := range features {
		_, err := set.Own.Locate(d.Columns())
		if err == nil || d.Name == describe.Own {
			supplied = supplied.With(d)
		} else {
			described = described.With(d)
		}
	}
	return described, supplied
}

// isBare reports a table of own features that names no file that is there.
func (o LoadOptions) isBare(set *dataset.Set) bool {
	isFile := func(s dataset.Sample) bool {
		info, err := os.Stat(s.Path)
		return err == nil && !info.IsDir()
	}
	if !o.usesOwnTable(set) || o.Labels.Path != "" {
		return false
	}
	return !set.Own.HasNames() || !slices.ContainsFunc(set.Samples, isFile)
}

func checkBare(set *dataset.Set, features describe.Features) error {
	if _, err := set.Own.Locate(features.Columns()); err != nil {
		return fmt.Errorf("the table names no file that is there, and %w", err)
	}
	return nil
}

func (c *Corpus) readBare(set *dataset.Set) error {
	if err := checkBare(set, c.Features); err != nil {
		return err
	}
	rows, err := set.Own.Numbers(c.Features.Columns())
	if err != nil {
		return err
	}
	c.NoSignatures = true
	for i, values := range rows {
		e := Entry{Sample: sampleOf(set, i), Record: describe.Record{Values: values}}
		e.Path = set.Own.Name(i)
		if err := c.add(e); err != nil {
			return err
		}
	}
	return nil
}

func valuesByPath(set *dataset.Set, supplied describe.Features) (map[string][]float32, error) {
	if len(supplied) == 0 {
		return nil, nil
	}
	rows, err := set.Own.Numbers(supplied.Columns())
	byPath := map[string][]float32{}
	for i, values := range rows {
		byPath[set.Samples[i].Path] = values
	}
	return byPath, err
}
