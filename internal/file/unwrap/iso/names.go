package iso

import (
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// maxContinuations is how many further areas a record's Rock Ridge entries may take. The longest name needs one.
const maxContinuations = 4

type isoEntry struct {
	name   string
	isDot  bool // the directory itself, or its parent
	isLink bool // a symbolic link, a device, or the stand-in for a directory that was moved
}

func (image *isoImage) parseRecord(tree isoTree, record []byte) isoEntry {
	id := record[recordHeaderSize:][:record[32]]
	entry := isoEntry{name: archive.NarrowName(id), isDot: len(id) == 1 && id[0] <= 1}
	if tree.joliet {
		entry.name = jolietName(id)
	}
	entry.name = strings.TrimSuffix(strings.TrimSuffix(entry.name, ";1"), ".")
	if tree.rockRidge {
		padded := min(recordHeaderSize+(len(id)|1), len(record))
		image.readRockRidge(&entry, record[padded:], tree.blockSize)
	}
	return entry
}

func jolietName(id []byte) string {
	name, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Bytes(id[:len(id)&^1]) // it cannot fail
	return archive.NarrowName(name)
}

// readRockRidge reads a system use area, as IEEE P1281 and P1282 define it.
func (image *isoImage) readRockRidge(entry *isoEntry, area []byte, blockSize int64) {
	var name []byte
	for range 1 + maxContinuations {
		var next archive.Extent
		for ; startsWithEntry(area); area = area[area[2]:] {
			switch kind, data := string(area[:2]), area[4:area[2]]; {
			case kind == "NM" && len(data) > 0:
				name = append(name, data[1:]...)
			case kind == "CE" && len(data) >= 24:
				next.Start = int64(le.Uint32(data))*blockSize + int64(le.Uint32(data[8:]))
				next.Length = min(int64(le.Uint32(data[16:])), sectorSize)
			case kind == "SL", kind == "CL", kind == "PN":
				entry.isLink = true
			case kind == "ZF":
				image.notOpened = errZisofs
			}
		}
		image.indexBytes += next.Length
		if next.Length == 0 || image.indexBytes > archive.MaxIndexSize {
			break
		}
		var err error
		if area, err = image.LoadExtents(next); err != nil {
			image.damage = err
			break
		}
		image.Explain(next.Start, next.Start+soundLength(area))
	}
	if len(name) > 0 {
		entry.name = archive.NarrowName(name)
	}
}

// startsWithEntry reports whether area starts with two letters, a length that it has room for, and a version.
func startsWithEntry(area []byte) bool {
	return len(area) >= 4 && area[2] >= 4 && int(area[2]) <= len(area)
}

// soundLength returns how much of area is entries of the usual version. Systems pass over the rest, whatever it holds.
func soundLength(area []byte) (length int64) {
	for ; startsWithEntry(area) && area[3] == 1; area = area[area[2]:] {
		length += int64(area[2])
	}
	return length
}
