package ole

import "github.com/malgrain/malgrain/internal/file/unwrap/archive"

// reach moves the file's end past the pieces.
func (c *compoundFile) reach(pieces ...archive.Extent) {
	for _, piece := range pieces {
		c.End = max(c.End, piece.End())
	}
}

// explainTail explains what follows a stream up to a multiple of unit. Writers leave there whatever was in their buffer.
func (c *compoundFile) explainTail(stream archive.Extents, unit int64) {
	if len(stream) > 0 {
		end := stream[len(stream)-1].End()
		c.Explain(end, (end+unit-1)/unit*unit)
	}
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
