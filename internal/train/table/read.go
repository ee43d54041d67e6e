package table

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/source"
)

// A Table is an open Parquet feature table, as malgrain wrote it or as another tool saved it again.
type Table struct {
	Schema  Schema
	Own     []string // the columns of the user's own features
	Ignored []string // the other columns that a user added, which are not read
	// NoMetadata is set for a table that was opened only because it has own features. It then has no Schema.
	NoMetadata error

	file     *os.File
	content  *parquet.File
	samples  [len(sampleFields)]*parquet.Column // nil for one that was dropped
	values   []*parquet.Column
	selected []string // the names of values
}

// Open opens a table and checks its metadata and columns. Errors name the path.
func Open(path string) (*Table, error) {
	file, info, err := source.Open(source.Item{Path: path})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	t := &Table{file: file}
	if err := t.readFooter(info.Size()); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func (t *Table) readFooter(size int64) (err error) {
	defer catchPanic(&err)
	if err := checkFooter(t.file, size); err != nil {
		return err
	}
	t.content, err = parquet.OpenFile(t.file, size,
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(headerBufferBytes))
	if err != nil {
		return errFooter
	}
	t.findOwn()
	t.Schema, err = decodeSchema(t.content)
	if errors.Is(err, errNoMetadata) && len(t.Own) > 0 {
		t.NoMetadata = err
	} else if err != nil {
		return err
	}
	if err := t.findSampleFields(); err != nil {
		return err
	}
	t.findIgnored()
	return t.Select(t.Schema.Columns)
}

// headerBufferBytes holds a usual page header. More would be copied twice, and held for every column.
const headerBufferBytes = 256

// pandasIndex matches the columns in which pandas' two engines save an index that has no name.
var pandasIndex = regexp.MustCompile(`^(__index_level_\d+__|index)$`)

// flatColumns returns, by name, the columns that hold one value a row.
func (t *Table) flatColumns() map[string]*parquet.Column {
	columns := map[string]*parquet.Column{}
	for _, c := range t.content.Root().Columns() {
		if isFlat(c) {
			columns[c.Name()] = c
		}
	}
	return columns
}

func isFlat(c *parquet.Column) bool { return c.Leaf() && !c.Repeated() }

func (t *Table) findOwn() {
	for _, c := range t.content.Root().Columns() {
		isOwn := strings.HasPrefix(strings.ToLower(c.Name()), input.OwnPrefix)
		if isOwn && isFlat(c) && (&column{Column: c}).holdsNumbers() {
			t.Own = append(t.Own, strings.Clone(c.Name())) // a name points into the whole footer
		}
	}
}

func (t *Table) findSampleFields() error {
	columns := t.flatColumns()
	for i, f := range sampleFields {
		t.samples[i] = columns[f.name]
		isNeeded := !f.droppable
		if t.NoMetadata != nil {
			isNeeded = i == labelColumn
		}
		if isNeeded && t.samples[i] == nil {
			return fmt.Errorf("the table has no column %q", f.name)
		}
	}
	// Without its signatures and hashes the table is not ours, and columns of our names may hold anything.
	if !t.HasSignatures() {
		for _, field := range []int{sha256Column, sizeColumn, caveatColumn, signatureColumn} {
			t.samples[field] = nil
		}
	}
	if t.samples[groupColumn] == nil && !t.HasSignatures() {
		t.samples[groupColumn] = t.samples[copyGroupColumn]
	}
	t.samples[copyGroupColumn] = nil // copies are found afresh, since rows may have come and gone
	return nil
}

// HasSignatures reports whether the rows have their signatures and hashes.
func (t *Table) HasSignatures() bool {
	return t.samples[signatureColumn] != nil && t.samples[sha256Column] != nil
}

func (t *Table) findIgnored() {
	if t.NoMetadata != nil {
		return // any column may be a descriptor's
	}
	known := map[string]bool{}
	for _, name := range slices.Concat(t.Schema.Columns, t.Own) {
		known[name] = true
	}
	for _, f := range sampleFields {
		known[f.name] = true
	}
	_, isFromPandas := t.content.Lookup("pandas")
	for _, c := range t.content.Root().Columns() {
		isIndex := isFromPandas && pandasIndex.MatchString(c.Name())
		if !known[c.Name()] && !isIndex {
			t.Ignored = append(t.Ignored, strings.Clone(c.Name()))
		}
	}
}

// Select chooses the columns that Rows reads as values. At first they are those of the Schema.
func (t *Table) Select(names []string) error {
	columns := t.flatColumns()
	var values []*parquet.Column
	for _, name := range names {
		c := column{Column: columns[name]}
		if c.Column == nil {
			return fmt.Errorf("it has no column %q", name)
		}
		if !c.holdsNumbers() {
			return fmt.Errorf("column %q holds neither floats nor integers", name)
		}
		values = append(values, c.Column)
	}
	t.values = values
	t.selected = names
	return nil
}

// Len returns the number of rows.
func (t *Table) Len() int { return int(t.content.NumRows()) }

// Close closes the file.
func (t *Table) Close() error { return t.file.Close() }
