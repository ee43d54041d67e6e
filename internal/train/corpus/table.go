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
	columns  []int // where each wanted value is
}

// openTable refuses a table that lacks features. With nil, only its signatures are wanted.
func openTable(path string, features describe.Features, o describe.Options) (*featureTable, error) {
	opened, err := table.Open(path)
	if err != nil {
		return nil, err
	}
	t := &featureTable{Table: opened, path: path}
	if err := t.locate(features); err != nil {
		t.Close()
		return nil, fmt.Errorf("%s (%s): %w", path, t.Schema.Features, err)
	}
	if len(t.Ignored) > 0 {
		o.Notef("%s: passed over columns that malgrain did not write: %.500s", path, strings.Join(t.Ignored, ", "))
	}
	return t, nil
}

func (t *featureTable) locate(features describe.Features) error {
	t.WholeFiles, t.features = !t.Schema.Programs, features
	if t.Schema.Layout != "" {
		layout, err := plot.ParseLayout([]byte(t.Schema.Layout))
		if err != nil {
			return err
		}
		t.Layout = &layout
	}
	if err := features.CheckVersions(t.Schema.Versions); err != nil || features == nil {
		return err
	}
	for _, name := range features.Columns() {
		at := slices.Index(t.Schema.Columns, name)
		if at < 0 {
			return fmt.Errorf("it lacks the column %s", name)
		}
		t.columns = append(t.columns, at)
	}
	return nil
}

// entries yields every row in order, or ends with an error. An entry is valid until the next.
func (t *featureTable) entries(ctx context.Context, o describe.Options) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		var e Entry
		done := 0
		for row, err := range t.Rows(t.columns != nil) {
			if err == nil {
				err = t.convert(&e, row)
			}
			if done++; done%1024 == 0 || done == t.Len() {
				o.Report("reading", done, t.Len())
				err = cmp.Or(err, ctx.Err())
			}
			if !yield(&e, err) || err != nil {
				return
			}
		}
	}
}

func (t *featureTable) convert(e *Entry, row *table.Row) error {
	if len(row.Signature) != likeness.Size {
		return fmt.Errorf("%s: the signature of %s is damaged", t.path, row.Path)
	}
	e.Sample = Sample{Item: source.Item{Path: row.Path}, Name: filepath.Base(row.Path), Label: row.Label, Group: row.Group, Date: row.Date, HeldOut: row.HeldOut}
	e.Record = describe.Record{
		SHA256: row.SHA256, Size: row.Size, Signature: likeness.Signature(row.Signature), Caveat: result.Caveat(row.Caveat),
		Values: slice.Map(t.columns, func(at int) float32 { return float32(row.Values[at]) }),
	}
	t.features.Mask(e.Values, t.Method)
	if at := slices.IndexFunc(e.Values, func(v float32) bool { return math.IsInf(float64(v), 0) }); at >= 0 {
		return fmt.Errorf("%s: %s, column %q: the value is too large", t.path, row.Path, t.Schema.Columns[t.columns[at]])
	}
	return nil
}
