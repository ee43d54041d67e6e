package plot

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/malgrain/malgrain/internal/base/inflate"
	"github.com/malgrain/malgrain/internal/base/kernel"
)

// A plainPNGDecoder is the fast path for the PNGs that plots are saved as:
// 8- and 4-bit grey and 8-bit RGB, not interlaced.
type plainPNGDecoder struct {
	inflater   inflate.Decoder
	compressed []byte
	packed     []byte // two rows: zeros to stand above the first, or the latest 4-bit ones
}

// plainPNGMemory is the most that plainPNGDecoder.decode allocates.
func plainPNGMemory(outline pngOutline) int {
	return outline.workBytes() + outline.compressed + 2*outline.rowBytes() + libraryOverhead
}

// storedBytes is the length of the inflated data: each row after its filter byte.
func (h pngHeader) storedBytes() int { return h.height * (1 + h.rowBytes()) }

// workBytes is the length of a buffer with the inflated data at its end, in which
// the samples can be written from the start without overtaking the row being read.
func (h pngHeader) workBytes() int {
	return max(h.width*h.height*h.channels(), h.storedBytes()) + h.rowBytes() + 2*kernel.UnfilterSlack
}

// decode writes the picture's samples to memory borrowed from *kept.
func (d *plainPNGDecoder) decode(file []byte, outline pngOutline, kept *[]byte) (Picture, error) {
	stream, err := d.joinImageData(file, outline.compressed)
	if err != nil {
		return Picture{}, err
	}
	work := borrow(kept, outline.workBytes())
	end := len(work) - kernel.UnfilterSlack
	lines := work[end-outline.storedBytes() : end]
	if err := d.inflateExactly(lines, stream); err != nil {
		return Picture{}, err
	}
	p := Picture{Width: outline.width, Height: outline.height, Channels: outline.channels()}
	p.samples = work[:p.Len()]
	if err := d.unfilter(p.samples, lines, outline.pngHeader); err != nil {
		return Picture{}, err
	}
	return p.collapsed(), nil
}

// joinImageData verifies every chunk, and returns the zlib stream.
func (d *plainPNGDecoder) joinImageData(file []byte, compressedBytes int) ([]byte, error) {
	stream := borrow(&d.compressed, compressedBytes)[:0]
	for c := range chunks(file) {
		if !c.intact() {
			return nil, fmt.Errorf("%w: a PNG chunk fails its checksum", ErrDamaged)
		}
		if c.is("IDAT") {
			stream = append(stream, c.body()...)
		}
	}
	return stream, nil
}

// inflateExactly fills lines from a zlib stream, which must hold no more and no less.
func (d *plainPNGDecoder) inflateExactly(lines, stream []byte) error {
	// RFC 1950: deflate, a window of at most 32 KiB, no preset dictionary, and a check.
	const zlibMask, zlibDeflate, zlibCheck = 0x8f20, 0x0800, 31
	if len(stream) < 2 {
		return fmt.Errorf("%w: the PNG has no pixel data", ErrTruncated)
	}
	header := binary.BigEndian.Uint16(stream)
	if header&zlibMask != zlibDeflate || header%zlibCheck != 0 {
		return fmt.Errorf("%w: the PNG's pixel data has a bad zlib header", ErrDamaged)
	}
	d.inflater.Reset(inflate.Deflate)
	out, consumed, err := d.inflater.Decode(lines[:0:len(lines)], stream[2:])
	trailer := stream[2+consumed:]
	switch {
	case errors.Is(err, inflate.ErrFull):
		return fmt.Errorf("%w: the PNG has more pixel data than pixels", ErrDamaged)
	case err != nil:
		return nameCause(err)
	case len(out) < len(lines) || len(trailer) < 4:
		return ErrTruncated
	case binary.BigEndian.Uint32(trailer) != kernel.UpdateAdler32(1, lines):
		return fmt.Errorf("%w: the PNG's pixel data fails its checksum", ErrDamaged)
	}
	return nil
}

// unfilter fills samples from the rows as stored.
func (d *plainPNGDecoder) unfilter(samples, lines []byte, header pngHeader) error {
	step, rowLen := header.channels(), header.rowBytes()
	stride, lineLen := header.width*step, 1+rowLen
	packed := borrow(&d.packed, 2*(rowLen+kernel.UnfilterSlack))
	above, spare := packed[:rowLen], packed[len(packed)/2:][:rowLen]
	clear(above)
	for y := range header.height {
		line := lines[y*lineLen:][:lineLen]
		pixels := samples[y*stride:][:stride]
		row := pixels
		if header.depth == 4 {
			row, spare = spare, above
		}
		if !kernel.Unfilter(line[0], row, line[1:], above, step) {
			return fmt.Errorf("%w: PNG has no row filter %d", ErrDamaged, line[0])
		}
		if header.depth == 4 {
			kernel.UnpackNibbles(pixels, row)
		}
		above = row
	}
	return nil
}
