package unwrap

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// Images are parsed here because kdomanski/iso9660 (0.4.0) does not read Joliet, the tree that Windows shows, and so
// misses a file that is listed only there.

// From ECMA-119.
const (
	isoSector          = 2048
	isoFirstDescriptor = 16 * isoSector
	isoRecordHeader    = 33

	isoPrimary       = 1 // types of volume descriptor
	isoSupplementary = 2

	isoDirectory   = 0x02 // flags of a directory record
	isoMultiExtent = 0x80
)

const (
	maxISODescriptors = 32 // a real image has under ten
	// maxISOReuse is how many times its own size an image's files may hold. Only files that overlap can pass it.
	maxISOReuse = 2
	// An image with both file systems spends at most this many non-zero bytes on UDF, and this many for each record.
	udfOverhead, udfOverheadPerRecord = 8 << 10, 512
)

var (
	errUDF    = fmt.Errorf("%w: disk image with files in UDF only", ErrNotOpened)
	errZisofs = fmt.Errorf("%w: ISO with zisofs compression", ErrNotOpened)
)

// isISO checks the identifier and version of the first volume descriptor, which is ISO 9660's or UDF's.
func isISO(head []byte) bool {
	id := head[min(isoFirstDescriptor+1, len(head)):]
	return bytes.HasPrefix(id, []byte("CD001\x01")) || bytes.HasPrefix(id, []byte("BEA01\x01"))
}

// An isoTree is one of an image's listings of its files. Each system reads only the one that it likes best.
type isoTree struct {
	root              extent
	blockSize         int64
	joliet, rockRidge bool
}

type isoImage struct {
	*archive
	trees      []isoTree
	hasUDF     bool
	files      []storedFile
	covered    extents
	pathTables extents
	listed     map[extent]bool // the files met so far
	// What the limits count.
	records, pathBytes                 int
	indexBytes, recordBytes, fileBytes int64
	damage, notOpened                  error
}

func (a *archive) readISO() error {
	image := &isoImage{archive: a, listed: map[extent]bool{}}
	claimedEnd, err := image.readDescriptors()
	switch {
	case len(image.trees) == 0 && image.hasUDF:
		return errUDF
	case len(image.trees) == 0:
		return cmp.Or(err, errNotArchive)
	}
	image.damage = err
	for i, tree := range image.trees {
		if err := image.walk(tree, i == 0); err != nil {
			return err
		}
	}
	for _, e := range image.covered {
		claimedEnd = max(claimedEnd, e.end())
	}
	if a.end = min(claimedEnd, a.content.size); claimedEnd > a.content.size {
		image.damage = errTruncated
	}
	// A path table repeats part of each directory's record, so a longer one holds something else.
	for _, table := range image.pathTables {
		if table.length <= image.recordBytes {
			image.covered = append(image.covered, table)
		}
	}
	release, err := a.Reserve(image.recordBytes + int64(image.pathBytes))
	if err != nil {
		return err
	}
	defer release()
	if err := a.emitStoredFiles(image.files); err != nil {
		return err
	}
	slack, err := a.noteGaps(image.covered)
	if image.hasUDF && slack > udfOverhead+udfOverheadPerRecord*int64(image.records) {
		image.notOpened = errUDF
	}
	return cmp.Or(err, image.damage, image.notOpened)
}

