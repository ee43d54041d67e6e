package table

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/malgrain/malgrain/internal/train/dataset"
)

// Rows yields the rows in order. The Row, its Signature and its Values are reused. Columns that Select left out are
// not read at all. An error is the last thing yielded. Several passes may run at once.
func (t *Table) Rows() iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		r := t.newRowReader()
		for i := range t.Len() {
			if err := r.read(i); err != nil {
				yield(nil, fmt.Errorf("%s: %w", t.file.Name(), err))
				return
			} else if !yield(&r.row, nil) {
				return
			}
		}
	}
}

type rowReader struct {
	*Table
	columns []column // those of sampleFields, then the values
	checker pageChecker
	row     Row

	nextGroup, groupEnd int
	batch, unread       []float64 // row by row
	cells               [batchRows]parquet.Value
}

func (t *Table) newRowReader() *rowReader {
	r := &rowReader{Table: t, checker: pageChecker{file: t.file, in: bufio.NewReaderSize(nil, headerBufferBytes)}}
	r.batch = make([]float64, min(batchRows, t.Len())*len(t.values))
	for _, c := range slices.Concat(t.samples[:], t.values) {
		r.columns = append(r.columns, column{Column: c})
	}
	return r
}

// startGroup checks the next row group's pages, and moves every column there.
func (r *rowReader) startGroup() error {
	group := &r.content.Metadata().RowGroups[r.nextGroup]
	chunks := r.content.RowGroups()[r.nextGroup].ColumnChunks()
	r.checker.room = spareRoom + roomPerByte*r.content.Size()
	for i := range r.columns {
		if c := &r.columns[i]; c.Column != nil {
			if err := r.checker.checkChunk(c.Column, &group.Columns[c.Index()].MetaData, group.NumRows); err != nil {
				return fmt.Errorf("column %q: %w", c.Name(), err)
			}
			c.start(chunks[c.Index()])
		}
	}
	r.nextGroup++
	r.groupEnd += int(group.NumRows)
	return nil
}

// read fills in row i, which follows the last one read.
func (r *rowReader) read(i int) (err error) {
	defer catchPanic(&err)
	for i == r.groupEnd {
		if err := r.startGroup(); err != nil {
			return err
		}
	}
	for field := range sampleFields {
		c := &r.columns[field]
		if c.Column == nil {
			continue
		}
		err = c.next(r.cells[:1])
		if err == nil {
			err = r.row.set(field, c, r.cells[0])
		}
		if err != nil {
			return cellError(i, c, err)
		}
	}
	values := r.columns[len(sampleFields):]
	width := len(values)
	if width == 0 {
		return nil
	}
	if len(r.unread) == 0 {
		rows := min(batchRows, r.groupEnd-i)
		for k := range values {
			if n, err := values[k].floats(r.batch[k:], width, r.cells[:rows]); err != nil {
				return cellError(i+n, &values[k], err)
			}
		}
		r.unread = r.batch[:rows*width]
	}
	r.row.Values = r.unread[:width:width]
	r.unread = r.unread[width:]
	if err := checkValues(r.row.Values, r.selected); err != nil {
		return fmt.Errorf("row %d, %w", i, err)
	}
	return nil
}

// cellError counts rows from 0, as pandas does.
func cellError(row int, c *column, err error) error {
	return fmt.Errorf("row %d, column %q: %w", row, c.Name(), err)
}

// set stores the value of one of sampleFields.
func (row *Row) set(field int, c *column, cell parquet.Value) (err error) {
	var data []byte
	switch {
	case cell.IsNull(), field == sizeColumn, field == dateColumn:
	case cell.Kind() == parquet.ByteArray:
		data = cell.ByteArray()
	case c.holdsIntegers() && field != signatureColumn: // a label or a group may be the number of a cluster
		data = strconv.AppendInt(nil, integer(cell), 10)
	case c.holdsNumbers() && field == foldColumn: // pandas makes floats of integers with gaps
		data = strconv.AppendFloat(nil, number(cell), 'f', -1, 64)
	default:
		return errors.New("neither text nor bytes")
	}
	switch field {
	case pathColumn:
		setText(&row.Path, data)
	case labelColumn:
		setText(&row.Label, data)
	case groupColumn:
		setText(&row.Group, data)
	case foldColumn:
		setText(&row.Fold, data)
	case caveatColumn:
		setText(&row.Caveat, data)
	case sha256Column:
		if len(data) != hex.EncodedLen(len(row.SHA256)) {
			return errors.New("not 64 hex digits")
		}
		_, err = hex.Decode(row.SHA256[:], data)
	case sizeColumn:
		row.Size = integer(cell)
		if cell.IsNull() || !c.holdsIntegers() || row.Size < 0 {
			return errors.New("not a number of bytes")
		}
	case dateColumn:
		row.Date = time.Time{}
		if !cell.IsNull() {
			row.Date, err = c.time(cell)
		}
	case splitColumn:
		row.HeldOut, err = parseSplit(string(data))
	case signatureColumn:
		row.Signature = data
	}
	return err
}

func setText(text *string, data []byte) {
	if *text != string(data) || strings.Contains(*text, escapeMark) { // rows of one label share its string
		*text = unescape(string(data))
	}
}

func parseSplit(split string) (heldOut bool, err error) {
	heldOut, isSplit := dataset.IsHeldOut(split)
	if !isSplit && split != "" {
		return false, fmt.Errorf("%.40q is not train, val or test", split)
	}
	return heldOut, nil
}
