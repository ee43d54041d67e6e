// Package iso reads ISO 9660 images, with Joliet and Rock Ridge.
package iso

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var le = binary.LittleEndian

// Format is the registry's entry for ISO.
var Format = archive.Format{Name: "ISO", Is: isISO, Read: readISO, Magic: "CD001", MagicAt: firstDescriptor + 1}

// Images are parsed here because kdomanski/iso9660 (0.4.0) does not read Joliet, the tree that Windows shows, and so
// misses a file that is listed only there.

// From ECMA-119.
const (
	sectorSize           = 2048
	firstDescriptor      = 16 * sectorSize
	recordHeaderSize     = 33
	descriptorFieldsSize = 883 + 512 // with the area for applications

	primaryVolume       = 1 // types of volume descriptor
	supplementaryVolume = 2

	flagDirectory   = 0x02 // flags of a directory record
	flagMultiExtent = 0x80
)

const (
	maxDescriptors = 32 // a real image has under ten
	// maxReuse is how many times its own size an image's files may hold. Only files that overlap can pass it.
	maxReuse = 2
	// An image with both file systems spends at most this many non-zero bytes on UDF, and this many for each record.
	udfOverhead, udfOverheadPerRecord = 8 << 10, 512
)

var (
	errUDF    = fmt.Errorf("%w: disk image with files in UDF only", archive.ErrNotOpened)
	errZisofs = fmt.Errorf("%w: ISO with zisofs compression", archive.ErrNotOpened)
)

// isISO checks the identifier and version of the first volume descriptor, which is ISO 9660's or UDF's.
func isISO(head []byte) bool {
	id := head[min(firstDescriptor+1, len(head)):]
	return bytes.HasPrefix(id, []byte("CD001\x01")) || bytes.HasPrefix(id, []byte("BEA01\x01"))
}

// An isoTree is one of an image's listings of its files. Each system reads only the one that it likes best.
type isoTree struct {
	root              archive.Extent
	blockSize         int64
	joliet, rockRidge bool
}

type isoImage struct {
	*archive.Archive
	trees      []isoTree
	hasUDF     bool
	files      []archive.StoredFile
	pathTables archive.Extents
	listed     map[archive.Extent]bool // the files met so far
	// What the limits count.
	records, pathBytes                 int
	indexBytes, recordBytes, fileBytes int64
	damage, notOpened                  error
}

func readISO(a *archive.Archive) error {
	image := &isoImage{Archive: a, listed: map[archive.Extent]bool{}}
	claimedEnd, err := image.readDescriptors()
	switch {
	case len(image.trees) == 0 && image.hasUDF:
		return errUDF
	case len(image.trees) == 0:
		return cmp.Or(err, archive.ErrNotArchive)
	}
	image.damage = err
	for i, tree := range image.trees {
		if err := image.walk(tree, i == 0); err != nil {
			return err
		}
	}
	for _, f := range image.files {
		for _, piece := range f.Pieces {
			if piece.Length > 0 {
				claimedEnd = max(claimedEnd, piece.End())
			}
		}
	}
	a.End = min(claimedEnd, a.Content.Size)
	if claimedEnd > a.Content.Size {
		image.damage = archive.ErrTruncated
	}
	// A path table repeats part of each directory's record, so a longer one holds something else.
	for _, table := range image.pathTables {
		if table.Length <= image.recordBytes {
			a.ExplainOpaque(table)
		}
	}
	release, err := a.Reserve(image.recordBytes + int64(image.pathBytes))
	if err != nil {
		return err
	}
	defer release()
	if err := a.EmitStoredFiles(image.files); err != nil {
		return err
	}
	if image.hasUDF && image.holdsMoreThanUDF() {
		image.notOpened = errUDF
	}
	return cmp.Or(image.damage, image.notOpened)
}

// holdsMoreThanUDF reports more unexplained bytes than UDF takes to list the same files.
func (image *isoImage) holdsMoreThanUDF() bool {
	room := udfOverhead + udfOverheadPerRecord*int64(image.records)
	for _, gap := range image.Unexplained() {
		gap.End = min(gap.End, image.End)
		room -= image.CountNonZero(gap, room)
	}
	return room < 0
}

