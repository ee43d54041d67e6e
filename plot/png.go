package plot

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

// The PNG colour types.
const (
	pngGrey      = 0
	pngRGB       = 2
	pngGreyAlpha = 4
	pngRGBA      = 6
)

// maxInflation is the most that deflate can expand: 258 bytes from two bits.
const maxInflation = 1032

// pngHeader is the content of the IHDR chunk.
type pngHeader struct {
	width, height int
	depth, colour byte
	methods       [3]byte // compression, filtering and interlacing; all zero in a plain file
}

const pngHeaderBytes = 13

func (h pngHeader) marshal() []byte {
	body := binary.BigEndian.AppendUint32(nil, uint32(h.width))
	body = binary.BigEndian.AppendUint32(body, uint32(h.height))
	return append(append(body, h.depth, h.colour), h.methods[:]...)
}

func (h pngHeader) channels() int {
	switch h.colour {
	case pngGreyAlpha:
		return 2
	case pngRGB:
		return 3
	case pngRGBA:
		return 4
	}
	return 1
}

// isPlain reports whether a plainPNGDecoder can read the file.
func (h pngHeader) isPlain() bool {
	grey := h.colour == pngGrey && (h.depth == 8 || h.depth == 4)
	rgb := h.colour == pngRGB && h.depth == 8
	return (grey || rgb) && h.methods == [3]byte{}
}

// rowBytes is the length of a row before compression, without its filter byte.
func (h pngHeader) rowBytes() int { return (h.width*h.channels()*int(h.depth) + 7) / 8 }

// A chunk is a PNG chunk as stored: length, kind, body and checksum.
type chunk []byte

const chunkOverhead = 12

func (c chunk) is(kind string) bool { return string(c[4:8]) == kind }
func (c chunk) body() []byte        { return c[8 : len(c)-4] }

func (c chunk) intact() bool {
	return crc32.ChecksumIEEE(c[4:len(c)-4]) == binary.BigEndian.Uint32(c[len(c)-4:])
}

// chunks yields the whole chunks of a PNG file, up to and including IEND.
func chunks(file []byte) iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		for rest := file[len(pngSignature):]; len(rest) >= chunkOverhead; {
			size := chunkOverhead + int64(binary.BigEndian.Uint32(rest))
			if size > int64(len(rest)) || !yield(chunk(rest[:size])) || chunk(rest).is("IEND") {
				return
			}
			rest = rest[size:]
		}
	}
}

// A pngOutline is what a PNG file tells without being inflated.
type pngOutline struct {
	pngHeader
	compressed int // bytes in all IDAT chunks
}

// outlinePNG refuses a file that is too large, cut off, or too short for the size that it claims.
func outlinePNG(file []byte) (pngOutline, error) {
	var outline pngOutline
	ended := false
	for c := range chunks(file) {
		switch body := c.body(); {
		case outline.width == 0:
			if !c.is("IHDR") || len(body) != pngHeaderBytes {
				return outline, fmt.Errorf("%w: the PNG does not start with its header", ErrDamaged)
			}
			outline.pngHeader = pngHeader{
				width: int(binary.BigEndian.Uint32(body)), height: int(binary.BigEndian.Uint32(body[4:])),
				depth: body[8], colour: body[9], methods: [3]byte(body[10:]),
			}
			if err := checkSize(outline.width, outline.height); err != nil {
				return outline, err
			}
		case c.is("IDAT"):
			outline.compressed += len(body)
		case c.is("IHDR"):
			return outline, fmt.Errorf("%w: the PNG has two headers", ErrDamaged)
		}
		ended = c.is("IEND")
	}
	if !ended {
		return outline, fmt.Errorf("%w: the PNG has no end", ErrTruncated)
	}
	return outline, checkRoom(outline.width, outline.height, outline.height*outline.rowBytes()/maxInflation, outline.compressed)
}
