// Package zip reads zip archives and the packages that are built on them, with or without their directory.
package zip

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var le = binary.LittleEndian

// ByItsEnd reads a zip that no local header leads to.
var ByItsEnd = archive.Format{Name: "zip", Read: readByItsEnd}

// Format is the registry's entry for zip.
var Format = archive.Format{Name: "zip", Is: isZip, Read: readZip, Magic: entryMagic, Place: archive.AfterStub}

// Lengths of zip's records without their variable fields, from PKWARE's APPNOTE 4.3.
const (
	localHeaderSize   = 30
	descriptorSize    = 24
	centralHeaderSize = 46
	zip64EndSize      = 56 + 20
	endSize           = 22
	// TailSize is how far from the end of a file an unpacker looks for the end record.
	TailSize = endSize + 0xffff
)

// entryHead is how much of an entry shows whether it is one.
const entryHead = 512

// entryOverhead is about how much memory an entry takes beside its name.
const entryOverhead = 300

var (
	// EndMagic starts the record that ends a zip.
	EndMagic = []byte("PK\x05\x06")

	errSplitZip = fmt.Errorf("%w: a volume of a split zip; join them first, as with zip -s 0", archive.ErrDamaged)
	errNoZipEnd = fmt.Errorf("%w: no readable zip directory; it may be truncated", archive.ErrDamaged)
)

// packageFiles mark a zip that is itself a program or a document: APK, JAR, Office, OpenDocument and MSIX.
var packageFiles = []string{
	"androidmanifest.xml", "classes.dex", "meta-inf/manifest.mf", "[content_types].xml", "mimetype", "appxmanifest.xml",
}

func marksPackage(name string) bool {
	return slices.ContainsFunc(packageFiles, func(known string) bool { return strings.EqualFold(name, known) })
}

// isEntry reports whether head starts with a local header: of a version and a method that exist or,
// as an APK may falsify those, with a name in plain text.
func isEntry(head []byte) bool {
	const lastVersion = 63
	if len(head) < localHeaderSize || !archive.HasPrefix(head, entryMagic) {
		return false
	}
	nameEnd := localHeaderSize + int(le.Uint16(head[26:]))
	if head[4] <= lastVersion && le.Uint16(head[8:]) <= methodAES {
		return true
	}
	hasName := nameEnd > localHeaderSize && nameEnd <= min(len(head), entryHead)
	return hasName && !bytes.ContainsFunc(head[localHeaderSize:nameEnd], func(r rune) bool { return r < ' ' || r > '~' })
}

// isZip also takes an entry that the mark of a split zip comes before.
func isZip(head []byte) bool { return isEntry(head[splitMark(head):]) }

// splitMark returns the length of the mark that starts a zip which was to be split, whether or not it then was.
func splitMark(head []byte) int {
	if archive.HasPrefix(head, descriptorMagic) || archive.HasPrefix(head, "PK00") {
		return len(descriptorMagic)
	}
	return 0
}

// isLastVolume reports whether tail ends in an end record that gives a disk other than the first. 0xffff defers to zip64.
func isLastVolume(tail []byte) bool {
	at := bytes.LastIndex(tail, EndMagic)
	if at < 0 || len(tail)-at < endSize {
		return false
	}
	disk := le.Uint16(tail[at+4:])
	comment := int(le.Uint16(tail[at+20:]))
	return at+endSize+comment == len(tail) && disk != 0 && disk != 0xffff
}

// Tail returns the bytes in which a zip's end record can be.
func Tail(c archive.Content) ([]byte, error) { return c.Window(max(c.Size-TailSize, 0), TailSize) }

type entry struct {
	*zip.File
	header     int64 // where its local header starts
	start, end int64 // of its stored data
	descriptor int64 // its length, if the entry was read from the front
	err        error
}

// name prefers Info-ZIP's Unicode Path field, unless the name was changed since. It reads a name that is not UTF-8
// in zip's original encoding.
func (e *entry) name() string {
	const unicodePath = 0x7075 // version 1, the CRC of the other name, this name
	field := extraField(e.Extra, unicodePath)
	if len(field) > 5 && field[0] == 1 && le.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(e.Name)) && utf8.Valid(field[5:]) {
		return string(field[5:])
	}
	if utf8.ValidString(e.Name) {
		return e.Name
	}
	name, _ := charmap.CodePage437.NewDecoder().String(e.Name) // every byte has a character
	return name
}

