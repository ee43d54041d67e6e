package unwrap

import (
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

const (
	zstdMagic     = "\x28\xb5\x2f\xfd"
	maxZstdWindow = 128 << 20
)

var (
	zstdCodec = codec{suffix: ".zst", tarSuffix: ".tzst", continues: isZstd, open: openZstd}

	errZstdWindow = fmt.Errorf("%w of 128 MiB a Zstandard window", ErrLimit)
)

func isZstd(head []byte) bool { return hasPrefix(head[zstdPreamble(head):], zstdMagic) }

// zstdPreamble returns the length of the short skippable frame that pzstd puts before each real one, or 0.
func zstdPreamble(head []byte) int {
	const skippable, headerSize = 0x184d2a50, 8
	if len(head) < headerSize || le.Uint32(head)&^15 != skippable || le.Uint32(head[4:]) > maxSlack {
		return 0
	}
	return min(headerSize+int(le.Uint32(head[4:])), len(head))
}

// openZstd gives the decoder one frame of RFC 8878, as it would take whatever follows for damage.
func openZstd(s *stream) (io.Reader, error) {
	const checksumSize, blockHeader, runLength = 4, 3, 1
	head, _ := s.Peek(tarBlock)
	var header zstd.Header
	preamble := zstdPreamble(head)
	if err := header.Decode(head[preamble:]); err != nil {
		return nil, err
	}
	start := s.position() + int64(preamble)
	s.seek(start + int64(header.HeaderSize))
	for last := false; !last; {
		b, err := s.take(blockHeader)
		if err != nil {
			break // the decoder will come to that
		}
		size := int64(b[0])>>3 | int64(b[1])<<5 | int64(b[2])<<13
		if last = b[0]&1 != 0; b[0]>>1&3 == runLength {
			size = 1
		} else if size == 0 && !last { // no encoder writes these, and a run of zeros reads as endless ones
			return nil, fmt.Errorf("%w: an empty Zstandard block", ErrDamaged)
		}
		s.seek(s.position() + size)
	}
	length := s.position() - start
	if header.HasCheckSum {
		length += checksumSize
	}
	s.seek(start)
	window := header.WindowSize
	if header.SingleSegment {
		window = header.FrameContentSize
	}
	if s.probing && window > maxZstdWindow { // as most that are met by chance are
		return nil, errNotArchive
	}
	return s.zstd.open(s.Session, io.LimitReader(s.Reader, length), claimed(window))
}

// A zstdDecoder keeps its window from one frame to the next.
type zstdDecoder struct {
	decoder *zstd.Decoder
	window  int64
	release func()
}

func (z *zstdDecoder) open(s *Session, r io.Reader, window int64) (io.Reader, error) {
	if window > maxZstdWindow {
		return nil, errZstdWindow
	}
	if z.decoder == nil || window > z.window {
		z.close()
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		if z.release, err = s.Reserve(window); err != nil {
			return nil, err
		}
		s.noteWork(window)
		z.decoder, z.window = decoder, window
	}
	return z.decoder, asDamage(z.decoder.Reset(r))
}

func (z *zstdDecoder) close() {
	if z.decoder != nil {
		z.decoder.Close()
		z.release()
		z.decoder = nil
	}
}
