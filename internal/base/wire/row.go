package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// AppendRow appends what w holds, behind its 32-bit length, so that rows can follow one another in a stream.
func AppendRow(stream []byte, w *Writer) []byte {
	return append(binary.LittleEndian.AppendUint32(stream, uint32(len(w.Bytes()))), w.Bytes()...)
}

// ReadRow reads the next row of a stream into buffer, which it grows as needed. limit keeps a damaged length from costing memory.
func ReadRow(stream io.Reader, buffer []byte, limit int) ([]byte, error) {
	var length uint32
	if err := binary.Read(stream, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	if int64(length) > int64(limit) {
		return nil, errors.New("a row is too long")
	}
	row := slices.Grow(buffer[:0], int(length))[:length]
	_, err := io.ReadFull(stream, row)
	return row, err
}
