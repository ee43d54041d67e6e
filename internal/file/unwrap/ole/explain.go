package ole

import (
	"slices"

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

// explainTable explains the entries that make sense, a mini sector's worth at a time.
func (c *compoundFile) explainTable(pieces archive.Extents, table []byte) {
	c.explainRecords(pieces, table, miniSectorSize, c.isTable)
}

// isTable reports whether all entries are marks or could be the numbers of sectors.
func (c *compoundFile) isTable(entries []byte) bool {
	for entry := range slices.Chunk(entries, 4) {
		sector := le.Uint32(entry)
		if sector <= lastRegularSector && int64(sector) > c.Content.Size/miniSectorSize {
			return false
		}
	}
	return true
}

func isDirectoryEntry(entry []byte) bool {
	const longestName, lastType = 64, 5
	return le.Uint16(entry[64:]) <= longestName && entry[66] <= lastType
}

// explainOldIndexes explains each run of free sectors that holds nothing but earlier tables and directories.
// Windows leaves those behind at each save, and LibreOffice its first directory.
func (c *compoundFile) explainOldIndexes() {
	if c.Probing {
		return
	}
	for _, gap := range c.Unexplained() {
		start := (gap.Start + c.sectorSize - 1) / c.sectorSize * c.sectorSize
		end := start
		for end+c.sectorSize <= gap.End && c.isOldIndex(end) {
			end += c.sectorSize
		}
		if end+c.sectorSize > gap.End {
			c.Explain(start, end)
		}
	}
}

func (c *compoundFile) isOldIndex(at int64) bool {
	sector, err := c.Content.Window(at, c.sectorSize)
	if err != nil {
		return false
	}
	for entry := range slices.Chunk(sector, compoundEntrySize) {
		if !isDirectoryEntry(entry) {
			return c.isTable(sector)
		}
	}
	return true
}