// readDescriptors finds the trees, the one with the fullest names first, and returns the volume's size.
func (image *isoImage) readDescriptors() (size int64, err error) {
	for i := range int64(maxDescriptors) {
		at := archive.Extent{Start: firstDescriptor + i*sectorSize, Length: sectorSize}
		d, err := image.LoadExtents(at)
		if err != nil {
			return size, err
		}
		id := string(d[1:6])
		if !slices.Contains([]string{"CD001", "BEA01", "NSR02", "NSR03", "TEA01", "BOOT2"}, id) {
			if archive.HasPrefix(d, "MKI ") { // mkisofs signs its work here
				image.ExplainField(at.Start, at.End(), "")
			}
			break
		}
		image.ExplainField(at.Start, at.End(), "")
		image.hasUDF = image.hasUDF || strings.HasPrefix(id, "NSR")
		block := int64(le.Uint16(d[128:]))
		if id != "CD001" || (d[0] != primaryVolume && d[0] != supplementaryVolume) || block < 512 || block > sectorSize {
			continue
		}
		image.ExplainOpaque(archive.Extent{Start: at.Start, Length: descriptorFieldsSize})
		size = max(size, int64(le.Uint32(d[80:]))*block)
		for _, pathTable := range []uint32{le.Uint32(d[140:]), binary.BigEndian.Uint32(d[148:])} {
			image.pathTables = append(image.pathTables, archive.Extent{Start: int64(pathTable) * block, Length: int64(le.Uint32(d[132:]))})
		}
		tree := isoTree{blockSize: block, joliet: d[0] == supplementaryVolume && string(d[88:90]) == "%/"}
		tree.root = tree.extentOf(d[156:])
		// The root's record for itself starts its system use area with SP.
		self, err := image.LoadExtents(archive.Extent{Start: tree.root.Start, Length: recordHeaderSize + 3})
		tree.rockRidge = err == nil && bytes.HasSuffix(self, []byte("SP"))
		if tree.rockRidge || (d[0] == supplementaryVolume && len(image.trees) > 0 && !image.trees[0].rockRidge) {
			image.trees = slices.Insert(image.trees, 0, tree)
		} else {
			image.trees = append(image.trees, tree)
		}
	}
	return size, nil
}

// extentOf returns where the data of a directory record is: after its extended attributes.
func (t isoTree) extentOf(record []byte) archive.Extent {
	return archive.Extent{Start: (int64(le.Uint32(record[2:])) + int64(record[1])) * t.blockSize, Length: int64(le.Uint32(record[10:]))}
}

// walk adds the files that no earlier tree has. Empty files have no place to be known by, so only the first tree's count.
func (image *isoImage) walk(tree isoTree, first bool) error {
	type directory struct {
		path string
		at   archive.Extent
	}
	entered := map[int64]bool{}
	for queue := []directory{{"", tree.root}}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		if entered[dir.at.Start] {
			continue
		}
		entered[dir.at.Start] = true
		records, err := image.readDirectory(dir.at)
		if err != nil {
			return err
		}
		var pieces archive.Extents
		for _, record := range records {
			entry := image.parseRecord(tree, record)
			path := dir.path + entry.name
			image.pathBytes += len(path)
			if image.pathBytes > archive.MaxPathBytes {
				return archive.ErrPathBytes
			}
			switch at, flags := tree.extentOf(record), record[25]; {
			case entry.isDot:
			case flags&flagDirectory != 0:
				queue = append(queue, directory{path + "/", at})
			case flags&flagMultiExtent != 0:
				pieces = pieces.With(at)
			case at.Length > 0 || len(pieces) > 0 || (first && !entry.isLink):
				image.addFile(path, pieces.With(at))
				pieces = nil
			}
		}
	}
	return nil
}

// readDirectory splits a directory into its records. It fails only past a limit.
func (image *isoImage) readDirectory(at archive.Extent) (records [][]byte, err error) {
	if !image.Holds(at) {
		image.damage = archive.ErrTruncated
		at.Length = max(image.Content.Size-at.Start, 0)
	}
	image.indexBytes += at.Length
	if image.indexBytes > archive.MaxIndexSize {
		return nil, archive.ErrIndexSize
	}
	data, err := image.LoadExtents(at)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(data); {
		length := int(data[i])
		if length <= recordHeaderSize || i+length > len(data) || recordHeaderSize+int(data[i+32]) > length {
			i += sectorSize - i%sectorSize // what is skipped is padding, or else slack
			continue
		}
		image.records++
		if image.records > archive.MaxEntries*len(image.trees) {
			return nil, archive.ErrEntries
		}
		records = append(records, data[i:i+length])
		image.Explain(at.Start+int64(i), at.Start+int64(i+length))
		image.recordBytes += int64(length)
		i += length
	}
	return records, nil
}

// addFile passes over a file that has been listed under another name, as in another tree or by a hard link.
func (image *isoImage) addFile(path string, pieces archive.Extents) {
	file := archive.StoredFile{Name: path, Pieces: pieces}
	if size := pieces.Size(); size > 0 {
		if len(pieces) == 1 && image.listed[pieces[0]] {
			return
		}
		image.listed[pieces[0]] = len(pieces) == 1
		if image.Holds(pieces...) {
			image.fileBytes += size
			if image.fileBytes > maxReuse*image.Content.Size {
				file.Err = archive.ErrOverlap
			}
		}
	}
	image.files = append(image.files, file)
}
