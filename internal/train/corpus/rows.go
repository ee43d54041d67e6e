package corpus

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/malgrain/malgrain/internal/base/spill"
	"github.com/malgrain/malgrain/internal/describe"
)

// add appends an entry, and moves its values, which are most of its size, to where they need not take memory.
func (c *Corpus) add(e Entry) error {
	if c.values == nil {
		c.values = new(spill.Buffer)
	}
	e.stored = c.values
	e.offset = c.values.Size()
	_, err := c.values.Write(asBytes(e.Values))
	e.Values = nil
	c.Entries = append(c.Entries, e)
	return err
}

func asBytes(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

// A RowReader returns an entry's values in buffer, which it grows as needed. It is safe for concurrent use.
type RowReader func(buffer []float32, entry int) ([]float32, error)

// Rows returns a reader of features, which must be among the corpus's.
func (c *Corpus) Rows(features describe.Features) RowReader {
	return func(buffer []float32, entry int) ([]float32, error) {
		e := &c.Entries[entry]
		row := slices.Grow(buffer[:0], features.Len())[:features.Len()]
		for _, to := range features {
			from := c.Features.Named(to.Name)
			dst := row[to.Start:to.End]
			if e.stored == nil {
				copy(dst, e.Values[from.Start:])
			} else if _, err := e.stored.ReadAt(asBytes(dst), e.offset+int64(4*from.Start)); err != nil {
				return nil, fmt.Errorf("read the features back: %w", err)
			}
		}
		return row, nil
	}
}
