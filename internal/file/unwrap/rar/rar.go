// Package rar reads archives of RAR 1.5 to 7.
package rar

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var le = binary.LittleEndian

// Format is the registry's entry for RAR.
var Format = archive.Format{Name: "RAR", Is: isRAR, Read: readRAR, Magic: "Rar!\x1a\x07", Place: archive.AfterStub}

// Package rardecode (2.4.6) only decompresses here, because its archive reader passes over NTFS streams in silence,
// tells no offsets by which to find the bytes that it skips, gives up at one wrong header CRC where RAR goes on, and
// spends seconds on the key of each encrypted header of under 100 bytes, with no limit on their number.

const (
	rar4Magic = "Rar!\x1a\x07\x00"
	rar5Magic = "Rar!\x1a\x07\x01\x00"
)

var (
	errSplitRAR  = fmt.Errorf("%w: a volume of a split RAR, which is not joined", archive.ErrDamaged)
	errRARHeader = fmt.Errorf("%w: a bad RAR header", archive.ErrDamaged)
)

func isRAR(head []byte) bool {
	return bytes.HasPrefix(head, []byte(rar4Magic)) || bytes.HasPrefix(head, []byte(rar5Magic))
}

type rarArchive struct {
	*archive.Archive
	confirmed   bool // the first header has the right CRC, so the signature is no accident
	isRAR5      bool
	files       []*rarFile
	solid       *rarRun // the one that the next solid file continues
	lastName    string
	headers     int
	headerBytes int64
	derived     map[rarKeyRecipe]rarKey
	// Causes that do not keep the other members from being read.
	damage, notOpened error
}

// A rarFile is a file, or a service block: a comment, an NTFS stream or the like.
type rarFile struct {
	name       string
	packed     archive.Extent
	size       int64
	crc        uint32
	hasCRC     bool
	compressed bool
	solid      bool
	version    byte // of the compression
	window     int64
	lock       *rarLock
	isService  bool
	isLink     bool // or a folder
	err        error

	run   *rarRun
	index int   // in run
	taken int64 // how much of its data the decoder has read
}

func readRAR(a *archive.Archive) error {
	magic, err := a.LoadExtents(archive.Extent{Length: int64(len(rar5Magic))})
	if err != nil {
		return archive.ErrNotArchive
	}
	r := &rarArchive{Archive: a, isRAR5: string(magic) == rar5Magic, derived: map[rarKeyRecipe]rarKey{}}
	if r.isRAR5 {
		a.Explain(0, int64(len(rar5Magic)))
		err = r.listRAR5()
	} else {
		a.Explain(0, int64(len(rar4Magic)))
		err = r.listRAR4()
	}
	if !r.confirmed && len(r.files) == 0 {
		a.End = 0
		return archive.ErrNotArchive
	}
	a.End = min(a.End, a.Content.Size)
	if errors.Is(err, archive.ErrPassword) || errors.Is(err, archive.ErrLimit) {
		a.End = a.Content.Size // the rest is taken to be the archive's
	}
	if errors.Is(err, archive.ErrLimit) {
		return err
	}
	return cmp.Or(r.emitFiles(), err, r.damage, r.notOpened)
}

// pass moves a.End over a header and its data, and returns where that data is.
func (r *rarArchive) pass(headerSize, dataSize int64) (archive.Extent, error) {
	data := archive.Extent{Start: r.End + headerSize, Length: dataSize}
	r.headers++
	r.headerBytes += headerSize
	r.End = data.End()
	switch {
	case r.headers > archive.MaxEntries:
		return data, archive.ErrEntries
	case r.headerBytes > archive.MaxIndexSize:
		return data, archive.ErrIndexSize
	}
	return data, nil
}

// passOver explains a block that is no file's, unless there is room in it for one.
func (r *rarArchive) passOver(headerSize int64, data archive.Extent) {
	r.ExplainField(data.Start-headerSize, min(data.End(), r.Content.Size), "")
}

