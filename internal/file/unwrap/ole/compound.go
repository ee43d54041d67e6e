// Package ole reads compound files: installers, Outlook messages and old Office documents.
package ole

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var le = binary.LittleEndian

// Format is the registry's entry for compound file.
var Format = archive.Format{Name: "compound file", Is: isCompound, Read: readCompound, Magic: compoundMagic}

// Compound files are parsed here because richardlehane/mscfb (1.0.10) leaves out a stream that is in no storage, follows
// a loop of sectors for as long as the stream claims (256 MiB from a file of 100 KB), and does not tell which are unused.

// From [MS-CFB].
const (
	compoundMagic      = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	compoundHeaderSize = 512
	compoundEntrySize  = 128
	smallSectorSize    = 512 // that of version 3
	miniSectorSize     = 64
	miniStreamCutoff   = 4096 // a smaller stream is kept in the mini stream

	lastRegularSector = 0xfffffffa
	freeSector        = 0xffffffff

	compoundStream = 2 // the type of a directory entry
)

var errBrokenChain = fmt.Errorf("%w: a stream's sectors end too soon, loop or belong to another", archive.ErrDamaged)

// isCompound checks the signature, the byte order and the sector size.
func isCompound(head []byte) bool {
	return len(head) >= compoundHeaderSize && bytes.HasPrefix(head, []byte(compoundMagic)) &&
		le.Uint16(head[28:]) == 0xfffe && (le.Uint16(head[30:]) == 9 || le.Uint16(head[30:]) == 12)
}

// A compoundFile is a small FAT file system, as in an MSI, an Outlook message or an old Office document.
type compoundFile struct {
	*archive.Archive
	sectorSize int64
	entries    []compoundEntry // the root first
	damage     error           // which does not keep the streams from being read
	release    func()          // gives back the memory of the tables
}

// A compoundEntry is a stream or a storage, which is a folder.
type compoundEntry struct {
	archive.StoredFile
	isStream bool
	parent   int
}

// A sectorTable is a FAT: it gives the sector that follows each.
type sectorTable struct {
	next   []byte
	taken  []bool
	locate func(sector int64) (archive.Extent, bool)
}

func newSectorTable(next []byte, locate func(int64) (archive.Extent, bool)) sectorTable {
	return sectorTable{next, make([]bool, len(next)/4), locate}
}

// chain follows size bytes from a sector, or all that there are if size is negative.
// A sector is given out only once, which ends loops and keeps all the streams together within the file's size.
func (t sectorTable) chain(sector uint32, size int64) (pieces archive.Extents, err error) {
	for size > 0 || (size < 0 && sector <= lastRegularSector) {
		if int64(sector) >= int64(len(t.taken)) || t.taken[sector] {
			return pieces, errBrokenChain
		}
		piece, ok := t.locate(int64(sector))
		if !ok {
			return pieces, archive.ErrTruncated
		}
		if size > 0 {
			piece.Length = min(piece.Length, size)
			size -= piece.Length
		}
		t.taken[sector] = true
		pieces = pieces.With(piece)
		sector = le.Uint32(t.next[4*int64(sector):])
	}
	return pieces, nil
}

func readCompound(a *archive.Archive) error {
	c, err := openCompound(a)
	if err != nil {
		return err
	}
	defer c.release()
	files, err := c.members()
	if err != nil {
		return err
	}
	files, locked := c.emitDecrypted(files)
	if a.FormatName == OutlookMessage {
		done := a.GuessFrom(c.messageText)
		defer done()
	}
	if err := a.EmitStoredFiles(files); err != nil {
		return err
	}
	c.explainOldIndexes()
	return cmp.Or(c.damage, locked)
}

// openCompound reads the tables and the directory, and sets a.End.
func openCompound(a *archive.Archive) (*compoundFile, error) {
	wholeHeader := archive.Extent{Length: compoundHeaderSize}
	header, err := a.LoadExtents(wholeHeader)
	if err != nil || !isCompound(header) {
		return nil, cmp.Or(err, archive.ErrNotArchive)
	}
	c := &compoundFile{Archive: a, sectorSize: 1 << le.Uint16(header[30:])}
	c.explainHeader(header)
	c.reach(wholeHeader)
	fat, err := c.readFAT(header)
	if err != nil {
		return nil, err
	}
	pieces, damage := fat.chain(le.Uint32(header[48:]), -1)
	if pieces.Size() > archive.MaxEntries*compoundEntrySize {
		return nil, archive.ErrEntries
	}
	directory, err := c.loadIndex(pieces...)
	if err != nil || len(directory) == 0 {
		return nil, cmp.Or(err, damage, errBrokenChain)
	}
	c.release, err = a.Reserve(2 * int64(len(fat.next)+len(directory)))
	if err != nil {
		return nil, err
	}
	miniFAT, err := c.readMiniFAT(fat, le.Uint32(header[60:]), directory)
	c.damage = cmp.Or(damage, err)
	for raw := range slices.Chunk(directory, compoundEntrySize) {
		c.addEntry(raw, fat, miniFAT)
	}
	c.findParents(directory)
	c.explainRecords(pieces, directory, compoundEntrySize, isDirectoryEntry)
	a.End = min((a.End+c.sectorSize-1)/c.sectorSize*c.sectorSize, a.Content.Size)
	return c, nil
}

