// Package lzma decodes LZMA and LZMA2, and undoes the filters that 7z and xz put before them.
//
// Packers and installers do not say truly, or at all, how much a stream holds, and an installer has thousands of
// streams. So the window grows with the output and is kept between streams. ulikunitz/xz allocates the whole
// dictionary for each, and is several times slower.
package lzma

import (
	"bufio"
	"errors"
	"io"
	"math"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

const (
	minDictionary = 4 << 10 // the specification reads any smaller size as this
	firstWindow   = 64 << 10
	// maxRead keeps the assembly, which cannot be interrupted, from holding up the garbage collector.
	maxRead = 256 << 10
)

// ErrCorrupt says that the stream breaks the format's rules.
var ErrCorrupt = errors.New("corrupt LZMA stream")

// Properties are what a stream's container says of it.
type Properties struct {
	LC, LP, PB uint8 // bits of context: of the last byte and of the position for a literal, of the position for a match
	Dictionary int
}

// NewProperties unpacks the byte in which most containers store the bits of context.
func NewProperties(packed byte, dictionary int) Properties {
	return Properties{LC: packed % 9, LP: packed / 9 % 5, PB: packed / 45, Dictionary: dictionary}
}

// ModelBytes is the memory that the probabilities of literals take: usually 12 KiB, and at most 6 MiB.
// It is filled for each stream, however short.
func (p Properties) ModelBytes() int64 { return 2 * 0x300 << (p.LC + p.LP) }

// A Reader decodes one stream after another. Call Reset or Reset2 before each.
// It takes nothing from its source that lies after the stream's end.
type Reader struct {
	source *bufio.Reader
	state  kernel.LZMA
	err    error

	isLZMA2 bool
	chunk   chunk // in LZMA2
}

// Reset starts on a stream of LZMA. One without an end marker must not be read past its size.
func (r *Reader) Reset(source *bufio.Reader, p Properties) {
	r.start(source, p.Dictionary)
	r.isLZMA2 = false
	if p.LC > 8 || p.LP > 4 || p.PB > 4 {
		r.err = ErrCorrupt
		return
	}
	r.state.ResetModel(p.LC, p.LP, p.PB)
	r.err = startRange(&r.state.RangeDecoder, source)
}

func (r *Reader) start(source *bufio.Reader, dictionary int) {
	s := &r.state
	r.source = source
	r.err = nil
	s.Dictionary = max(dictionary, minDictionary)
	s.Window = s.Window[:min(max(cap(s.Window)-kernel.WindowSlack, 0), r.fullWindow())]
	r.forgetHistory()
}

func (r *Reader) forgetHistory() {
	r.state.At = 0
	r.state.IsWrapped = false
}

// fullWindow is the length at which the window stops growing, and wraps.
func (r *Reader) fullWindow() int { return (r.state.Dictionary + kernel.WindowSlack + 15) &^ 15 }

// rangeStartBytes is the length of what starts the range decoder: a zero, and the first code.
const rangeStartBytes = 5

func startRange(d *kernel.RangeDecoder, source *bufio.Reader) error {
	start, err := take(source, rangeStartBytes)
	if err != nil {
		return err
	}
	d.Span = math.MaxUint32
	d.Code = be.Uint32(start[1:])
	return nil
}

// take returns the next n bytes, which are valid until the next read.
func take(source *bufio.Reader, n int) ([]byte, error) {
	data, err := source.Peek(n)
	_, _ = source.Discard(len(data)) // they are buffered
	return data, unexpected(err)
}

// Read returns io.EOF at the end marker.
func (r *Reader) Read(p []byte) (int, error) {
	if r.err == nil && r.isLZMA2 && r.chunk.unpacked == 0 {
		r.err = r.startChunk()
	}
	if r.err != nil {
		return 0, r.err
	}
	r.makeRoom()
	s := &r.state
	start := s.At
	s.End = min(start+min(len(p), maxRead), len(s.Window))
	if r.isLZMA2 {
		r.err = r.decodeChunk()
	} else {
		_, r.err = r.decode(math.MaxInt)
	}
	return copy(p, s.Window[start:s.At]), r.err
}

// makeRoom wraps or grows a window that is full. It grows fourfold, by steps that end at the full length.
func (r *Reader) makeRoom() {
	s := &r.state
	if s.At < len(s.Window) {
		return
	}
	length := r.fullWindow()
	if s.At == length {
		s.At = 0
		s.IsWrapped = true
		return
	}
	for length/4&^15 > max(s.At, firstWindow) {
		length = length / 4 &^ 15
	}
	grown := make([]byte, length, length+kernel.WindowSlack)
	copy(grown, s.Window)
	s.Window = grown
}

// decode fills the window up to its End, from no more than limit bytes of input.
func (r *Reader) decode(limit int) (consumed int, err error) {
	s := &r.state
	for {
		_, inputErr := r.source.Peek(min(kernel.MaxLZMASymbol, limit-consumed))
		s.In, _ = r.source.Peek(min(r.source.Buffered(), limit-consumed)) // it cannot fail, nor can Discard
		s.Next = 0
		s.IsLastInput = inputErr != nil || len(s.In) == limit-consumed
		stop := s.Run()
		n, _ := r.source.Discard(min(s.Next, len(s.In)))
		consumed += n
		switch {
		case stop == kernel.NeedsRoom:
			return consumed, nil
		case stop == kernel.Ended:
			return consumed, io.EOF
		case stop == kernel.NeedsInput && inputErr != nil:
			return consumed, unexpected(inputErr)
		case stop == kernel.Corrupt || s.IsLastInput:
			return consumed, ErrCorrupt
		}
	}
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
