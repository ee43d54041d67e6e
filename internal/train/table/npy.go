package table

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

// npyHeaderSize has room for any shape, and keeps the data aligned to 64 bytes as NumPy's format asks.
const npyHeaderSize = 128

type npyWriter struct {
	schema Schema
	file   io.WriteSeeker
	out    *bufio.Writer
	rows   int
	row    []byte
}

// NewNPYWriter writes the values alone, as a two-dimensional float64 array. w must be at its start.
func NewNPYWriter(w io.WriteSeeker, s Schema) Writer {
	out := bufio.NewWriterSize(w, 256<<10)
	// Until Close the header is blank, so that NumPy refuses an unfinished file.
	_, _ = out.Write(make([]byte, npyHeaderSize)) // fits the buffer
	return &npyWriter{schema: s, file: w, out: out}
}

func (w *npyWriter) Write(row *Row) error {
	if err := checkValues(row.Values, w.schema.Columns); err != nil {
		return fmt.Errorf("%q: %w", row.Path, err)
	}
	w.row = w.row[:0]
	for _, v := range row.Values {
		w.row = binary.LittleEndian.AppendUint64(w.row, math.Float64bits(v))
	}
	w.rows++
	_, err := w.out.Write(w.row)
	return err
}

func (w *npyWriter) Close() error {
	if err := w.out.Flush(); err != nil {
		return err
	}
	const magicAndVersion = "\x93NUMPY\x01\x00"
	const textSize = npyHeaderSize - len(magicAndVersion) - 2
	text := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", w.rows, len(w.schema.Columns))
	header := binary.LittleEndian.AppendUint16([]byte(magicAndVersion), uint16(textSize))
	if _, err := w.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if _, err := w.file.Write(fmt.Appendf(header, "%-*s\n", textSize-1, text)); err != nil {
		return err
	}
	_, err := w.file.Seek(0, io.SeekEnd)
	return err
}
