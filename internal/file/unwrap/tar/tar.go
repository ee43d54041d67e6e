// Package tar reads tar archives.
package tar

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Format is the registry's entry for tar.
var Format = archive.Format{Name: "tar", Is: Is, Read: readTar, Magic: "ustar", MagicAt: 257}

const (
	// BlockSize is the size of a header, and what data is padded to.
	BlockSize = 512
	// maxTarHeaders is more than the padding, long names and attributes before a member usually take.
	maxTarHeaders = 16 * BlockSize
)

// Is goes by the first header's checksum, as the oldest tars have no magic number.
func Is(head []byte) bool {
	const sumStart, sumEnd = 148, 156
	if len(head) < BlockSize {
		return false
	}
	digits := bytes.Trim(head[sumStart:sumEnd], " \x00")
	if len(digits) == 0 || digits[0] < '0' || digits[0] > '7' {
		return false
	}
	sum := uint64(0)
	for i, b := range head[:BlockSize] {
		if i >= sumStart && i < sumEnd {
			b = ' '
		}
		sum += uint64(b)
	}
	stated, err := strconv.ParseUint(string(digits), 8, 32)
	return err == nil && stated == sum
}

// PosesAsName reports whether a tar's first field, the name, is really the start of a program or a script.
func PosesAsName(head []byte) bool {
	const nameField, peHeaderPointer = 100, 60
	name := bytes.TrimRight(head[:nameField], "\x00")
	return bytes.HasPrefix(name, []byte("#!")) ||
		(bytes.HasPrefix(name, []byte("MZ")) && len(name) > peHeaderPointer) ||
		bytes.ContainsFunc(name, func(r rune) bool { return r < ' ' })
}

func readTar(a *archive.Archive) error {
	in := a.Input()
	head, _ := in.Peek(BlockSize)
	if !Is(head) {
		return archive.ErrTruncated // the file has changed
	}
	a.OwnBytes = PosesAsName(head)
	gaps, end, err := Members(a, &archive.Meter{Session: a.Session, R: in})
	for _, gap := range gaps {
		a.NoteGap(gap.Start, gap.End)
	}
	a.End = end
	a.Explain(0, end)
	return err
}

// Members visits the members of a tar. It returns what lies between them and is no header, and how far the tar is sound.
func Members(a *archive.Archive, stream *archive.Meter) (gaps []archive.Span, end int64, err error) {
	var between recorder
	entries := tar.NewReader(io.TeeReader(stream, &between))
	refused := false
	for count := 0; ; count++ {
		end = stream.Count
		between.start()
		header, err := entries.Next()
		between.stop()
		// Next also passes the rest of a sparse member that was refused.
		if !refused && !areHeaders(between.bytes, header) {
			gaps = append(gaps, besideHeaders(between.bytes, archive.Span{Start: end, End: stream.Count})...)
		}
		switch {
		case errors.Is(err, io.EOF) && stream.Err != nil && stream.Count-end < BlockSize:
			return gaps, end, archive.ErrTruncated // no block of zeros ends it
		case errors.Is(err, io.EOF):
			return gaps, stream.Count, nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return gaps, end, archive.AsDamage(err)
		case count == archive.MaxEntries:
			return gaps, end, archive.ErrEntries
		}
		refused = false
		switch header.Typeflag {
		case tar.TypeDir, tar.TypeSymlink, tar.TypeLink, tar.TypeChar, tar.TypeBlock, tar.TypeFifo, tar.TypeXGlobalHeader:
			continue
		}
		if isSparse(header) {
			if refused, err = sparseMember(a, entries, header); err != nil {
				return gaps, end, err
			}
			continue
		}
		if err := tarMember(a, entries, header); err != nil {
			return gaps, end, err
		}
		if header.Size > archive.MaxFileSize && header.Size > archive.MaxExpansion-a.Expansion {
			return gaps, end, archive.ErrExpansion // known now, without the work of skipping that far
		}
		if _, err := io.Copy(io.Discard, entries); err != nil {
			return gaps, end, archive.AsDamage(err)
		}
	}
}

// A recorder keeps what package tar reads between two members' data, up to a byte more than maxTarHeaders.
type recorder struct {
	bytes []byte
	isOn  bool
}

func (r *recorder) start() {
	r.bytes = r.bytes[:0]
	r.isOn = true
}

func (r *recorder) stop() { r.isOn = false }

func (r *recorder) Write(p []byte) (int, error) {
	if r.isOn {
		r.bytes = append(r.bytes, p[:min(len(p), maxTarHeaders+1-len(r.bytes))]...)
	}
	return len(p), nil
}

// areHeaders reports whether between is zeros up to the next block, and then headers with no more between them than
// long names and attributes take. header is the last, or nil at the tar's end.
func areHeaders(between []byte, header *tar.Header) bool {
	padding := between[:len(between)%BlockSize]
	if len(between) > maxTarHeaders || nonZero(padding) > 0 {
		return false
	}
	room := int64(BlockSize) // for the attributes
	if header != nil {
		room += archive.FieldRoom(header.Name) + int64(len(header.Linkname))
	}
	for block := range slices.Chunk(between[len(padding):], BlockSize) {
		if !Is(block) {
			room -= nonZero(block)
		}
	}
	return room >= 0
}

// besideHeaders returns the parts of s, of which start was recorded, that are no header. A header among them would be
// found as the start of another tar.
func besideHeaders(start []byte, s archive.Span) (gaps []archive.Span) {
	recordedAt := s.Start
	for at := int(-s.Start & (BlockSize - 1)); at < len(start); at += BlockSize {
		if Is(start[at:]) {
			header := recordedAt + int64(at)
			gaps = append(gaps, archive.Span{Start: s.Start, End: header})
			s.Start = header + BlockSize
		}
	}
	if len(start) > maxTarHeaders {
		s.End -= BlockSize
	}
	return append(gaps, s)
}

func nonZero(b []byte) int64 { return int64(len(b) - bytes.Count(b, []byte{0})) }

// sparseMember counts the holes, which the meter does not see. Package tar tells only their sum with the data.
func sparseMember(a *archive.Archive, content io.Reader, header *tar.Header) (refused bool, err error) {
	if header.Size > archive.MaxFileSize {
		return true, tarMember(a, content, header)
	}
	if a.Sparse+header.Size > archive.MaxSparse+a.Content.Size {
		return true, tarMember(a, archive.ReaderFunc(func([]byte) (int, error) { return 0, archive.ErrSparse }), &tar.Header{Name: header.Name})
	}
	a.Sparse += header.Size
	if err := a.Admit(0, header.Size); err != nil {
		return false, err
	}
	return false, tarMember(a, content, header)
}

func tarMember(a *archive.Archive, content io.Reader, header *tar.Header) error {
	return a.EmitOne(archive.Member{Name: header.Name, Size: header.Size, Unpack: func(consume archive.Consumer) error {
		return consume(archive.ReaderFunc(func(p []byte) (int, error) {
			n, err := content.Read(p)
			return n, archive.AsDamage(err)
		}))
	}})
}

func isSparse(h *tar.Header) bool {
	return h.Typeflag == tar.TypeGNUSparse ||
		h.PAXRecords["GNU.sparse.major"] != "" || h.PAXRecords["GNU.sparse.map"] != ""
}