func (c *compoundFile) addEntry(raw []byte, fat, miniFAT sectorTable) {
	entry := compoundEntry{isStream: raw[66] == compoundStream && len(c.entries) > 0}
	entry.Name = archive.WideName(raw[:min(le.Uint16(raw[64:]), 64)])
	if entry.isStream {
		size := c.streamSize(raw)
		table, unit := fat, int64(smallSectorSize)
		if size < miniStreamCutoff {
			table, unit = miniFAT, miniSectorSize
		}
		entry.Pieces, entry.Err = table.chain(le.Uint32(raw[116:]), size)
		c.reach(entry.Pieces...)
		c.explainTail(entry.Pieces, unit)
	}
	c.entries = append(c.entries, entry)
}

func (c *compoundFile) sector(n int64) (archive.Extent, bool) {
	at := archive.Extent{Start: (n + 1) * c.sectorSize, Length: c.sectorSize}
	return at, at.Start < c.Content.Size
}

func (c *compoundFile) loadIndex(pieces ...archive.Extent) ([]byte, error) {
	c.reach(pieces...)
	return c.LoadExtents(pieces...)
}

// streamSize leaves out the upper half of the field in version 3, where old writers left it uninitialised.
func (c *compoundFile) streamSize(entry []byte) int64 {
	if c.sectorSize == smallSectorSize {
		return int64(le.Uint32(entry[120:]))
	}
	return archive.Claimed(le.Uint64(entry[120:]))
}

// readFAT loads no more of the table than the file has sectors for, whatever the header claims.
func (c *compoundFile) readFAT(header []byte) (sectorTable, error) {
	perSector := c.sectorSize / 4
	count := min(int64(le.Uint32(header[44:])), c.Content.Size/c.sectorSize/perSector+1)
	if count == 0 {
		return sectorTable{}, archive.ErrNotArchive
	} else if count*c.sectorSize > archive.MaxIndexSize {
		return sectorTable{}, archive.ErrIndexSize
	}
	var pieces archive.Extents
	list, more := header[76:], le.Uint32(header[68:])
	for ; count > 0; count, list = count-1, list[4:] {
		if len(list) == 0 {
			at, _ := c.sector(int64(more))
			sector, err := c.loadIndex(at)
			if err != nil {
				return sectorTable{}, err
			}
			c.explainTable(archive.Extents{at}, sector)
			list = sector[:len(sector)-4]
			more = le.Uint32(sector[len(sector)-4:])
		}
		if le.Uint32(list) == freeSector {
			break
		}
		at, _ := c.sector(int64(le.Uint32(list)))
		pieces = pieces.With(at)
	}
	next, err := c.loadIndex(pieces...)
	c.explainTable(pieces, next)
	return newSectorTable(next, c.sector), err
}

// readMiniFAT returns as much of the table as it can, with any error.
func (c *compoundFile) readMiniFAT(fat sectorTable, start uint32, root []byte) (sectorTable, error) {
	if c.streamSize(root) == 0 {
		return sectorTable{}, nil
	}
	pieces, tableErr := fat.chain(start, -1)
	next, loadErr := c.loadIndex(pieces...)
	miniStream, streamErr := fat.chain(le.Uint32(root[116:]), c.streamSize(root))
	c.explainTable(pieces, next)
	c.explainTail(miniStream, smallSectorSize)
	var starts []int64 // of the mini stream's sectors
	for _, piece := range miniStream {
		for at := piece.Start; at < piece.End(); at += c.sectorSize {
			starts = append(starts, at)
		}
	}
	return newSectorTable(next, func(n int64) (archive.Extent, bool) {
		offset := n * miniSectorSize
		if offset/c.sectorSize >= int64(len(starts)) {
			return archive.Extent{}, false
		}
		return archive.Extent{Start: starts[offset/c.sectorSize] + offset%c.sectorSize, Length: miniSectorSize}, true
	}), cmp.Or(tableErr, loadErr, streamErr)
}

// findParents walks the directory's tree. An entry that the tree does not reach stays in the root, and so is not missed.
func (c *compoundFile) findParents(directory []byte) {
	const leftSibling, rightSibling, child = 68, 72, 76
	reached := make([]bool, len(c.entries))
	reached[0] = true
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for _, link := range []int{leftSibling, rightSibling, child} {
			to := le.Uint32(directory[from*compoundEntrySize+link:])
			if int64(to) >= int64(len(reached)) || reached[to] {
				continue
			}
			reached[to] = true
			queue = append(queue, int(to))
			c.entries[to].parent = c.entries[from].parent
			if link == child {
				c.entries[to].parent = from
			}
		}
	}
}
