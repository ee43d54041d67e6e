package result

import (
	"fmt"
	"math/bits"

	"github.com/malgrain/malgrain/plot"
)

// A Survey shows where things lie in a sample. Its size is bounded, and no program can be rebuilt from it.
type Survey struct {
	// Plot is the sample's plot at four bits a byte, shrunk if it is large.
	Plot plot.Picture
	// Width and Height are the plot's before it was shrunk.
	Width, Height int

	// Span is how many bytes lie between the plot's top and bottom, and Read is that without the last row's padding.
	Span, Read int64
	// Offsets says that those are bytes of the file. They are not for a plot that came resized, or with no layout.
	Offsets bool
	// Partial says that the file goes on, or for a plot may go on, past the layout's MaxBytes.
	Partial bool
	// Unread is by how many bytes, if that is known.
	Unread int64

	// Entropy holds bits a byte, out of EntropyBits, at each EntropyStep bytes.
	Entropy     []float64
	EntropyStep int64
	EntropyBits int
	// Sections is empty unless a PE file's headers could be read.
	Sections []Part
}

// A Part is bytes Start to End-1 of a PE file. Its Name is the file's own text, and may be anything.
type Part struct {
	Name string
	// Kind is one of PartKinds.
	Kind       string
	Start, End int64
}

// What a Part can hold.
const (
	HeadersPart  = "headers"
	CodePart     = "code"
	WritablePart = "writable data"
	ReadOnlyPart = "read-only data"
	OverlayPart  = "appended data"
)

// PartKinds lists those, in the order of a usual file.
func PartKinds() []string {
	return []string{HeadersPart, CodePart, WritablePart, ReadOnlyPart, OverlayPart}
}

// A Mark labels a place on a plot, from 0 at its top to 1 at its bottom.
type Mark struct {
	Label string
	At    float64
}

// Marks returns up to count round file offsets or, where those are not known, row numbers.
func (v *Survey) Marks(count int) []Mark {
	span := v.Span
	format := "0x%X"
	if !v.Offsets {
		span = int64(v.Height)
		format = "%d"
	}
	count = min(max(count, 1), v.Height)
	step := int64(1) << bits.Len64(uint64((span-1)/int64(count))) // a power of two
	var marks []Mark
	for at := int64(0); at < span; at += step {
		marks = append(marks, Mark{Label: fmt.Sprintf(format, at), At: float64(at) / float64(span)})
	}
	return marks
}
