package table

import (
	"bufio"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

const (
	// groupBytes is the size of a row group, which the writer holds in memory. Smaller groups cost the reader
	// instead: it holds 0.7 KB for each column of each.
	groupBytes = 160 << 20
	// pageBytes is what the writer and the reader hold of every column at once. Smaller pages are slower.
	pageBytes = 16 << 10
	// batchRows is how many rows are transposed at a time. More would fall out of the processor's cache.
	batchRows = 32
)

// The values of the split column.
const (
	splitTrain   = "train"
	splitHeldOut = "val"
)

// Split returns the row's value in that column.
func (row *Row) Split() string {
	if row.HeldOut {
		return splitHeldOut
	}
	return splitTrain
}

var errClosed = errors.New("the table is closed")

type parquetWriter struct {
	schema Schema
	file   *joinedFile
	group  *parquet.GenericWriter[any] // writes one row group to file
	err    error                       // ends all writing

	groupSize int
	batch     []float64 // row by row
	cells     []parquet.Value
}

// NewParquetWriter writes a table that [Open] and other tools read. The same rows always give the same bytes.
func NewParquetWriter(w io.Writer, s Schema) Writer {
	metadata, err := s.encode()
	if err != nil {
		return &parquetWriter{err: err}
	}
	root := s.node()
	options := []parquet.WriterOption{
		parquet.NewSchema("schema", root), parquet.KeyValueMetadata(metadataKey, metadata),
		parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain), // which every reader knows
		parquet.PageBufferSize(pageBytes), parquet.WriteBufferSize(0), parquet.DataPageStatistics(false),
	}
	for _, field := range root.Fields() {
		options = append(options, parquet.SkipPageBounds(field.Name()))
	}
	file := &joinedFile{out: bufio.NewWriterSize(w, 256<<10)}
	return &parquetWriter{schema: s, file: file, group: parquet.NewGenericWriter[any](file, options...)}
}

// An orderedGroup keeps its fields in the order given, where a [parquet.Group] sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (s *Schema) node() orderedGroup {
	root := orderedGroup{Group: parquet.Group{}}
	add := func(name string, node parquet.Node) {
		root.Group[name] = node
		root.fields = append(root.fields, parquet.Group{name: node}.Fields()...)
	}
	for _, f := range sampleFields[:s.fieldCount()] {
		add(f.name, f.node)
	}
	for _, name := range s.Columns {
		add(name, parquet.Leaf(parquet.DoubleType))
	}
	return root
}

// cells returns the values of sampleFields.
func (row *Row) cells() [len(sampleFields)]parquet.Value {
	text := func(s string) parquet.Value { return parquet.ByteArrayValue([]byte(escape(s))) }
	date := parquet.NullValue()
	copyGroup := parquet.NullValue()
	if !row.Date.IsZero() {
		date = parquet.Int64Value(row.Date.UnixMicro()).Level(0, 1, dateColumn)
	}
	if row.CopyGroup > 0 {
		copyGroup = parquet.Int64Value(int64(row.CopyGroup)).Level(0, 1, copyGroupColumn)
	}
	return [...]parquet.Value{
		pathColumn:      text(row.Path),
		labelColumn:     text(row.Label),
		sha256Column:    parquet.ByteArrayValue(hex.AppendEncode(nil, row.SHA256[:])),
		sizeColumn:      parquet.Int64Value(row.Size),
		groupColumn:     text(row.Group),
		dateColumn:      date,
		splitColumn:     text(row.Split()),
		caveatColumn:    text(row.Caveat),
		copyGroupColumn: copyGroup,
		signatureColumn: parquet.ByteArrayValue(row.Signature),
		foldColumn:      text(row.Fold),
	}
}

func (w *parquetWriter) Write(row *Row) error {
	if w.err != nil {
		return w.err
	}
	if err := checkValues(row.Values, w.schema.Columns); err != nil {
		return fmt.Errorf("%q: %w", row.Path, err)
	}
	cells := row.cells()
	for i, cell := range cells[:w.schema.fieldCount()] {
		w.cells = append(w.cells[:0], cell)
		w.writeCells(i)
	}
	w.batch = append(w.batch, row.Values...)
	w.groupSize += len(row.Path) + len(row.Label) + len(row.Group) + 2*len(row.SHA256) + len(row.Signature) + 8*len(row.Values)
	if w.groupSize >= groupBytes {
		w.endGroup()
	} else if len(w.batch) == batchRows*len(row.Values) {
		w.writeBatch()
	}
	return w.err
}

func (w *parquetWriter) writeCells(column int) {
	if w.err == nil {
		_, w.err = w.group.ColumnWriters()[column].WriteRowValues(w.cells)
	}
}

func (w *parquetWriter) writeBatch() {
	batch := w.batch
	width := len(w.schema.Columns)
	if len(batch) == 0 {
		return
	}
	cells := slices.Grow(w.cells[:0], batchRows)[:len(batch)/width]
	w.cells = cells
	w.batch = batch[:0]
	for column := range width {
		for i := range cells {
			cells[i] = parquet.DoubleValue(batch[i*width+column])
		}
		w.writeCells(w.schema.fieldCount() + column)
	}
}

func (w *parquetWriter) endGroup() {
	w.writeBatch()
	if w.err == nil {
		w.groupSize = 0
		w.err = w.file.add(w.group)
	}
}

func (w *parquetWriter) Close() error {
	w.endGroup()
	if w.err == nil {
		w.err = w.file.close()
	}
	err := w.err
	w.err = cmp.Or(err, errClosed)
	return err
}