// add takes an entry from a header of the given size.
func (r *rarArchive) add(f *rarFile, headerSize int64) {
	const perQuickOpenEntry = 32
	r.ExplainField(f.packed.Start-headerSize, f.packed.Start, f.name)
	f.compressed = f.compressed && f.packed.Length > 0
	small := max(f.size, f.packed.Length) <= archive.MaxSlack
	switch {
	case f.isService && f.name == "QO": // copies of headers, for a quick listing
		if f.packed.Length <= r.headerBytes+perQuickOpenEntry*int64(r.headers) {
			r.ExplainOpaque(f.packed)
		}
		return
	case f.isService && (f.name == "RR" || (f.name != "STM" && small)): // a recovery record is no file
		r.passOver(0, f.packed)
		return
	case f.isLink && (f.packed.Length == 0 || (small && !f.compressed)):
		r.passOver(0, f.packed)
		return
	case f.isService:
		f.name = r.lastName + ":" + f.name
	default:
		r.lastName = f.name[:min(len(f.name), archive.MaxSlack)]
	}
	if f.err == nil && !r.Holds(f.packed) {
		f.err = archive.ErrTruncated
	}
	f.run = &rarRun{archive: r}
	if f.compressed && !f.isService {
		if f.solid && r.solid != nil {
			f.run = r.solid
		}
		r.solid = f.run
	}
	f.index = len(f.run.files)
	f.run.files = append(f.run.files, f)
	f.run.size += f.size
	if errors.Is(f.err, archive.ErrNotOpened) {
		r.notOpened = f.err
		return
	}
	r.files = append(r.files, f)
	if r.Holds(f.packed) {
		r.Explain(f.packed.Start, f.packed.Start+f.neededBytes())
	}
}

// neededBytes is how much of the file's data can belong to its content.
func (f *rarFile) neededBytes() int64 {
	switch {
	case f.compressed:
		return f.packed.Length
	case f.lock != nil:
		return min(f.packed.Length, f.size+aes.BlockSize)
	}
	return min(f.packed.Length, f.size)
}

func (r *rarArchive) emitFiles() error {
	var expansion int64
	for _, f := range r.files {
		// A file that is too large is still unpacked on the way to the next one of its run.
		if f.err == nil && (f.size <= archive.MaxFileSize || f.index < len(f.run.files)-1) {
			expansion += f.size
		}
	}
	if err := r.Admit(len(r.files), expansion); err != nil {
		return err
	}
	defer func() {
		for _, f := range r.files {
			f.run.close()
		}
	}()
	for _, f := range r.files {
		if err := r.Emit(archive.Member{Name: f.name, Size: f.size, Unpack: f.extract}); err != nil {
			return err
		}
		if f.index == len(f.run.files)-1 {
			f.run.close()
		}
	}
	return nil
}

func (f *rarFile) extract(consume archive.Consumer) error {
	if f.err != nil {
		return f.err
	}
	if f.lock == nil {
		return f.run.extract(f.index, "", consume)
	}
	return f.run.archive.tryPasswords(f.lock, func(password string) error { return f.run.extract(f.index, password, consume) })
}

// open returns the file's data, decrypted but still compressed.
func (f *rarFile) open(password string) (io.Reader, error) {
	if f.err != nil {
		return nil, f.err
	}
	return f.run.archive.unlocked(f.packed, f.lock, password)
}

// verified reads the file's content from its unpacked data. atEnd is a further check.
func (f *rarFile) verified(unpacked io.Reader, password string, atEnd func() error) io.Reader {
	return &archive.ExactReader{R: unpacked, Left: f.size, Verify: func(crc uint32) error {
		if f.lock != nil && f.lock.masksCRC {
			key, err := f.run.archive.key(f.lock, password)
			if err != nil {
				return err
			}
			crc = key.mask(crc)
		}
		if f.hasCRC && crc != f.crc {
			return archive.ErrChecksum
		}
		return atEnd()
	}}
}
