// Package wire is the little-endian encoding inside model files: counts, and
// slices of numbers. A Reader never allocates more than its input could fill.
package wire

import (
	"encoding/binary"
	"errors"
	"math"
)

// Number is a type that Put and Get can carry.
type Number interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | uint64 | float32 | float64
}

// A Writer collects encoded values. Its zero value is ready to use.
type Writer struct{ data []byte }

// Bytes returns all that was written.
func (w *Writer) Bytes() []byte { return w.data }

// Int writes a number from 0 to 2^31-1.
func (w *Writer) Int(n int) { w.data = binary.LittleEndian.AppendUint32(w.data, uint32(n)) }

// Blob writes bytes, with their length.
func (w *Writer) Blob(b []byte) { Put(w, b) }

// Text writes a string.
func (w *Writer) Text(s string) { w.Blob([]byte(s)) }

// Put writes a slice, with its length.
func Put[T Number](w *Writer, values []T) {
	w.Int(len(values))
	w.data, _ = binary.Append(w.data, binary.LittleEndian, values) // cannot fail for a Number
}

// A Reader decodes what a Writer wrote. After its first error, every read gives zero or nil.
type Reader struct {
	data []byte
	err  error
}

// NewReader reads from data.
func NewReader(data []byte) *Reader { return &Reader{data: data} }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Close returns the first error, counting unread bytes as one.
func (r *Reader) Close() error {
	r.Require(len(r.data) == 0, "bytes left over")
	return r.err
}

// Require records problem as the error unless ok, and reports whether all is still well.
func (r *Reader) Require(ok bool, problem string) bool {
	if !ok && r.err == nil {
		r.err = errors.New(problem)
	}
	return r.err == nil
}

func (r *Reader) take(count, size int) []byte {
	if !r.Require(count <= len(r.data)/size, "cut short") {
		return nil
	}
	taken := r.data[: count*size : count*size]
	r.data = r.data[count*size:]
	return taken
}

// Int reads a number from 0 to 2^31-1.
func (r *Reader) Int() int {
	b := r.take(1, 4)
	if r.err != nil || !r.Require(binary.LittleEndian.Uint32(b) <= math.MaxInt32, "number out of range") {
		return 0
	}
	return int(binary.LittleEndian.Uint32(b))
}

// Count reads how many items follow, each of which must take four bytes or more.
func (r *Reader) Count() int {
	n := r.Int()
	if !r.Require(n <= len(r.data)/4, "cut short") {
		return 0
	}
	return n
}

// Blob reads bytes. The result shares the reader's memory.
func (r *Reader) Blob() []byte { return r.take(r.Int(), 1) }

// Text reads a string.
func (r *Reader) Text() string { return string(r.Blob()) }

// Get reads a slice. NaN and infinity are errors.
func Get[T Number](r *Reader) []T {
	count := r.Int()
	encoded := r.take(count, binary.Size(T(0)))
	if r.err != nil {
		return nil
	}
	values := make([]T, count)
	_, _ = binary.Decode(encoded, binary.LittleEndian, values) // take checked the length
	for _, v := range values {
		if v*0 != 0 {
			r.Require(false, "a value is not finite")
			return nil
		}
	}
	return values
}

// GetN reads a slice that must hold n values.
func GetN[T Number](r *Reader, n int) []T {
	values := Get[T](r)
	if !r.Require(len(values) == n, "a table has the wrong size") {
		return nil
	}
	return values
}
