package plot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// A plainPNGDecoder is the fast path for the PNGs that plots are saved as:
// 8- and 4-bit grey and 8-bit RGB, not interlaced.
type plainPNGDecoder struct {
	inflater   io.Reader
	source     bytes.Reader // a type that the inflater has a loop of its own for
	compressed []byte
	lines      []byte // a strip of rows as stored, each after its filter byte
	packed     []byte // two rows: zeros to stand above the first, or the latest 4-bit ones
}

// plainPNGMemory is the most that plainPNGDecoder.decode allocates.
func plainPNGMemory(outline pngOutline) int {
	return outline.width*outline.height*outline.channels() + outline.compressed + 3*outline.rowBytes() + libraryOverhead
}

// decode writes the picture's samples to memory borrowed from *kept.
func (d *plainPNGDecoder) decode(file []byte, outline pngOutline, kept *[]byte) (Picture, error) {
	defer d.source.Reset(nil) // it may refer to a buffer too large to keep
	if err := d.start(file, outline.compressed); err != nil {
		return Picture{}, err
	}
	p := Picture{Width: outline.width, Height: outline.height, Channels: outline.channels()}
	p.samples = borrow(kept, p.Len()+kernel.UnfilterSlack)[:p.Len()]
	sum, err := d.readRows(p.samples, outline.pngHeader)
	if err != nil {
		return Picture{}, err
	}
	if err := d.finish(sum); err != nil {
		return Picture{}, err
	}
	return p.collapsed(), nil
}

// start verifies every chunk and points the inflater at the joined image data.
func (d *plainPNGDecoder) start(file []byte, compressedBytes int) error {
	stream := borrow(&d.compressed, compressedBytes)[:0]
	for c := range chunks(file) {
		if !c.intact() {
			return fmt.Errorf("%w: a PNG chunk fails its checksum", ErrDamaged)
		}
		if c.is("IDAT") {
			stream = append(stream, c.body()...)
		}
	}
	// RFC 1950: deflate, a window of at most 32 KiB, no preset dictionary, and a check.
	const zlibMask, zlibDeflate, zlibCheck = 0x8f20, 0x0800, 31
	if len(stream) < 2 {
		return fmt.Errorf("%w: the PNG has no pixel data", ErrTruncated)
	}
	if header := binary.BigEndian.Uint16(stream); header&zlibMask != zlibDeflate || header%zlibCheck != 0 {
		return fmt.Errorf("%w: the PNG's pixel data has a bad zlib header", ErrDamaged)
	}
	d.source.Reset(stream[2:])
	if d.inflater == nil {
		d.inflater = flate.NewReader(&d.source)
		return nil
	}
	return d.inflater.(flate.Resetter).Reset(&d.source, nil)
}

// readRows fills samples, and returns the checksum of what it inflated.
func (d *plainPNGDecoder) readRows(samples []byte, header pngHeader) (uint32, error) {
	step, rowLen := header.channels(), header.rowBytes()
	stride, lineLen := header.width*step, 1+rowLen
	stripRows := min(rowsPerStrip(lineLen), header.height)
	lines := borrow(&d.lines, stripRows*lineLen+kernel.UnfilterSlack)
	packed := borrow(&d.packed, 2*(rowLen+kernel.UnfilterSlack))
	above, spare := packed[:rowLen], packed[len(packed)/2:][:rowLen]
	clear(above)

	sum := uint32(1)
	for top := 0; top < header.height; top += stripRows {
		strip := lines[:min(stripRows, header.height-top)*lineLen]
		if _, err := io.ReadFull(d.inflater, strip); err != nil {
			return 0, nameCause(err)
		}
		sum = kernel.UpdateAdler32(sum, strip)
		for ; len(strip) > 0; strip, samples = strip[lineLen:], samples[stride:] {
			row := samples[:stride]
			if header.depth == 4 {
				row, spare = spare, above
			}
			if !kernel.Unfilter(strip[0], row, strip[1:], above, step) {
				return 0, fmt.Errorf("%w: PNG has no row filter %d", ErrDamaged, strip[0])
			}
			if header.depth == 4 {
				kernel.UnpackNibbles(samples[:stride], row)
			}
			above = row
		}
	}
	return sum, nil
}

// finish checks that the stream ends after the last row, with the checksum sum.
func (d *plainPNGDecoder) finish(sum uint32) error {
	word := resized(&d.lines, 4)
	switch n, err := io.ReadFull(d.inflater, word[:1]); {
	case n > 0:
		return fmt.Errorf("%w: the PNG has more pixel data than pixels", ErrDamaged)
	case !errors.Is(err, io.EOF):
		return nameCause(err)
	}
	if _, err := io.ReadFull(&d.source, word); err != nil {
		return nameCause(err)
	}
	if binary.BigEndian.Uint32(word) != sum {
		return fmt.Errorf("%w: the PNG's pixel data fails its checksum", ErrDamaged)
	}
	return nil
}
