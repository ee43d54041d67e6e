package unwrap

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
)

// Package rardecode (2.4.6) only decompresses here, because its archive reader passes over NTFS streams in silence,
// tells no offsets by which to find the bytes that it skips, gives up at one wrong header CRC where RAR goes on, and
// spends seconds on the key of each encrypted header of under 100 bytes, with no limit on their number.

const (
	rar4Magic = "Rar!\x1a\x07\x00"
	rar5Magic = "Rar!\x1a\x07\x01\x00"
)

var (
	errSplitRAR  = fmt.Errorf("%w: a volume of a split RAR, which is not joined", ErrDamaged)
	errRARHeader = fmt.Errorf("%w: a bad RAR header", ErrDamaged)
)

func isRAR(head []byte) bool {
	return bytes.HasPrefix(head, []byte(rar4Magic)) || bytes.HasPrefix(head, []byte(rar5Magic))
}

type rarArchive struct {
	*archive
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
	packed     extent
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
	index int // in run
}

func (a *archive) readRAR() error {
	magic, err := a.loadExtents(extent{0, int64(len(rar5Magic))})
	if err != nil {
		return errNotArchive
	}
	r := &rarArchive{archive: a, isRAR5: string(magic) == rar5Magic, derived: map[rarKeyRecipe]rarKey{}}
	if r.isRAR5 {
		err = r.listRAR5()
	} else {
		err = r.listRAR4()
	}
	if !r.confirmed && len(r.files) == 0 {
		a.end = 0
		return errNotArchive
	}
	a.end = min(a.end, a.content.size)
	if errors.Is(err, ErrPassword) || errors.Is(err, ErrLimit) {
		a.end = a.content.size // the rest is taken to be the archive's
	}
	if errors.Is(err, ErrLimit) {
		return err
	}
	return cmp.Or(r.emitFiles(), err, r.damage, r.notOpened)
}

// pass moves a.end over a header and its data, and returns where that data is.
func (r *rarArchive) pass(headerSize, dataSize int64) (extent, error) {
	data := extent{r.end + headerSize, dataSize}
	r.headers, r.headerBytes, r.end = r.headers+1, r.headerBytes+headerSize, data.end()
	switch {
	case r.headers > maxEntries:
		return data, errEntries
	case r.headerBytes > maxIndexSize:
		return data, errIndexSize
	}
	return data, nil
}

// passOver notes a block that is no file's, if there is room in it for one.
func (r *rarArchive) passOver(headerSize int64, data extent) {
	if headerSize+data.length > maxSlack {
		r.noteGap(data.start-headerSize, data.end())
	}
}

// add takes an entry from a header of the given size.
func (r *rarArchive) add(f *rarFile, headerSize int64) {
	const perQuickOpenEntry = 32
	if headerSize-3*int64(len(f.name)) > maxSlack { // RAR 4 holds a name in two encodings
		r.noteGap(f.packed.start-headerSize, f.packed.start)
	}
	f.compressed = f.compressed && f.packed.length > 0
	small := max(f.size, f.packed.length) <= maxSlack
	switch {
	case f.isService && f.name == "QO": // copies of headers, for a quick listing
		if f.packed.length > r.headerBytes+perQuickOpenEntry*int64(r.headers) {
			r.noteGap(f.packed.start, f.packed.end())
		}
		return
	case f.isService && (f.name == "RR" || (f.name != "STM" && small)): // a recovery record is no file
		r.passOver(0, f.packed)
		return
	case f.isLink && (f.packed.length == 0 || (small && !f.compressed)):
		return
	case f.isService:
		f.name = r.lastName + ":" + f.name
	default:
		r.lastName = f.name[:min(len(f.name), maxSlack)]
	}
	if !f.compressed && f.packed.length-f.size > maxSlack {
		r.noteGap(f.packed.start+f.size, f.packed.end())
	}
	if f.err == nil && !r.holds(f.packed) {
		f.err = errTruncated
	}
	f.run = &rarRun{archive: r}
	if f.compressed && !f.isService {
		if f.solid && r.solid != nil {
			f.run = r.solid
		}
		r.solid = f.run
	}
	f.index, f.run.files, f.run.size = len(f.run.files), append(f.run.files, f), f.run.size+f.size
	if errors.Is(f.err, ErrNotOpened) {
		r.notOpened = f.err
		r.noteGap(f.packed.start, f.packed.end())
	} else {
		r.files = append(r.files, f)
	}
}

func (r *rarArchive) emitFiles() error {
	var expansion int64
	for _, f := range r.files {
		// A file that is too large is still unpacked on the way to the next one of its run.
		if f.err == nil && (f.size <= MaxFileSize || f.index < len(f.run.files)-1) {
			expansion += f.size
		}
	}
	if err := r.admit(len(r.files), expansion); err != nil {
		return err
	}
	defer func() {
		for _, f := range r.files {
			f.run.close()
		}
	}()
	for _, f := range r.files {
		if err := r.emit(Member{Name: f.name, Size: f.size, extract: f.extract}); err != nil {
			return err
		}
		if f.index == len(f.run.files)-1 {
			f.run.close()
		}
	}
	return nil
}

func (f *rarFile) extract(consume Consumer) error {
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
	return &exactReader{r: unpacked, left: f.size, verify: func(crc uint32) error {
		if f.lock != nil && f.lock.masksCRC {
			key, err := f.run.archive.key(f.lock, password)
			if err != nil {
				return err
			}
			crc = key.mask(crc)
		}
		if f.hasCRC && crc != f.crc {
			return errChecksum
		}
		return atEnd()
	}}
}