// isMember leaves out folders and links, unless they hold more than such an entry has reason to.
func (e *entry) isMember() bool {
	if e.Mode()&fs.ModeType == 0 {
		return true
	}
	return e.err != nil || max(e.CompressedSize64, e.UncompressedSize64) > archive.MaxSlack
}

// readZip looks for the directory of the zip that starts the content. The one at the content's end may be another's:
// of a zip that was joined to this one or, if this one is cut short, stored in it.
func readZip(a *archive.Archive) error {
	head, err := a.Content.Window(0, int64(len(descriptorMagic)))
	if err != nil {
		return err
	}
	start := int64(splitMark(head))
	a.Explain(0, start)
	if !a.Probing { // the usual case, which needs no walk
		first := []*entry{{header: start}}
		if err := readDirectory(a, a.Content.Size, listsAny(first)); !errors.Is(err, archive.ErrNotArchive) {
			return err
		}
	}
	entries, end, err := walkEntries(a, start)
	if err != nil {
		return err
	}
	if end > 0 {
		if err := readDirectory(a, end, (*directory).isWhole); !errors.Is(err, archive.ErrNotArchive) {
			return err
		}
	}
	// Something lies between the entries and the directory, as an APK's signature does.
	if err := readDirectory(a, a.Content.Size, listsAny(entries)); !errors.Is(err, archive.ErrNotArchive) {
		return err
	}
	err = localMembers(a, entries)
	if start > 0 && errors.Is(err, errNoZipEnd) {
		return errSplitZip
	}
	return err
}

// readByItsEnd goes by the end record alone, wherever the entries start.
func readByItsEnd(a *archive.Archive) error {
	tail, err := Tail(a.Content)
	if err != nil {
		return err
	}
	if isLastVolume(tail) {
		return errSplitZip
	}
	return readDirectory(a, a.Content.Size, func(d *directory) bool { return len(d.entries) > 0 || a.Content.Size == endSize })
}

// readDirectory visits the members that the last directory before end lists, if that is the right one.
func readDirectory(a *archive.Archive, end int64, isRight func(*directory) bool) error {
	reader := &directoryReader{archive: a}
	index, err := zip.NewReader(reader, end)
	reader.done = true
	switch {
	case errors.Is(err, archive.ErrLimit):
		return err
	case index == nil:
		return archive.ErrNotArchive
	}
	a.NoteWork(entryOverhead * int64(len(index.File)))
	release, err := a.Reserve(reader.bytes + entryOverhead*int64(len(index.File)))
	if err != nil {
		return err
	}
	defer release()

	d := &directory{comment: index.Comment, entries: make([]*entry, len(index.File))}
	for i, file := range index.File {
		d.entries[i] = reader.locate(file)
	}
	if !isRight(d) {
		return archive.ErrNotArchive
	}
	if err := surveyDirectory(a, d, surveyEntries(a, d.entries), end); err != nil {
		return err
	}
	return emitMembers(a, slices.DeleteFunc(d.entries, func(e *entry) bool { return !e.isMember() }))
}

func emitMembers(a *archive.Archive, members []*entry) error {
	var expansion int64
	for _, e := range members {
		if e.UncompressedSize64 <= archive.MaxFileSize {
			expansion += int64(e.UncompressedSize64)
		}
	}
	if err := a.Admit(len(members), expansion); err != nil {
		return err
	}
	isManifest := func(e *entry) bool { return e.Name == "AndroidManifest.xml" }
	d := extractor{Archive: a, isAPK: slices.ContainsFunc(members, isManifest)}
	defer d.zstd.Close()
	for i, independent := range d.independents(members) {
		m := d.member(members[i])
		m.Independent = independent
		if a.Nameless {
			m.Name = archive.OffsetName(a.Origin + members[i].header)
			m.Carved = true
		}
		if err := a.Emit(m); err != nil {
			return err
		}
	}
	return nil
}
