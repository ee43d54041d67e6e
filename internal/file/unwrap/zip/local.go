package zip

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Without its directory, a zip is read from the front, by the local header before each entry.

const (
	entryMagic      = "PK\x03\x04"
	descriptorMagic = "PK\x07\x08" // also the mark that starts a split zip
	centralMagic    = "PK\x01\x02"

	flagDescriptor = 1 << 3 // the sizes and the CRC follow the data
	zip64Field     = 0x0001
)

// walkEntries reads the entries that follow each other from the offset start. If a directory follows those,
// it also returns where the zip ends.
func walkEntries(a *archive.Archive, start int64) (entries []*entry, end int64, err error) {
	in := a.Input()
	in.MoveTo(start)
	for nameBytes := 0; ; {
		if head, _ := in.Peek(entryHead); !isEntry(head) {
			return entries, skipDirectory(in), nil
		}
		e := localEntry(in)
		a.NoteWork(entryOverhead)
		entries = append(entries, e)
		nameBytes += len(e.Name) + len(e.Extra)
		switch {
		case len(entries) > archive.MaxEntries:
			return nil, 0, archive.ErrEntries
		case nameBytes > archive.MaxIndexSize:
			return nil, 0, archive.ErrIndexSize
		case e.err != nil:
			return entries, 0, nil //nolint:nilerr // the walk ends there, and the entries before it stand
		}
	}
}

// localEntry reads a local header, and moves past the entry.
func localEntry(in archive.Input) *entry {
	e := &entry{File: new(zip.File), header: in.Position()}
	h, _ := in.Take(localHeaderSize) // the caller has seen it
	e.Flags = le.Uint16(h[6:])
	e.Method = le.Uint16(h[8:])
	e.CRC32 = le.Uint32(h[14:])
	e.ModifiedTime = le.Uint16(h[10:]) //nolint:staticcheck // ZipCrypto checks the raw field
	e.CompressedSize64 = uint64(le.Uint32(h[18:]))
	e.UncompressedSize64 = uint64(le.Uint32(h[22:]))
	nameLength := int(le.Uint16(h[26:]))
	fields := make([]byte, nameLength+int(le.Uint16(h[28:])))
	if _, err := io.ReadFull(in, fields); err != nil {
		e.err = archive.Unexpected(err)
		return e
	}
	e.Name = string(fields[:nameLength])
	e.Extra = fields[nameLength:]
	e.start = in.Position()
	if sizes := extraField(e.Extra, zip64Field); len(sizes) >= 16 && e.UncompressedSize64 == math.MaxUint32 {
		e.UncompressedSize64 = le.Uint64(sizes)
		e.CompressedSize64 = le.Uint64(sizes[8:])
	}
	if e.Flags&flagDescriptor != 0 {
		e.err = findDescriptor(in, e)
	}
	e.end = e.start + archive.Claimed(e.CompressedSize64)
	in.MoveTo(e.end + e.descriptor)
	if e.end > in.File.Size() {
		e.err = archive.ErrTruncated
	}
	return e
}

// findDescriptor completes e from the first descriptor that states its own distance from the start of the data.
func findDescriptor(in archive.Input, e *entry) error {
	const shortDescriptor = 16
	for {
		ahead, _ := in.Peek(max(in.Buffered(), 2*descriptorSize))
		at := bytes.Index(ahead, []byte(descriptorMagic))
		switch {
		case len(ahead) < shortDescriptor:
			return archive.ErrTruncated
		case at < 0:
			at = len(ahead) - len(descriptorMagic)
		case at == 0 && int64(le.Uint32(ahead[8:])) == in.Position()-e.start:
			e.CRC32 = le.Uint32(ahead[4:])
			e.CompressedSize64 = uint64(le.Uint32(ahead[8:]))
			e.UncompressedSize64 = uint64(le.Uint32(ahead[12:]))
			at = shortDescriptor
			// In zip64 the sizes have eight bytes each, and no record follows the first sixteen.
			if len(ahead) >= descriptorSize && e.UncompressedSize64 == 0 && le.Uint32(ahead[20:]) == 0 {
				e.UncompressedSize64, at = le.Uint64(ahead[16:]), descriptorSize
			}
			e.descriptor = int64(at)
			return nil
		}
		in.MoveTo(in.Position() + int64(max(at, 1)))
	}
}

// skipDirectory returns where the directory ahead ends, with its end records, or 0 if there is none.
func skipDirectory(in archive.Input) int64 {
	const zip64Locator = 20
	for {
		h, _ := in.Peek(centralHeaderSize)
		end := in.Position()
		switch {
		case len(h) < endSize:
			return 0
		case bytes.HasPrefix(h, EndMagic):
			return min(end+endSize+int64(le.Uint16(h[20:])), in.File.Size())
		case archive.HasPrefix(h, centralMagic) && len(h) == centralHeaderSize:
			end += centralHeaderSize + int64(le.Uint16(h[28:])) + int64(le.Uint16(h[30:])) + int64(le.Uint16(h[32:]))
		case archive.HasPrefix(h, "PK\x06\x06"):
			end += 12 + archive.Claimed(le.Uint64(h[4:]))
		case archive.HasPrefix(h, "PK\x06\x07"):
			end += zip64Locator
		default:
			return 0
		}
		in.MoveTo(end)
	}
}

// localMembers visits entries that no directory lists. Within another file they are named by their offsets,
// and count only if the first proves real.
func localMembers(a *archive.Archive, entries []*entry) error {
	if len(entries) == 0 {
		return archive.ErrNotArchive
	}
	a.Nameless = a.WasFound
	members := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.isMember() })
	if a.Probing && !provesReal(a, members) {
		return archive.ErrNotArchive
	}
	sound := surveyEntries(a, entries)
	a.End = sound.end + sound.descriptor
	a.Explain(sound.end, a.End)
	if entries[len(entries)-1].err != nil {
		a.End = a.Content.Size
	}
	if err := emitMembers(a, members); err != nil || a.Nameless {
		return err
	}
	return errNoZipEnd
}

// provesReal unpacks the first entry that has content. One that is locked must end where a record starts, or the room ends.
func provesReal(a *archive.Archive, members []*entry) bool {
	i := slices.IndexFunc(members, func(e *entry) bool { return e.UncompressedSize64 > 0 })
	if i < 0 || members[i].err != nil {
		return false
	}
	e := members[i]
	d := extractor{Archive: a}
	defer d.zstd.Close()
	err := d.member(e).Extract(func(r io.Reader) error {
		_, err := io.Copy(io.Discard, &archive.Meter{Session: a.Session, R: r})
		return err
	})
	if err == nil || errors.Is(err, archive.ErrDamaged) {
		return err == nil
	}
	next, err := a.Content.Window(e.end, 2)
	return err == nil && (len(next) == 0 || archive.HasPrefix(next, "PK"))
}
