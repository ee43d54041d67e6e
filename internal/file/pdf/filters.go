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
	const none, tiff, mostColumns = 1, 2, 1 << 20
	predictor := d.get(parameters, "Predictor").integer()
	if predictor <= none {
		return data, nil
	}
	bits := cmp.Or(d.get(parameters, "BitsPerComponent").integer(), 8)
	colors := cmp.Or(d.get(parameters, "Colors").integer(), 1)
	columns := cmp.Or(d.get(parameters, "Columns").integer(), 1)
	isSound := min(bits, colors, columns) > 0 && max(bits, colors) <= 32 && columns <= mostColumns
	if !isSound || predictor == tiff && bits != 8 {
		return data, errPredictor
	}
	pixelSize := (bits*colors + 7) / 8
	rowSize := (bits*colors*columns + 7) / 8
	out := data[:0]
	above := make([]byte, min(rowSize, len(data)))
	for len(data) > 0 {
		kind := byte(fromLeft)
		if predictor != tiff {
			kind, data = data[0], data[1:]
		}
		size := min(rowSize, len(data))
		out = append(out, data[:size]...)
		data = data[size:]
		row := out[len(out)-size:]
		undoRow(kind, row, above, pixelSize)
		above = row
	}
	return out, nil
}

// PNG's predictions of a byte.
const (
	fromLeft = 1 + iota
	fromAbove
	fromMean
	fromPaeth
)

func undoRow(kind byte, row, above []byte, pixelSize int) {
	if kind < fromLeft || kind > fromPaeth {
		return
	}
	for i := range row {
		var left, corner int
		up := int(above[i])
		if i >= pixelSize {
			left, corner = int(row[i-pixelSize]), int(above[i-pixelSize])
		}
		switch kind {
		case fromLeft:
			row[i] += byte(left)
		case fromAbove:
			row[i] += byte(up)
		case fromMean:
			row[i] += byte((left + up) / 2)
		case fromPaeth:
			row[i] += byte(paeth(left, up, corner))
		}
	}
}

// paeth returns the neighbour that is nearest to left + up - corner.
func paeth(left, up, corner int) int {
	toLeft := max(up-corner, corner-up)
	toUp := max(left-corner, corner-left)
	toCorner := max(left+up-2*corner, 2*corner-left-up)
	switch min(toLeft, toUp, toCorner) {
	case toLeft:
		return left
	case toUp:
		return up
	}
	return corner
}
