package ole

import (
	"bytes"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// reach moves the file's end past the pieces.
func (c *compoundFile) reach(pieces ...archive.Extent) {
	for _, piece := range pieces {
		c.End = max(c.End, piece.End())
	}
}

// explainHeader leaves out the places for sectors of the FAT that are not in use, unless they are all marked alike.
func (c *compoundFile) explainHeader(header []byte) {
	const countAt, listAt = 44, 76
	used := min(listAt+4*int64(le.Uint32(header[countAt:])), compoundHeaderSize)
	if archive.IsPadding(header[used:]) {
		used = compoundHeaderSize
	}
	c.Explain(0, used)
}

// explainTail explains what follows a stream up to a multiple of unit, unless a file starts near there.
// Writers leave there whatever was in their buffer.
func (c *compoundFile) explainTail(stream archive.Extents, unit int64) {
	const enoughToTell = 1024
	if len(stream) == 0 {
		return
	}
	start := stream[len(stream)-1].End()
	tail := archive.Span{Start: start, End: min((start+unit-1)/unit*unit, c.Content.Size)}
	if c.CountNonZero(tail, 0) > 0 {
		around, err := c.Content.Window(start-unit, 2*unit+enoughToTell)
		if err != nil || c.IsProgramOrArchive(around) {
			return
		}
	}
	c.Explain(tail.Start, tail.End)
}

// explainRecords explains the records of an index that make sense: its sectors could otherwise hold anything.
// index is what was read from pieces.
func (c *compoundFile) explainRecords(pieces archive.Extents, index []byte, size int, makesSense func(record []byte) bool) {
	for _, piece := range pieces {
		for at := piece.Start; at < piece.End() && len(index) >= size; at += int64(size) {
			if makesSense(index[:size]) {
				c.Explain(at, at+int64(size))
			}
			index = index[size:]
		}
	}
}

// explainTable explains the entries that are marks or could be the numbers of sectors, a mini sector's worth at a time.
func (c *compoundFile) explainTable(pieces archive.Extents, table []byte) {
	c.explainRecords(pieces, table, miniSectorSize, func(entries []byte) bool {
		for ; len(entries) > 0; entries = entries[4:] {
			sector := le.Uint32(entries)
			if sector <= lastRegularSector && int64(sector) > c.Content.Size/miniSectorSize {
				return false
			}
		}
		return true
	})
}

func isDirectoryEntry(entry []byte) bool {
	const longestName, lastType = 64, 5
	return le.Uint16(entry[64:]) <= longestName && entry[66] <= lastType
}

// explainAbandonedDirectory explains the first, empty directory that LibreOffice leaves in the second sector.
func (c *compoundFile) explainAbandonedDirectory() {
	at, _ := c.sector(1)
	sector, err := c.LoadExtents(at)
	if err == nil && bytes.HasPrefix(sector, archive.Wide("Root Entry")) {
		c.explainRecords(archive.Extents{at}, sector, compoundEntrySize, isDirectoryEntry)
	}
}
