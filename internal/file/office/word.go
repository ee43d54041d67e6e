package office

import (
	"errors"
	"unicode/utf8"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

var errOldWord = errors.New("it is from before Word 97")

// readWord reads a document's template and fields. The format is [MS-DOC].
func (c *compound) readWord(document []byte, folder string) {
	// Offsets in the file information block, 2.5.1. Each of the last two has an offset in the table, then a size.
	const versionAt, flagsAt, associationsAt, piecesAt = 2, 10, 0x19a, 0x1a2
	const word97, isEncrypted, usesTable1 = 0xc0, 0x100, 0x200
	flags := u16(document, flagsAt)
	if flags&isEncrypted != 0 {
		c.noteUnread(errEncrypted)
		return
	}
	if u16(document, versionAt) < word97 {
		c.noteUnread(errOldWord)
		return
	}
	tableName := folder + "0table"
	if flags&usesTable1 != 0 {
		tableName = folder + "1table"
	}
	table := c.bytes(tableName)
	structureAt := func(at int) []byte { return slice(table, u32(document, at), u32(document, at+4)) }
	c.readTemplate(structureAt(associationsAt))
	c.readText(document, structureAt(piecesAt))
}

// readTemplate takes the second string of a SttbfAssoc.
func (c *Content) readTemplate(associations []byte) {
	const firstAt = 6
	secondAt := firstAt + 2 + 2*u16(associations, firstAt)
	c.add(Template, utf16le.String(slice(associations, secondAt+2, 2*u16(associations, secondAt))))
}

// readText follows the table of the pieces of text, which is in a Clx (2.9.38).
func (c *Content) readText(document, clx []byte) {
	const formatting, pieceTable, descriptorSize, isNarrow = 1, 2, 8, 1 << 30
	for u8(clx, 0) == formatting {
		clx = slice(clx, 3+u16(clx, 1), len(clx))
	}
	table := slice(clx, 5, u32(clx, 1))
	count := (len(table) - 4) / (4 + descriptorSize)
	if u8(clx, 0) != pieceTable || count < 1 {
		c.noteUnread(errDamaged)
	}
	fields := fieldReader{content: c}
	defer fields.endAll()
	room := 2 * len(document) // pieces may overlap
	for i := range count {
		characters := u32(table, 4*i+4) - u32(table, 4*i)
		offset := u32(table, 4*(count+1)+descriptorSize*i+2)
		width := 2
		if offset&isNarrow != 0 {
			offset = (offset - isNarrow) / 2
			width = 1
		}
		piece := slice(document, offset, width*characters)
		room -= len(piece)
		if len(piece) != width*characters || room < 0 {
			c.noteUnread(errDamaged)
			return
		}
		fields.readPiece(piece, width)
	}
}

func (r *fieldReader) readPiece(piece []byte, width int) {
	const begin, separator, end = 0x13, 0x14, 0x15
	var encoded [utf8.UTFMax]byte
	for ; len(piece) > 0; piece = piece[width:] {
		character := rune(piece[0])
		if width == 2 {
			character = rune(le.Uint16(piece))
		}
		switch {
		case character == begin:
			r.begin()
		case character == separator:
			r.separate()
		case character == end:
			r.end()
		case len(r.open) > 0:
			r.write(utf8.AppendRune(encoded[:0], character))
		}
	}
}
