package zip

import (
	"archive/zip"
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

type zipDirectory struct {
	entries []*zipEntry
	comment string
}

// listsAny returns a test of whether a directory is that of entries, which are in order.
func listsAny(entries []*zipEntry) func(*zipDirectory) bool {
	isAmong := func(listed *zipEntry) bool {
		_, found := slices.BinarySearchFunc(entries, listed.header, func(e *zipEntry, header int64) int { return cmp.Compare(e.header, header) })
		return found
	}
	return func(d *zipDirectory) bool { return d.isWhole() && slices.ContainsFunc(d.entries, isAmong) }
}

// isWhole reports whether there are entries, and none lies before the content's start.
func (d *zipDirectory) isWhole() bool {
	return len(d.entries) > 0 && !slices.ContainsFunc(d.entries, func(e *zipEntry) bool { return e.header < 0 })
}

// surveyZip goes through the entries from start to end. It refuses those that overlap, notes what lies between them
// and whether the zip must be judged itself, and returns where the last ends.
func surveyZip(a *archive.Archive, entries []*zipEntry) (covered int64) {
	inOrder := slices.Clone(entries)
	slices.SortStableFunc(inOrder, func(x, y *zipEntry) int { return cmp.Compare(x.start, y.start) })
	for _, e := range inOrder {
		isClass := strings.HasSuffix(e.Name, ".class") // it may be a JAR without a manifest
		a.IsPackage = a.IsPackage || marksPackage(e.Name) || isClass && a.WrappersOnly
		a.OwnBytes = a.OwnBytes || isClass
		if e.err == nil && e.header < covered {
			e.err = archive.ErrOverlap
		}
		if e.err != nil {
			continue
		}
		noteZipGap(a, covered, e.header)
		if fields := e.header + zipLocalHeader; e.start-fields > e.usualFields() {
			a.NoteGap(fields, e.start)
		}
		covered = e.end
	}
	return covered
}

// usualFields is the most that an entry's name, extra field and comment have reason to take.
// A Unicode Path field repeats the name.
func (e *zipEntry) usualFields() int64 {
	return int64(2*min(len(e.Name), archive.MaxNameLength) + archive.MaxSlack)
}

// noteZipGap leaves out what is no longer than the descriptor that may follow an entry.
func noteZipGap(a *archive.Archive, start, end int64) {
	if end-start > zipDescriptor {
		a.NoteGap(start, end)
	}
}

// surveyZipDirectory notes what lies in and around the directory, whose end record is the last before end.
func surveyZipDirectory(a *archive.Archive, d *zipDirectory, covered, end int64) error {
	tail, err := Tail(a.Content.Part(archive.Span{End: end}))
	record := bytes.LastIndex(tail[:max(len(tail)-zipEnd+len(EndMagic), 0)], EndMagic)
	if err != nil || record < 0 {
		return cmp.Or(err, archive.ErrTruncated) // the file has changed
	}
	at := end - int64(len(tail)-record)
	if a.End = at + zipEnd + int64(len(d.comment)); len(d.comment) > archive.MaxSlack {
		a.NoteGap(at+zipEnd, a.End)
	}
	if record >= zip64End && archive.HasPrefix(tail[record-zip64End:], "PK\x06\x06") {
		at -= zip64End
	}
	for _, e := range slices.Backward(d.entries) {
		fields := int64(len(e.Name) + len(e.Extra) + len(e.Comment))
		if fields > e.usualFields() {
			a.NoteGap(at-fields, at)
		}
		at -= zipCentralHeader + fields
	}
	noteZipGap(a, covered, at)
	return nil
}

// zipDirectoryReader stops archive/zip, which would load a directory of any size, whatever count the zip states.
type zipDirectoryReader struct {
	archive *archive.Archive
	bytes   int64
	entries int
	done    bool
	last    int64 // the offset of the last read
}

func (r *zipDirectoryReader) ReadAt(p []byte, offset int64) (int, error) {
	switch r.last = offset; {
	case r.done:
	case r.bytes > archive.MaxIndexSize:
		return 0, archive.ErrIndexSize
	case r.entries > archive.MaxEntries:
		return 0, archive.ErrEntries
	}
	n, err := r.archive.ReadAt(p, offset)
	r.bytes += int64(n)
	r.entries += bytes.Count(p[:n], []byte(zipCentralMagic))
	return n, err
}

// locate learns where the local header is from the read that DataOffset makes, as archive/zip does not tell.
func (r *zipDirectoryReader) locate(file *zip.File) *zipEntry {
	start, err := file.DataOffset()
	e := &zipEntry{File: file, header: r.last, start: start, end: start + archive.Claimed(file.CompressedSize64), err: archive.Unexpected(err)}
	if err == nil && (start < 0 || e.end < start || e.end > r.archive.Content.Size) {
		e.err = archive.ErrTruncated
	}
	return e
}
