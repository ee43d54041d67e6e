package sevenzip

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/bodgit/sevenzip"
	"go4.org/readerutil"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Method IDs, from 7-Zip's DOC/Methods.txt.
const (
	coderLZMA  = "\x03\x01\x01"
	coderLZMA2 = "\x21"
	coderPPMd  = "\x03\x04\x01"
	coderAES   = "\x06\xf1\x07\x01"
)

// smallCoders need only a few megabytes, whatever their properties.
var smallCoders = []string{
	"\x00",             // Copy
	"\x03",             // Delta
	"\x04\x01\x08",     // Deflate
	"\x04\x02\x02",     // BZip2
	"\x03\x03\x01\x03", // BCJ
	"\x03\x03\x01\x1b", // BCJ2
	"\x03\x03\x02\x05", // PowerPC
	"\x03\x03\x05\x01", // ARM
	"\x03\x03\x08\x05", // SPARC
	"\x0a",             // ARM64
}

// maxBlockMemory leaves room for the side streams of BCJ2 beside the largest dictionary.
const maxBlockMemory = archive.MaxDictionary + 64<<20

// bounded returns the coder with no larger a dictionary than it needs, and that dictionary's size.
func (k coder) bounded() (coder, int64, error) {
	switch {
	case k.method == coderAES, slices.Contains(smallCoders, k.method):
		return k, 0, nil
	case k.method == coderLZMA && len(k.properties) == 5:
		size, err := archive.NeededDictionary(int64(le.Uint32(k.properties[1:])), k.size)
		k.properties = le.AppendUint32([]byte{k.properties[0]}, uint32(size))
		return k, size, err
	case k.method == coderLZMA2 && len(k.properties) == 1:
		size, err := archive.NeededDictionary(archive.LZMA2Dictionary(min(k.properties[0], 40)), k.size)
		code := byte(0)
		for archive.LZMA2Dictionary(code) < size {
			code++
		}
		k.properties = []byte{code}
		return k, archive.LZMA2Dictionary(code), err
	case k.method == coderPPMd && len(k.properties) == 5:
		size := int64(le.Uint32(k.properties[1:]))
		if size > archive.MaxDictionary {
			return k, 0, archive.ErrDictionary
		}
		return k, size, nil
	}
	return k, 0, fmt.Errorf("%w: 7z method %X", archive.ErrUnsupported, k.method)
}

// work is what decoding the block counts toward MaxExpansion: the most that any one coder writes or allocates.
func (b *block) work() int64 {
	most := int64(0)
	for _, k := range b.coders {
		most = max(most, k.size)
		if _, memory, err := k.bounded(); err == nil && k.method == coderPPMd {
			most = max(most, memory)
		}
	}
	return most
}

// blockReader extracts the parts of one block, in order, decoding it once for each password tried.
type blockReader struct {
	*archive.Archive
	block     *block
	packed    *io.SectionReader
	taken     int64    // how much of packed the decoders have read
	passwords []string // those not yet ruled out; nil if the block is not encrypted
	proven    bool     // whether passwords[0] is the right one

	stream  *io.LimitedReader // nil if not open
	release func()
	err     error // fails all further parts
}

func newBlockReader(a *archive.Archive, base int64, b *block) *blockReader {
	r := &blockReader{Archive: a, block: b}
	r.packed = a.Section(base+b.packStart, b.packEnd()-b.packStart)
	if slices.ContainsFunc(b.coders, func(k coder) bool { return k.method == coderAES }) {
		r.passwords = a.Candidates()
	}
	return r
}

// extract tells a wrong password by the part's checksum, as 7z has no other check.
func (r *blockReader) extract(p part, consume archive.Consumer) error {
	const enoughForProof = 8 // a few bytes can come out right by chance
	if r.passwords == nil || r.proven {
		return r.read(p, consume)
	}
	if !p.known {
		return fmt.Errorf("%w: encrypted without a checksum to tell the password by", archive.ErrUnsupported)
	}
	for ; len(r.passwords) > 0; r.passwords = r.passwords[1:] {
		err := archive.Guard(func() error { return r.read(p, consume) })
		if err == nil && p.offset+p.size >= enoughForProof {
			r.proven = true
			r.Unlocked(r.passwords[0])
		}
		if !errors.Is(err, archive.ErrDamaged) {
			return err
		}
		r.close()
		r.err = nil
	}
	return archive.ErrWrongOrSpoilt
}

