// Package inflate decodes DEFLATE (RFC 1951) and Deflate64.
//
// The Go packages that come near libdeflate's speed need cgo, and none reads Deflate64.
package inflate

import (
	"errors"
	"io"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// A Format is a variant of DEFLATE.
type Format int

// The formats.
const (
	Deflate Format = iota
	// Deflate64 has a history of 64 KiB, and matches as long.
	Deflate64
	// NSIS is Deflate or oldNSIS, as a stream's first stored block tells.
	NSIS
	// oldNSIS has no complement after a stored block's length.
	oldNSIS
)

var (
	// ErrCorrupt says that the input breaks the format's rules.
	ErrCorrupt = errors.New("corrupt deflate stream")
	// ErrFull says that the stream holds more than the output has room for.
	ErrFull = errors.New("the deflate stream is longer than allowed")
)

// A phase is what comes next in a stream.
type phase int

const (
	atHeader phase = iota
	inStoredBlock
	inCodedBlock
	atEnd
)

// A Decoder decodes one stream after another, from buffer to buffer. It takes 35 KB, and so is worth keeping.
// The zero value is ready for a stream of Deflate.
type Decoder struct {
	format     Format
	phase      phase
	isLast     bool // whether the block at hand is the last
	storedLeft int  // bytes, in a stored block
	hasFixed   bool // whether the tables hold the fixed codes
	state      kernel.Inflation
}

// Reset starts on a new stream.
func (d *Decoder) Reset(format Format) {
	d.hasFixed = d.hasFixed && format == d.format
	d.format = format
	d.phase = atHeader
	d.state.Bit = 0
	d.state.Pending = 0
}

// Decode appends to dst within its capacity, all of which it may overwrite. What dst holds already is the history
// that matches refer to. It returns the longer dst, and how many bytes of src it consumed, also with an error.
//
// The error is nil at the end of the stream. After ErrFull or io.ErrUnexpectedEOF, another call goes on
// from src[consumed:], given more room or more input.
func (d *Decoder) Decode(dst, src []byte) (out []byte, consumed int, err error) {
	s := &d.state
	s.In, s.Out = src, dst
	for err == nil && d.phase != atEnd {
		err = d.step()
	}
	if d.phase == atEnd {
		s.Bit = wholeBytes(s.Bit) * 8
	}
	out, consumed = s.Out, s.Bit/8
	s.Bit %= 8
	s.In, s.Out = nil, nil // a kept decoder must not keep them alive
	return out, consumed, err
}

// Append is Decode for output of unknown size. It grows dst as needed, and returns ErrFull at a length of limit.
func (d *Decoder) Append(dst, src []byte, limit int) (out []byte, consumed int, err error) {
	const firstRoom = 4 << 10
	limit = max(limit, len(dst))
	for {
		out, n, err := d.Decode(dst[:len(dst):min(cap(dst), limit)], src[consumed:])
		dst = dst[:len(out)]
		consumed += n
		if !errors.Is(err, ErrFull) || len(dst) == limit {
			return dst, consumed, err
		}
		dst = slices.Grow(dst, min(max(len(dst), firstRoom), limit-len(dst)))
	}
}

func (d *Decoder) step() error {
	switch d.phase {
	case atHeader:
		return d.readHeader()
	case inStoredBlock:
		return d.copyStored()
	}
	switch d.state.Run() {
	case kernel.NeedsInput:
		return io.ErrUnexpectedEOF
	case kernel.NeedsRoom:
		return ErrFull
	case kernel.Corrupt:
		return ErrCorrupt
	}
	d.endBlock()
	return nil
}

func (d *Decoder) copyStored() error {
	s := &d.state
	input := s.In[s.Bit/8:]
	n := min(d.storedLeft, len(input), cap(s.Out)-len(s.Out))
	s.Out = append(s.Out, input[:n]...)
	s.Bit += 8 * n
	d.storedLeft -= n
	switch {
	case d.storedLeft == 0:
		d.endBlock()
		return nil
	case n == len(input):
		return io.ErrUnexpectedEOF
	}
	return ErrFull
}

func (d *Decoder) endBlock() {
	d.phase = atHeader
	if d.isLast {
		d.phase = atEnd
	}
}

func wholeBytes(bits int) int { return (bits + 7) / 8 }
