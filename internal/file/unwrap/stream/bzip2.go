package stream

import (
	"compress/bzip2"
	"errors"
	"io"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Bzip2 is the registry's entry for bzip2.
var Bzip2 = archive.Format{Name: "bzip2", Is: isBzip2, Read: bzip2Codec.read, Magic: bzip2Magic}

const bzip2Magic = "BZh"

var bzip2Codec = codec{suffix: ".bz2", tarSuffix: ".tbz2", open: openBzip2}

// isBzip2 checks the block size, and the magic number of the first block or of an empty stream's end.
func isBzip2(head []byte) bool {
	return len(head) > 4 && archive.HasPrefix(head, bzip2Magic) && head[3] >= '1' && head[3] <= '9' &&
		(archive.HasPrefix(head[4:], "1AY&SY") || archive.HasPrefix(head[4:], "\x17\x72\x45\x38\x50\x90"))
}

// errAfterBzip2 is what the decoder, which joins parts itself, says of the two bytes after the last.
const errAfterBzip2 = bzip2.StructuralError("bad magic value in continuation file")

const (
	errBzip2BlockSum = bzip2.StructuralError("block checksum mismatch")
	errBzip2FileSum  = bzip2.StructuralError("file checksum mismatch")
)

func openBzip2(s *stream) (r io.Reader, err error) {
	const largestBlock = 4 * 900_000
	if s.release, err = s.ReserveDictionary(largestBlock); err != nil {
		return nil, err
	}
	decoder := bzip2.NewReader(s.Reader)
	return archive.ReaderFunc(func(p []byte) (int, error) {
		n, err := decoder.Read(p)
		if errors.Is(err, errAfterBzip2) {
			s.MoveTo(s.Position() - 2)
			err = io.EOF
		}
		return n, err
	}), nil
}
