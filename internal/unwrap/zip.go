package unwrap

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Lengths of zip's records without their variable fields, from PKWARE's APPNOTE 4.3.
const (
	zipLocalHeader   = 30
	zipDescriptor    = 24
	zipCentralHeader = 46
	zip64End         = 56 + 20
	zipEnd           = 22
)

var (
	zipEndMagic = []byte("PK\x05\x06")
	le          = binary.LittleEndian

	errOverlap  = fmt.Errorf("%w: the member overlaps another, as in a zip bomb", ErrDamaged)
	errUnlisted = fmt.Errorf("%w: its directory does not list its first member", ErrDamaged)
	errSplitZip = fmt.Errorf("%w: a volume of a split zip; join them first, as with zip -s 0", ErrDamaged)
	errNoZipEnd = fmt.Errorf("%w: no readable zip directory; it may be truncated", ErrDamaged)
)

// packageFiles mark a zip that is itself a program or a document: APK, JAR, Office, OpenDocument and MSIX.
var packageFiles = []string{
	"androidmanifest.xml", "classes.dex", "meta-inf/manifest.mf", "[content_types].xml", "mimetype", "appxmanifest.xml",
}

func marksPackage(name string) bool {
	return slices.ContainsFunc(packageFiles, func(known string) bool { return strings.EqualFold(name, known) })
}

// isZipEntry reports whether head starts with a local header of a version and a method that exist.
func isZipEntry(head []byte) bool {
	const lastVersion = 63
	return len(head) >= zipLocalHeader && bytes.HasPrefix(head, []byte("PK\x03\x04")) &&
		head[4] <= lastVersion && le.Uint16(head[8:]) <= methodAES
}

// isFirstVolume reports whether head starts with the mark of a split zip, and then an entry.
func isFirstVolume(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x07\x08")) && isZipEntry(head[4:])
}

// isLastVolume reports whether tail ends in an end record that gives a disk other than the first. 0xffff defers to zip64.
func isLastVolume(tail []byte) bool {
	end := tail[bytes.LastIndex(tail, zipEndMagic):]
	return len(end) >= zipEnd && len(end) == zipEnd+int(le.Uint16(end[20:])) && le.Uint16(end[4:]) != 0 && le.Uint16(end[4:]) != 0xffff
}

func refuseVolume(*archive) error { return errSplitZip }

// zipTail returns the bytes in which a zip's end record can be.
func (c Content) zipTail() ([]byte, error) {
	const longest = zipEnd + 0xffff
	return c.window(max(c.size-longest, 0), longest)
}

type zipEntry struct {
	*zip.File
	start, end int64 // of its stored data
	err        error
}

// name reads a name that is not UTF-8 in zip's original encoding.
func (e *zipEntry) name() string {
	if utf8.ValidString(e.Name) {
		return e.Name
	}
	name, _ := charmap.CodePage437.NewDecoder().String(e.Name) // every byte has a character
	return name
}

// isMember leaves out folders and links, unless they hold more than such an entry has reason to.
func (e *zipEntry) isMember() bool {
	if e.Mode()&fs.ModeType == 0 {
		return true
	}
	return e.err != nil || max(e.CompressedSize64, e.UncompressedSize64) > maxSlack
}

func (a *archive) readZip() error {
	head, err := a.content.window(0, zipLocalHeader)
	if err != nil {
		return err
	}
	wearsHeader := isZipEntry(head)
	a.ownBytes = !wearsHeader

	directory := &zipDirectoryReader{archive: a}
	index, err := zip.NewReader(directory, a.content.size)
	directory.done = true
	switch {
	case errors.Is(err, ErrLimit):
		return err
	case index == nil && wearsHeader:
		return errNoZipEnd
	case index == nil, len(index.File) == 0 && !wearsHeader && a.content.size > zipEnd:
		return errNotArchive
	}
	const entryOverhead = 300
	release, err := a.Reserve(directory.bytes + entryOverhead*int64(len(index.File)))
	if err != nil {
		return err
	}
	defer release()

	entries := make([]*zipEntry, len(index.File))
	for i, file := range index.File {
		entries[i] = a.locate(file)
	}
	firstData, err := a.surveyZip(entries, index.Comment)
	if err != nil {
		return err
	}
	if err := a.zipMembers(slices.DeleteFunc(entries, func(e *zipEntry) bool { return !e.isMember() })); err != nil {
		return err
	}
	// In a zip cut short, the directory found may be that of a zip stored inside it.
	// Android's packager starts with an unlisted entry for padding, but that has no name.
	if wearsHeader {
		name, extra := int64(le.Uint16(head[26:])), int64(le.Uint16(head[28:]))
		if name > 0 && firstData > zipLocalHeader+name+extra {
			return errUnlisted
		}
	}
	return nil
}