func (r *blockReader) read(p part, consume archive.Consumer) error {
	if r.stream == nil && r.err == nil {
		r.err = archive.Guard(r.open)
	}
	if r.err != nil {
		return r.err
	}
	if _, err := io.CopyN(io.Discard, r, p.offset-(r.block.size()-r.stream.N)); err != nil {
		return err
	}
	return consume(&archive.ExactReader{R: r, Left: p.size, Verify: func(crc uint32) error {
		if p.known && crc != p.crc {
			return archive.ErrChecksum
		}
		if r.stream.N == 0 && r.packed.Size()-r.taken > archive.MaxSlack {
			_, start, size := r.packed.Outer()
			r.NoteGap(start, start+size) // the decoders read ahead, so where their streams end is not known
		}
		return nil
	}})
}

// Read reads the block's output. A decoder that failed is never used again.
func (r *blockReader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		r.err = archive.Guard(func() error {
			n, err = r.stream.Read(p)
			if n == 0 && err == nil && len(p) > 0 {
				return archive.ErrTruncated
			}
			return archive.Unexpected(err)
		})
	}
	if n > 0 {
		return n, nil
	}
	return 0, r.err
}

// open hands the block to package sevenzip, for its decoders, as an archive of one file under a header of our own.
func (r *blockReader) open() error {
	coders := make([]coder, len(r.block.coders))
	var memory int64
	for i, stated := range r.block.coders {
		k, dictionary, err := stated.bounded()
		if err == nil && k.method == coderAES {
			k, err = unlock(r.Session, k, r.passwords[0])
		}
		if err != nil {
			return err
		}
		coders[i], memory = k, memory+dictionary
	}
	if memory > maxBlockMemory {
		return archive.ErrDictionary
	}
	release, err := r.ReserveDictionary(memory)
	if err != nil {
		return err
	}
	r.release = release

	header := r.block.soleHeader(coders)
	start := appendStartHeader(nil, r.packed.Size(), header)
	whole := readerutil.NewMultiReaderAt(bytes.NewReader(start), r.packed, bytes.NewReader(header))
	input := &soleArchive{ReaderAt: whole}
	sole, err := sevenzip.NewReader(input, whole.Size())
	if err != nil {
		return archive.Unexpected(err)
	}
	input.reader = r
	r.taken = 0
	content, err := sole.File[0].Open()
	if err != nil {
		return archive.Unexpected(err)
	}
	r.stream = &io.LimitedReader{R: content, N: r.block.size()}
	return nil
}

func (r *blockReader) close() {
	if r != nil && r.release != nil {
		release := r.release
		r.stream, r.release = nil, nil
		release()
	}
}

// soleHeader writes the header of an archive that holds only b, with these coders, as one nameless file.
func (b *block) soleHeader(coders []coder) []byte {
	h := []byte{idHeader, idMainStreams, idPackInfo, 0, byte(len(b.packSizes)), idSize}
	for _, size := range b.packSizes {
		h = appendNumber(h, size)
	}
	h = append(h, idEnd, idUnpackInfo, idFolder, 1, 0, byte(len(coders)))
	for _, k := range coders {
		flags := byte(len(k.method)) | coderIsComplex
		if len(k.properties) > 0 {
			flags |= coderHasProperties
		}
		h = append(append(append(h, flags), k.method...), byte(k.inputs), 1)
		if len(k.properties) > 0 {
			h = append(appendNumber(h, int64(len(k.properties))), k.properties...)
		}
	}
	h = append(append(h, b.wiring...), idUnpackSize)
	for _, k := range coders {
		h = appendNumber(h, k.size)
	}
	return append(h, idEnd, idEnd, idFiles, 1, idEnd, idEnd)
}

// appendStartHeader writes the start of an archive in which header follows packedSize bytes.
func appendStartHeader(b []byte, packedSize int64, header []byte) []byte {
	const minorVersion = 4
	location := le.AppendUint64(le.AppendUint64(nil, uint64(packedSize)), uint64(len(header)))
	location = le.AppendUint32(location, crc32.ChecksumIEEE(header))
	b = append(append(b, sevenZipMagic...), minorVersion)
	return append(le.AppendUint32(b, crc32.ChecksumIEEE(location)), location...)
}

// A soleArchive is what package sevenzip reads.
type soleArchive struct {
	io.ReaderAt
	reader *blockReader // nil until the header has been read
}

// ReadAt counts what the decoders take. They read as from a stream, and so do not mind a short read.
func (s *soleArchive) ReadAt(p []byte, offset int64) (int, error) {
	if s.reader == nil {
		return s.ReaderAt.ReadAt(p, offset)
	}
	streamEnd := int64(sevenZipStartHeader)
	for _, size := range s.reader.block.packSizes {
		if streamEnd <= offset {
			streamEnd += size
		}
	}
	n, err := s.ReaderAt.ReadAt(archive.Sip(p, streamEnd-offset), offset)
	s.reader.taken += int64(n)
	return n, err
}