// readDescriptors finds the trees, the one with the fullest names first, and returns the volume's size.
func (image *isoImage) readDescriptors() (size int64, err error) {
	for i := range int64(maxISODescriptors) {
		at := extent{isoFirstDescriptor + i*isoSector, isoSector}
		d, err := image.loadExtents(at)
		if err != nil {
			return size, err
		}
		id := string(d[1:6])
		if !slices.Contains([]string{"CD001", "BEA01", "NSR02", "NSR03", "TEA01", "BOOT2"}, id) {
			break
		}
		image.covered = append(image.covered, at)
		image.hasUDF = image.hasUDF || strings.HasPrefix(id, "NSR")
		block := int64(le.Uint16(d[128:]))
		if id != "CD001" || (d[0] != isoPrimary && d[0] != isoSupplementary) || block < 512 || block > isoSector {
			continue
		}
		size = max(size, int64(le.Uint32(d[80:]))*block)
		for _, pathTable := range []uint32{le.Uint32(d[140:]), binary.BigEndian.Uint32(d[148:])} {
			image.pathTables = append(image.pathTables, extent{int64(pathTable) * block, int64(le.Uint32(d[132:]))})
		}
		tree := isoTree{blockSize: block, joliet: d[0] == isoSupplementary && string(d[88:90]) == "%/"}
		tree.root = tree.extentOf(d[156:])
		// The root's record for itself starts its system use area with SP.
		self, err := image.loadExtents(extent{tree.root.start, isoRecordHeader + 3})
		tree.rockRidge = err == nil && bytes.HasSuffix(self, []byte("SP"))
		if tree.rockRidge || (d[0] == isoSupplementary && len(image.trees) > 0 && !image.trees[0].rockRidge) {
			image.trees = slices.Insert(image.trees, 0, tree)
		} else {
			image.trees = append(image.trees, tree)
		}
	}
	return size, nil
}

// extentOf returns where the data of a directory record is: after its extended attributes.
func (t isoTree) extentOf(record []byte) extent {
	return extent{(int64(le.Uint32(record[2:])) + int64(record[1])) * t.blockSize, int64(le.Uint32(record[10:]))}
}

// walk adds the files that no earlier tree has. Empty files have no place to be known by, so only the first tree's count.
func (image *isoImage) walk(tree isoTree, first bool) error {
	type directory struct {
		path string
		at   extent
	}
	entered := map[int64]bool{}
	for queue := []directory{{"", tree.root}}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		if entered[dir.at.start] {
			continue
		}
		entered[dir.at.start] = true
		records, err := image.readDirectory(dir.at)
		if err != nil {
			return err
		}
		var pieces extents
		for _, record := range records {
			entry := image.parseRecord(tree, record)
			path := dir.path + entry.name
			if image.pathBytes += len(path); image.pathBytes > maxPathBytes {
				return errPathBytes
			}
			switch at, flags := tree.extentOf(record), record[25]; {
			case entry.isDot:
			case flags&isoDirectory != 0:
				queue = append(queue, directory{path + "/", at})
			case flags&isoMultiExtent != 0:
				pieces = pieces.with(at)
			case at.length > 0 || len(pieces) > 0 || (first && !entry.isLink):
				image.addFile(path, pieces.with(at))
				pieces = nil
			}
		}
	}
	return nil
}

// readDirectory splits a directory into its records. It fails only past a limit.
func (image *isoImage) readDirectory(at extent) (records [][]byte, err error) {
	if !image.holds(at) {
		image.damage = errTruncated
		at.length = max(image.content.size-at.start, 0)
	}
	if image.indexBytes += at.length; image.indexBytes > maxIndexSize {
		return nil, errIndexSize
	}
	data, err := image.loadExtents(at)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(data); {
		length := int(data[i])
		if length <= isoRecordHeader || i+length > len(data) || isoRecordHeader+int(data[i+32]) > length {
			i += isoSector - i%isoSector // what is skipped is padding, or else slack
			continue
		}
		if image.records++; image.records > maxEntries*len(image.trees) {
			return nil, errEntries
		}
		records = append(records, data[i:i+length])
		image.covered = image.covered.with(extent{at.start + int64(i), int64(length)})
		i, image.recordBytes = i+length, image.recordBytes+int64(length)
	}
	return records, nil
}

// addFile passes over a file that has been listed under another name, as in another tree or by a hard link.
func (image *isoImage) addFile(path string, pieces extents) {
	file := storedFile{name: path, pieces: pieces}
	if size := pieces.size(); size > 0 {
		if len(pieces) == 1 && image.listed[pieces[0]] {
			return
		}
		image.listed[pieces[0]] = len(pieces) == 1
		image.covered = append(image.covered, pieces...)
		if image.holds(pieces...) {
			if image.fileBytes += size; image.fileBytes > maxISOReuse*image.content.size {
				file.err = errOverlap
			}
		}
	}
	image.files = append(image.files, file)
}
