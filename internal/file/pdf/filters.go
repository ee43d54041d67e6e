package pdf

import (
	"bytes"
	"cmp"
	"compress/lzw"
	"encoding/ascii85"
	"errors"
	"fmt"
	"io"

	tifflzw "golang.org/x/image/tiff/lzw"

	"github.com/malgrain/malgrain/internal/base/inflate"
	"github.com/malgrain/malgrain/internal/base/kernel"
)

// maxFilters bounds the filters of one stream.
const maxFilters = 8

var (
	errFilters   = fmt.Errorf("%w of %d filters of a PDF stream", ErrLimit, maxFilters)
	errPredictor = errors.New("a stream has a predictor that is not read")
)

func isPictureFilter(name string) bool {
	switch name {
	case "DCTDecode", "DCT", "JPXDecode", "JBIG2Decode", "CCITTFaxDecode", "CCF":
		return true
	}
	return false
}

// inflate looks at neither zlib's header nor its checksum, as viewers forgive both.
func (d *Document) inflate(buffer, data []byte, limit int) ([]byte, error) {
	const headerSize, longestTail = 2, 32
	if len(data) <= headerSize {
		return nil, nil
	}
	d.inflater.Reset(inflate.Deflate)
	out, consumed, err := d.inflater.Append(buffer, data[headerSize:], limit)
	switch {
	case errors.Is(err, inflate.ErrFull):
		return out, ErrStreamSize
	case errors.Is(err, io.ErrUnexpectedEOF): // some writers leave out the last block
		return out, nil
	case len(data)-consumed > longestTail:
		return out, errDamagedStream
	}
	return out, err
}

func undoLZW(data []byte, changesEarly bool, limit int) ([]byte, error) {
	if changesEarly {
		return readUpTo(tifflzw.NewReader(bytes.NewReader(data), tifflzw.MSB, 8), limit)
	}
	return readUpTo(lzw.NewReader(bytes.NewReader(data), lzw.MSB, 8), limit)
}

func undoASCII85(data []byte, limit int) ([]byte, error) {
	data, _, _ = bytes.Cut(bytes.TrimPrefix(data, []byte("<~")), []byte("~"))
	return readUpTo(ascii85.NewDecoder(bytes.NewReader(data)), limit)
}

func readUpTo(r io.Reader, limit int) ([]byte, error) {
	out, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(out) > limit {
		return out[:limit], ErrStreamSize
	}
	return out, err
}

func undoRunLength(out, data []byte, limit int) ([]byte, error) {
	const end = 128
	for len(data) > 1 && data[0] != end {
		count := int(data[0])
		if count < end {
			literal := data[1:min(len(data), count+2)]
			out = append(out, literal...)
			data = data[1+len(literal):]
		} else {
			out = append(out, bytes.Repeat(data[1:2], 257-count)...)
			data = data[2:]
		}
		if len(out) > limit {
			return out[:limit], ErrStreamSize
		}
	}
	return out, nil
}

// undoPredictor works in place.
func (d *Document) undoPredictor(parameters object, data []byte) ([]byte, error) {
	const none, tiff, mostColumns, longestRow = 1, 2, 1 << 20, 8 << 20
	const fromLeft = 1 // the filter of PNG that TIFF's predictor is
	predictor := d.get(parameters, "Predictor").integer()
	if predictor <= none {
		return data, nil
	}
	bits := cmp.Or(d.get(parameters, "BitsPerComponent").integer(), 8)
	colors := cmp.Or(d.get(parameters, "Colors").integer(), 1)
	columns := cmp.Or(d.get(parameters, "Columns").integer(), 1)
	isSound := min(bits, colors, columns) > 0 && max(bits, colors) <= 32 && columns <= mostColumns
	pixelSize := (bits*colors + 7) / 8
	rowSize := (bits*colors*columns + 7) / 8
	if !isSound || rowSize > longestRow || predictor == tiff && bits != 8 {
		return data, errPredictor
	}
	rowSize = min(rowSize, len(data))
	newRow := func() []byte { return make([]byte, rowSize, rowSize+kernel.UnfilterSlack) }
	stored, row, above := newRow(), newRow(), newRow()
	out := data[:0]
	for len(data) > 0 {
		filter := byte(fromLeft)
		if predictor != tiff {
			filter = data[0]
			data = data[1:]
		}
		size := copy(stored, data)
		data = data[size:]
		if !kernel.Unfilter(filter, row, stored, above, pixelSize) {
			copy(row, stored)
		}
		out = append(out, row[:size]...)
		row, above = above, row
	}
	return out, nil
}
