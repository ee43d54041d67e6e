package corpus

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/train/dataset"
	"github.com/malgrain/malgrain/internal/train/table"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// IsTable reports whether path is taken as a feature table, in place of samples.
func IsTable(path string) bool { return HasExtension(path, ".parquet") }

// A featureTable is an open Parquet table whose values this release can use.
type featureTable struct {
	*table.Table
	path string
	describe.Method
	features describe.Features
}

// openTable refuses a table that lacks features. With nil, only its signatures are wanted.
func openTable(path string, features describe.Features, o LoadOptions) (*featureTable, error) {
	opened, err := table.Open(path)
	if err != nil {
		return nil, err
	}
	if opened.NoMetadata != nil && len(o.OwnColumns) == 0 {
		opened.Close()
		return nil, fmt.Errorf("%s: %w", path, opened.NoMetadata)
	}
	t := &featureTable{Table: opened, path: path}
	if err := cmp.Or(t.findMethod(), t.choose(features)); err != nil {
		t.Close()
		return nil, fmt.Errorf("%s (%s): %w", path, cmp.Or(t.Schema.Features, describe.Own), err)
	}
	if len(t.Ignored) > 0 {
		o.Notef("%s: passed over columns that malgrain did not write: %.500s", path, strings.Join(t.Ignored, ", "))
	}
	return t, nil
}

func (t *featureTable) findMethod() error {
	t.WholeFiles = !t.Schema.Programs
	if t.Schema.Layout == "" {
		return nil
	}
	layout, err := plot.ParseLayout([]byte(t.Schema.Layout))
	t.Layout = &layout
	return err
}

// choose makes features the values that are read.
func (t *featureTable) choose(features describe.Features) error {
	if t.NoMetadata == nil {
		if err := features.CheckVersions(t.Schema.Versions); err != nil {
			return err
		}
	}
	t.features = features
	return t.Select(features.Columns())
}

// entries yields every row in order, or ends with an error. An entry is valid until the next.
func (t *featureTable) entries(ctx context.Context, o describe.Options) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		var e Entry
		done := 0
		for row, err := range t.Rows() {
			if err == nil {
				err = t.convert(&e, row, done)
			}
			done++
			if done%1024 == 0 || done == t.Len() {
				o.Report("reading", done, t.Len())
				err = cmp.Or(err, ctx.Err())
			}
			if !yield(&e, err) || err != nil {
				return
			}
		}
	}
}

func (t *featureTable) convert(e *Entry, row *table.Row, number int) error {
	if t.HasSignatures() && len(row.Signature) != likeness.Size {
		return fmt.Errorf("%s: the signature of %s is damaged", t.path, row.Path)
	}
	path := cmp.Or(row.Path, dataset.RowName(number))
	e.Sample = Sample{
		Item: source.Item{Path: path}, Name: filepath.Base(path),
		Label: row.Label, Group: row.Group, Date: row.Date, HeldOut: row.HeldOut, Fold: dataset.FoldName(row.Fold),
	}
	if heldOut, isSplit := dataset.IsHeldOut(row.Fold); isSplit { // as in a label file
		e.HeldOut = e.HeldOut || heldOut
		e.Fold = ""
	}
	e.Record = describe.Record{
		SHA256: row.SHA256, Size: row.Size, Caveat: result.Caveat(row.Caveat),
		Values: slice.Map(row.Values, func(v float64) float32 { return float32(v) }),
	}
	copy(e.Signature[:], row.Signature)
	t.features.Mask(e.Values, t.Method)
	tooLarge := slices.IndexFunc(e.Values, func(v float32) bool { return math.IsInf(float64(v), 0) })
	if tooLarge >= 0 {
		return fmt.Errorf("%s: %s, column %q: the value is too large", t.path, path, t.features.Columns()[tooLarge])
	}
	return nil
}
