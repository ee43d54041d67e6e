package zip

import (
	"archive/zip"
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

type directory struct {
	entries []*entry
	comment string
}

// listsAny returns a test of whether a directory is that of entries, which are in order.
func listsAny(entries []*entry) func(*directory) bool {
	isAmong := func(listed *entry) bool {
		_, found := slices.BinarySearchFunc(entries, listed.header, func(e *entry, header int64) int { return cmp.Compare(e.header, header) })
		return found
	}
	return func(d *directory) bool { return d.isWhole() && slices.ContainsFunc(d.entries, isAmong) }
}

// isWhole reports whether there are entries, and none lies before the content's start.
func (d *directory) isWhole() bool {
	return len(d.entries) > 0 && !slices.ContainsFunc(d.entries, func(e *entry) bool { return e.header < 0 })
}

// surveyEntries goes through the entries from start to end, and explains their bytes. It refuses those that overlap,
// notes whether the zip must be judged itself, and returns the last one that is sound.
func surveyEntries(a *archive.Archive, entries []*entry) (last *entry) {
	inOrder := slices.Clone(entries)
	slices.SortStableFunc(inOrder, func(x, y *entry) int { return cmp.Compare(x.start, y.start) })
	last = &entry{File: new(zip.File)}
	for _, e := range inOrder {
		isClass := strings.HasSuffix(e.Name, ".class") // it may be a JAR without a manifest
		a.IsPackage = a.IsPackage || marksPackage(e.Name) || isClass && a.WrappersOnly
		a.OwnBytes = a.OwnBytes || isClass
		if e.err == nil && e.header < last.end {
			e.err = archive.ErrOverlap
		}
		if e.err != nil {
			continue
		}
		explainDescriptor(a, last, e.header)
		fields := e.header + localHeaderSize
		a.Explain(e.header, fields)
		a.ExplainField(fields, e.start, e.Name)
		a.Explain(e.start, e.end)
		last = e
	}
	return last
}

// explainDescriptor explains the sizes and the CRC that may follow an entry, given where the next known record starts.
func explainDescriptor(a *archive.Archive, e *entry, next int64) {
	if e.Flags&flagDescriptor == 0 {
		return
	}
	if next-e.end <= descriptorSize {
		a.Explain(e.end, next)
		return
	}
	const crcAndSizes = 12
	end := e.end + crcAndSizes
	signature, _ := a.Content.Window(e.end, int64(len(descriptorMagic))) // the search meets the same failure
	if archive.HasPrefix(signature, descriptorMagic) {
		end += int64(len(signature))
	}
	a.Explain(e.end, end)
}

// surveyDirectory explains the directory, whose end record is the last before end.
func surveyDirectory(a *archive.Archive, d *directory, last *entry, end int64) error {
	tail, err := Tail(a.Content.Part(archive.Span{End: end}))
	record := bytes.LastIndex(tail[:max(len(tail)-endSize+len(EndMagic), 0)], EndMagic)
	if err != nil || record < 0 {
		return cmp.Or(err, archive.ErrTruncated) // the file has changed
	}
	at := end - int64(len(tail)-record)
	a.End = at + endSize + int64(len(d.comment))
	a.Explain(at, at+endSize)
	a.ExplainField(at+endSize, a.End, "")
	if record >= zip64EndSize && archive.HasPrefix(tail[record-zip64EndSize:], "PK\x06\x06") {
		a.Explain(at-zip64EndSize, at)
		at -= zip64EndSize
	}
	for _, e := range d.entries {
		at -= centralHeaderSize + e.centralFields()
	}
	// If other bytes lie between the directory and its end record, the places of its entries are not known.
	first, _ := a.Content.Window(max(at, 0), int64(len(centralMagic))) // the search meets the same failure
	if !archive.HasPrefix(first, centralMagic) {
		return nil
	}
	explainDescriptor(a, last, at)
	explainSigningBlock(a, at)
	for _, e := range d.entries {
		fields := at + centralHeaderSize
		a.Explain(at, fields)
		at = fields + e.centralFields()
		a.ExplainField(fields, at, e.Name)
	}
	return nil
}

// explainSigningBlock explains the block that ends where a signed APK's directory starts. It has its size at both
// ends, and then its magic. Android passes over the entries in it that it does not know, so those are looked into.
func explainSigningBlock(a *archive.Archive, end int64) {
	const magic, sizeField, maxSize = "APK Sig Block 42", 8, 256 << 10
	const footerSize = sizeField + int64(len(magic))
	if !a.IsPackage || end < footerSize {
		return
	}
	footer, err := a.Content.Window(end-footerSize, footerSize)
	if err != nil || string(footer[sizeField:]) != magic {
		return
	}
	size := sizeField + archive.Claimed(le.Uint64(footer))
	if size > min(end, maxSize) {
		return
	}
	block, err := a.Content.Window(end-size, size)
	if err == nil && bytes.HasPrefix(block, footer[:sizeField]) && !a.IsProgramOrArchive(block) {
		a.Explain(end-size, end)
	}
}

func (e *entry) centralFields() int64 { return int64(len(e.Name) + len(e.Extra) + len(e.Comment)) }

// directoryReader stops archive/zip, which would load a directory of any size, whatever count the zip states.
type directoryReader struct {
	archive *archive.Archive
	bytes   int64
	entries int
	done    bool
	last    int64 // the offset of the last read
}

func (r *directoryReader) ReadAt(p []byte, offset int64) (int, error) {
	r.last = offset
	switch {
	case r.done:
	case r.bytes > archive.MaxIndexSize:
		return 0, archive.ErrIndexSize
	case r.entries > archive.MaxEntries:
		return 0, archive.ErrEntries
	}
	n, err := r.archive.ReadAt(p, offset)
	r.bytes += int64(n)
	r.entries += bytes.Count(p[:n], []byte(centralMagic))
	return n, err
}

// locate learns where the local header is from the read that DataOffset makes, as archive/zip does not tell.
func (r *directoryReader) locate(file *zip.File) *entry {
	start, err := file.DataOffset()
	e := &entry{File: file, header: r.last, start: start, end: start + archive.Claimed(file.CompressedSize64), err: archive.Unexpected(err)}
	if err == nil && (start < 0 || e.end < start || e.end > r.archive.Content.Size) {
		e.err = archive.ErrTruncated
	}
	return e
}
