package stream

import (
	"bufio"
	"bytes"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
	"golang.org/x/text/encoding/charmap"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Zlib is the registry's entry for zlib.
var Zlib = archive.Format{Name: "zlib", Is: isZlib, Read: zlibCodec.read, Faint: true}

// Gzip is the registry's entry for gzip.
var Gzip = archive.Format{Name: "gzip", Is: isGzip, Read: gzipCodec.read, Magic: gzipMagic, Faint: true}

const gzipMagic = "\x1f\x8b\x08"

var (
	gzipCodec = codec{suffix: ".gz", tarSuffix: ".tgz", continues: isGzip, open: openGzip}
	zlibCodec = codec{suffix: ".zlib", open: func(s *stream) (io.Reader, error) { return zlib.NewReader(s.Reader) }}
)

// isGzip checks the magic number, the method and the reserved flags of RFC 1952.
func isGzip(head []byte) bool {
	return len(head) > 3 && archive.HasPrefix(head, gzipMagic) && head[3] < 1<<5
}

// isZlibHeader checks the two bytes that start RFC 1950.
func isZlibHeader(b []byte) bool {
	const deflate, presetDictionary = 8, 1 << 5
	return len(b) >= 2 && b[0]&0x8f == deflate && b[1]&presetDictionary == 0 && (int(b[0])<<8|int(b[1]))%31 == 0
}

// isZlib tries to inflate head, as the two bytes that start RFC 1950 also start one other file in a thousand.
func isZlib(head []byte) bool {
	const enough = 1 << 20
	if !isZlibHeader(head) {
		return false
	}
	r, err := zlib.NewReader(bytes.NewReader(head))
	if err == nil {
		_, err = io.Copy(io.Discard, io.LimitReader(r, enough))
	}
	return err == nil || len(head) == archive.HeadSize && errors.Is(err, io.ErrUnexpectedEOF)
}

// openGzip reads the header and the trailer itself, as the gzip packages refuse a name of over 511 bytes.
func openGzip(s *stream) (io.Reader, error) {
	start := s.Position()
	name, err := readGzipHeader(s.Reader)
	if err != nil {
		return nil, err
	}
	if start == 0 {
		s.storedName, _ = charmap.ISO8859_1.NewDecoder().String(name) // every byte has a character
	}
	if s.Position()-start-int64(len(name)) > archive.MaxSlack || len(name) > archive.MaxNameLength {
		s.NoteGap(start, s.Position())
	}
	if s.inflate == nil {
		s.inflate = flate.NewReader(s.Reader)
	} else if err := s.inflate.(flate.Resetter).Reset(s.Reader, nil); err != nil {
		return nil, err
	}
	var crc, size uint32
	return archive.ReaderFunc(func(p []byte) (int, error) {
		n, err := s.inflate.Read(p)
		crc, size = crc32.Update(crc, crc32.IEEETable, p[:n]), size+uint32(n)
		if err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
			return n, err
		}
		trailer, err := s.Take(8)
		if err == nil && (le.Uint32(trailer) != crc || le.Uint32(trailer[4:]) != size) {
			err = archive.ErrChecksum
		} else if err == nil {
			err = io.EOF
		}
		return n, err
	}), nil
}

func readGzipHeader(r *bufio.Reader) (name string, err error) {
	const hasCRC, hasExtra, hasName, hasComment = 1 << 1, 1 << 2, 1 << 3, 1 << 4
	var fixed [10]byte
	_, err = io.ReadFull(r, fixed[:])
	flags := fixed[3]
	if err == nil && flags&hasExtra != 0 {
		if _, err = io.ReadFull(r, fixed[:2]); err == nil {
			_, err = r.Discard(int(le.Uint16(fixed[:])))
		}
	}
	if err == nil && flags&hasName != 0 {
		name, err = readGzipText(r)
	}
	if err == nil && flags&hasComment != 0 {
		_, err = readGzipText(r)
	}
	if err == nil && flags&hasCRC != 0 {
		_, err = r.Discard(2)
	}
	return name, err
}

// readGzipText reads up to a zero byte, and keeps just enough to show that a name is too long.
func readGzipText(r *bufio.Reader) (string, error) {
	var text []byte
	for {
		piece, err := r.ReadSlice(0)
		text = append(text, piece[:min(len(piece), archive.MaxNameLength+1-len(text))]...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return string(bytes.TrimSuffix(text, []byte{0})), err
		}
	}
}

// Inflated returns the start of what a gzip or zlib stream holds, given its own start. It is empty for any other bytes.
func Inflated(head []byte) []byte {
	if !isGzip(head) && !isZlibHeader(head) {
		return nil
	}
	input := bufio.NewReader(bytes.NewReader(head))
	if isGzip(head) {
		_, _ = readGzipHeader(input) // a header that is cut short leaves nothing to inflate
	} else {
		_, _ = input.Discard(2) // they are there
	}
	content, _ := io.ReadAll(io.LimitReader(flate.NewReader(input), archive.HeadSize)) // head may end anywhere
	return content
}
