package table

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"

	"github.com/parquet-go/parquet-go"
)

// A Table is an open Parquet feature table, as malgrain wrote it or as another tool saved it again.
type Table struct {
	Schema  Schema
	Ignored []string // the columns that a user added, which are not read

	file    *os.File
	content *parquet.File
	samples [len(sampleFields)]*parquet.Column // nil for one that was dropped
	values  []*parquet.Column
}

// Open opens a table and checks its metadata and columns. Errors name the path.
func Open(path string) (*Table, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // never wait on a FIFO
	if err != nil {
		return nil, err
	}
	t := &Table{file: file}
	if err := t.readFooter(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func (t *Table) readFooter() (err error) {
	defer catchPanic(&err)
	info, err := t.file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	if err := checkFooter(t.file, info.Size()); err != nil {
		return err
	}
	t.content, err = parquet.OpenFile(t.file, info.Size(),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(headerBufferBytes))
	if err != nil {
		return errFooter
	}
	if t.Schema, err = decodeSchema(t.content); err != nil {
		return err
	}
	return t.findColumns()
}

// headerBufferBytes holds a usual page header. More would be copied twice, and held for every column.
const headerBufferBytes = 256

// pandasIndex matches the columns in which pandas' two engines save an index that has no name.
var pandasIndex = regexp.MustCompile(`^(__index_level_\d+__|index)$`)

func (t *Table) findColumns() error {
	unused := map[string]*parquet.Column{}
	for _, c := range t.content.Root().Columns() {
		unused[c.Name()] = c
	}
	take := func(name string) *parquet.Column {
		c := unused[name]
		if c == nil || !c.Leaf() || c.Repeated() {
			return nil
		}
		delete(unused, name)
		return c
	}
	for i, f := range sampleFields {
		if t.samples[i] = take(f.name); t.samples[i] == nil && !f.droppable {
			return fmt.Errorf("the table has no column %q", f.name)
		}
	}
	t.samples[copyGroupColumn] = nil // copies are found afresh, since rows may have come and gone
	for _, name := range t.Schema.Columns {
		c := column{Column: take(name)}
		if c.Column == nil {
			return fmt.Errorf("the table has no column %q", name)
		} else if !c.holdsNumbers() {
			return fmt.Errorf("column %q holds neither floats nor integers", name)
		}
		t.values = append(t.values, c.Column)
	}
	_, isFromPandas := t.content.Lookup("pandas")
	for _, c := range t.content.Root().Columns() {
		if unused[c.Name()] != nil && (!isFromPandas || !pandasIndex.MatchString(c.Name())) {
			t.Ignored = append(t.Ignored, strings.Clone(c.Name())) // a name points into the whole footer
		}
	}
	return nil
}

// Len returns the number of rows.
func (t *Table) Len() int { return int(t.content.NumRows()) }

// Close closes the file.
func (t *Table) Close() error { return t.file.Close() }
