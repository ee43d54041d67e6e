package stream

import (
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/tar"
)

// Zstandard is the registry's entry for Zstandard.
var Zstandard = archive.Format{Name: "Zstandard", Is: isZstd, Read: zstdCodec.read, Magic: zstdMagic}

const (
	zstdMagic     = "\x28\xb5\x2f\xfd"
	MaxZstdWindow = 128 << 20
)

var (
	zstdCodec = codec{suffix: ".zst", tarSuffix: ".tzst", continues: isZstd, open: openZstd}

	errZstdWindow = fmt.Errorf("%w of 128 MiB a Zstandard window", archive.ErrLimit)
)

func isZstd(head []byte) bool { return archive.HasPrefix(head[zstdPreamble(head):], zstdMagic) }

// zstdPreamble returns the length of the short skippable frame that pzstd puts before each real one, or 0.
func zstdPreamble(head []byte) int {
	const skippable, headerSize = 0x184d2a50, 8
	if len(head) < headerSize || le.Uint32(head)&^15 != skippable || le.Uint32(head[4:]) > archive.MaxSlack {
		return 0
	}
	return min(headerSize+int(le.Uint32(head[4:])), len(head))
}

// openZstd gives the decoder one frame of RFC 8878, as it would take whatever follows for damage.
func openZstd(s *stream) (io.Reader, error) {
	const checksumSize, blockHeader, runLength = 4, 3, 1
	head, _ := s.Peek(tar.BlockSize)
	var header zstd.Header
	preamble := zstdPreamble(head)
	if err := header.Decode(head[preamble:]); err != nil {
		return nil, err
	}
	start := s.Position() + int64(preamble)
	s.MoveTo(start + int64(header.HeaderSize))
	for last := false; !last; {
		b, err := s.Take(blockHeader)
		if err != nil {
			break // the decoder will come to that
		}
		size := int64(b[0])>>3 | int64(b[1])<<5 | int64(b[2])<<13
		if last = b[0]&1 != 0; b[0]>>1&3 == runLength {
			size = 1
		} else if size == 0 && !last { // no encoder writes these, and a run of zeros reads as endless ones
			return nil, fmt.Errorf("%w: an empty Zstandard block", archive.ErrDamaged)
		}
		s.MoveTo(s.Position() + size)
	}
	length := s.Position() - start
	if header.HasCheckSum {
		length += checksumSize
	}
	s.MoveTo(start)
	window := header.WindowSize
	if header.SingleSegment {
		window = header.FrameContentSize
	}
	if s.Probing && window > MaxZstdWindow { // as most that are met by chance are
		return nil, archive.ErrNotArchive
	}
	return s.zstd.Open(s.Session, io.LimitReader(s.Reader, length), archive.Claimed(window))
}

// A ZstdDecoder keeps its window from one frame to the next.
type ZstdDecoder struct {
	decoder *zstd.Decoder
	window  int64
	release func()
}

func (z *ZstdDecoder) Open(s *archive.Session, r io.Reader, window int64) (io.Reader, error) {
	if window > MaxZstdWindow {
		return nil, errZstdWindow
	}
	if z.decoder == nil || window > z.window {
		z.Close()
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxZstdWindow))
		if err != nil {
			return nil, err
		}
		if z.release, err = s.Reserve(window); err != nil {
			return nil, err
		}
		s.NoteWork(window)
		z.decoder, z.window = decoder, window
	}
	return z.decoder, archive.AsDamage(z.decoder.Reset(r))
}

func (z *ZstdDecoder) Close() {
	if z.decoder != nil {
		z.decoder.Close()
		z.release()
		z.decoder = nil
	}
}