func (a *archive) locate(file *zip.File) *zipEntry {
	start, err := file.DataOffset()
	e := &zipEntry{File: file, start: start, end: start + claimed(file.CompressedSize64), err: unexpected(err)}
	if err == nil && (start < 0 || e.end < start || e.end > a.content.size) {
		e.err = errTruncated
	}
	return e
}

// surveyZip goes through the file from start to end. It refuses entries that overlap, notes whether the zip must be
// judged itself, and returns where the first entry's data starts.
func (a *archive) surveyZip(entries []*zipEntry, comment string) (firstData int64, err error) {
	inOrder := slices.Clone(entries)
	slices.SortStableFunc(inOrder, func(x, y *zipEntry) int { return cmp.Compare(x.start, y.start) })
	firstData = a.content.size
	var covered, directorySize int64
	for _, e := range inOrder {
		directorySize += int64(zipCentralHeader + len(e.Name) + len(e.Extra) + len(e.Comment))
		a.isPackage = a.isPackage || marksPackage(e.Name)
		a.ownBytes = a.ownBytes || strings.HasSuffix(e.Name, ".class") // it may be a JAR without a manifest
		// A Unicode path field repeats the name.
		a.noteSlack(int64(len(e.Extra) + len(e.Comment) - len(e.Name)))
		if e.err == nil && e.start-zipLocalHeader < covered {
			e.err = errOverlap
		}
		if e.err == nil {
			a.noteSlack(e.start - covered - int64(zipDescriptor+zipLocalHeader+len(e.Name)+len(e.Extra)))
			firstData, covered = min(firstData, e.start), e.end
		}
	}
	a.noteSlack(a.content.size - covered - (zipDescriptor + directorySize + zip64End + zipEnd))
	a.noteSlack(int64(len(comment)))

	tail, err := a.content.zipTail()
	if end := len(tail) - len(comment) - zipEnd; end < 0 || !bytes.HasPrefix(tail[end:], zipEndMagic) {
		a.ownBytes = true
	}
	return firstData, err
}

func (a *archive) zipMembers(members []*zipEntry) error {
	var expansion int64
	for _, e := range members {
		if e.UncompressedSize64 <= MaxFileSize {
			expansion += int64(e.UncompressedSize64)
		}
	}
	if err := a.admit(len(members), expansion); err != nil {
		return err
	}
	decoders := zipDecoders{archive: a}
	defer decoders.close()
	for _, e := range members {
		extract := func(consume Consumer) error { return decoders.extract(e, consume) }
		if err := a.emit(Member{Name: e.name(), Size: claimed(e.UncompressedSize64), extract: extract}); err != nil {
			return err
		}
	}
	return nil
}

// zipDirectoryReader stops archive/zip, which would load a directory of any size, whatever count the zip states.
type zipDirectoryReader struct {
	archive *archive
	bytes   int64
	entries int
	done    bool
}

func (r *zipDirectoryReader) ReadAt(p []byte, offset int64) (int, error) {
	switch {
	case r.done:
	case r.bytes > maxIndexSize:
		return 0, errIndexSize
	case r.entries > maxEntries:
		return 0, errEntries
	}
	n, err := r.archive.ReadAt(p, offset)
	r.bytes += int64(n)
	r.entries += bytes.Count(p[:n], []byte("PK\x01\x02"))
	return n, err
}
