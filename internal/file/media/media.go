// Package media finds where a picture, a sound or a font ends, by following its structure. It decodes no pixels or sound.
package media

import (
	"bytes"
	"encoding/binary"
	"errors"
)

var (
	// ErrUnknownFormat is returned for a file of none of the formats.
	ErrUnknownFormat = errors.New("its format is not read")
	errDamaged       = errors.New("it is damaged or cut short")
	errForeign       = errors.New("it holds data that is no part of its format")
)

// formats has, for each, bytes that it has at an offset, and what moves a cursor from its start to its end.
var formats = []struct {
	offset int
	magic  string
	walk   func(*cursor)
}{
	{0, "\x89PNG\r\n\x1a\n", walkPNG},
	{0, jpegMagic, walkJPEG},
	{0, "GIF8", walkGIF},
	{0, "II*\x00", walkTIFF},
	{0, "MM\x00*", walkTIFF},
	{0, "BM", walkBMP},
	{0, "\x00\x00\x01\x00", walkIcon},
	{40, " EMF", walkEMF},
	{0, wmfPlaceable, walkWMF},
	{0, "\x01\x00\x09\x00\x00\x03", walkWMF},
	{8, "WEBP", walkRIFF},
	{8, "WAVE", walkRIFF},
	{4, "ftyp", walkBoxes},
	{0, oggMagic, walkOgg},
	{0, "ID3", walkMP3},
	{0, "\xff", walkMP3},
	{0, "\x00\x01\x00\x00", walkFont},
	{0, "OTTO", walkFont},
	{34, "LP", walkEmbeddedFont},
	{0, "wOFF", walkWebFont},
	{0, "wOF2", walkWebFont},
}

// Length returns how many of data's first bytes are a picture, a sound or a font.
func Length(data []byte) (int, error) {
	for _, format := range formats {
		c := cursor{data: data, at: int64(format.offset), order: binary.BigEndian}
		if !c.sees(format.magic) {
			continue
		}
		c.at = 0
		format.walk(&c)
		if c.failed {
			return 0, errDamaged
		}
		if c.foreign > maxForeign {
			return int(c.at), errForeign
		}
		return int(c.at), nil
	}
	return 0, ErrUnknownFormat
}

// A cursor reads fields. Once it has passed the end it has failed, and reads zeros.
type cursor struct {
	data   []byte
	at     int64
	order  binary.ByteOrder
	failed bool
	// foreign counts the bytes, zeros aside, that the format gives no meaning.
	foreign int
}

// maxForeign allows for the small notes that editors leave for themselves.
const maxForeign = 256

func (c *cursor) noteForeign(start, end int64) {
	if !c.failed && start < end {
		c.foreign += int(end-start) - bytes.Count(c.data[start:end], []byte{0})
	}
}

func (c *cursor) seek(offset int64) {
	if offset < 0 || offset > int64(len(c.data)) {
		c.failed = true
		return
	}
	c.at = offset
}

func (c *cursor) skip(bytes int64) { c.seek(c.at + bytes) }

// sees reports whether magic comes next.
func (c *cursor) sees(magic string) bool {
	end := c.at + int64(len(magic))
	return !c.failed && end <= int64(len(c.data)) && string(c.data[c.at:end]) == magic
}

// take reads a field of at most eight bytes.
func (c *cursor) take(size int64) []byte {
	c.skip(size)
	if c.failed {
		return make([]byte, size)
	}
	return c.data[c.at-size : c.at]
}

func (c *cursor) u8() int64  { return int64(c.take(1)[0]) }
func (c *cursor) u16() int64 { return int64(c.order.Uint16(c.take(2))) }
func (c *cursor) u32() int64 { return int64(c.order.Uint32(c.take(4))) }
