package lzma

import (
	"bufio"
	"errors"
	"io"
)

// The first byte of a chunk. From controlPacked on, each also resets what those before it do.
const (
	controlEnd              = 0x00
	controlStoredDictionary = 0x01 // stored, and resets the dictionary
	controlStored           = 0x02
	controlPacked           = 0x80
	controlModel            = 0xa0
	controlProperties       = 0xc0
	controlDictionary       = 0xe0
)

// MaxChunkHeader is the length of the longest header of a chunk.
const MaxChunkHeader = 6

// A chunk is what is left of the piece of LZMA2 at hand, and what the pieces before it have set.
type chunk struct {
	isStored         bool
	packed, unpacked int

	hasDictionary, hasProperties bool
	properties                   Properties
}

// Dictionary2 returns the size of dictionary that the one byte of LZMA2's properties stands for.
func Dictionary2(code byte) int64 { return int64(2|code&1) << (min(code, 40)/2 + 11) }

// ChunkSizes reads the header of a chunk of LZMA2. It returns the lengths of the header, of the input after it, and of
// the output. They are all zero if data does not start with a whole header.
func ChunkSizes(data []byte) (header, packed, unpacked int) {
	if len(data) == 0 {
		return 0, 0, 0
	}
	header = chunkHeaderBytes(data[0])
	if header == 1 || len(data) < header {
		return 0, 0, 0
	}
	unpacked = 1 + int(be.Uint16(data[1:]))
	if data[0] < controlPacked {
		return header, unpacked, unpacked
	}
	return header, 1 + int(be.Uint16(data[3:])), unpacked + int(data[0]&0x1f)<<16
}

func chunkHeaderBytes(control byte) int {
	switch {
	case control >= controlProperties:
		return MaxChunkHeader
	case control >= controlPacked:
		return 5
	case control == controlStored || control == controlStoredDictionary:
		return 3
	}
	return 1
}

// Reset2 starts on a stream of LZMA2.
func (r *Reader) Reset2(source *bufio.Reader, dictionary int) {
	r.start(source, dictionary)
	r.isLZMA2 = true
	r.chunk = chunk{}
}

// startChunk returns io.EOF after the last.
func (r *Reader) startChunk() error {
	first, err := r.source.Peek(1)
	if err != nil {
		return unexpected(err)
	}
	control := first[0]
	header, err := take(r.source, chunkHeaderBytes(control))
	if err != nil {
		return err
	}
	if control == controlEnd {
		return io.EOF
	}
	c := &r.chunk
	_, c.packed, c.unpacked = ChunkSizes(header)
	c.isStored = control < controlPacked
	if control == controlStoredDictionary || control >= controlDictionary {
		r.forgetHistory()
		c.hasDictionary = true
		c.hasProperties = false
	}
	if control >= controlProperties {
		c.properties = NewProperties(header[5], 0)
		c.hasProperties = c.properties.LC+c.properties.LP <= 4 && c.properties.PB <= 4
	}
	switch {
	case c.unpacked == 0 || !c.hasDictionary:
		return ErrCorrupt
	case c.isStored:
		return nil
	case !c.hasProperties || c.packed < rangeStartBytes:
		return ErrCorrupt
	case control >= controlModel:
		r.state.ResetModel(c.properties.LC, c.properties.LP, c.properties.PB)
	}
	c.packed -= rangeStartBytes
	return startRange(&r.state.RangeDecoder, r.source)
}

// decodeChunk fills the window up to its End, or the chunk's.
func (r *Reader) decodeChunk() error {
	s, c := &r.state, &r.chunk
	start := s.At
	s.End = min(s.End, start+c.unpacked)
	if c.isStored {
		n, err := io.ReadFull(r.source, s.Window[start:s.End])
		s.At += n
		c.unpacked -= n
		return unexpected(err)
	}
	consumed, err := r.decode(c.packed)
	c.packed -= consumed
	c.unpacked -= s.At - start
	hasLeftovers := c.packed > 0 || s.Pending > 0 || s.Code != 0
	if errors.Is(err, io.EOF) || err == nil && c.unpacked == 0 && hasLeftovers { // a chunk has no end marker
		return ErrCorrupt
	}
	return err
}
