package stream

import (
	"bufio"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/tar"
)

// Zstandard is the registry's entry for Zstandard.
var Zstandard = archive.Format{Name: "Zstandard", Is: isZstd, Read: zstdCodec.read, Magic: zstdMagic}

const (
	zstdMagic = "\x28\xb5\x2f\xfd"
	// MaxZstdWindow is the most that zstd itself accepts unless told otherwise.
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

func openZstd(s *stream) (io.Reader, error) {
	frame, err := startZstdFrame(s.Reader)
	if err != nil {
		return nil, err
	}
	window := frame.WindowSize
	if frame.SingleSegment {
		window = frame.FrameContentSize
	}
	if s.Probing && window > MaxZstdWindow { // as most that are met by chance are
		return nil, archive.ErrNotArchive
	}
	return s.zstd.Open(s.Session, frame, archive.Claimed(window))
}

// A zstdFrame reads the bytes of one frame of RFC 8878, undecoded. The decoder would take whatever follows for damage,
// or pass over it in silence if that is marked as skippable.
type zstdFrame struct {
	zstd.Header
	input  *bufio.Reader
	left   int // of the header, or of the current block
	isLast bool
}

func startZstdFrame(input *bufio.Reader) (*zstdFrame, error) {
	head, _ := input.Peek(tar.BlockSize)
	preamble := zstdPreamble(head)
	frame := &zstdFrame{input: input}
	if err := frame.Decode(head[preamble:]); err != nil {
		return nil, err
	}
	frame.left = frame.HeaderSize
	_, err := input.Discard(preamble)
	return frame, err
}

func (f *zstdFrame) Read(p []byte) (int, error) {
	if f.left == 0 && f.isLast {
		return 0, io.EOF
	}
	if f.left == 0 {
		if err := f.startBlock(); err != nil {
			return 0, err
		}
	}
	n, err := f.input.Read(p[:min(len(p), f.left)])
	f.left -= n
	return n, archive.Unexpected(err)
}

func (f *zstdFrame) startBlock() error {
	const checksumSize, blockHeader, runLength = 4, 3, 1
	b, err := f.input.Peek(blockHeader)
	if err != nil {
		return archive.Unexpected(err)
	}
	f.isLast = b[0]&1 != 0
	size := int(b[0])>>3 | int(b[1])<<5 | int(b[2])<<13
	if b[0]>>1&3 == runLength {
		size = 1
	}
	if size == 0 && !f.isLast { // no encoder writes these, and a run of zeros reads as endless ones
		return fmt.Errorf("%w: an empty Zstandard block", archive.ErrDamaged)
	}
	f.left = blockHeader + size
	if f.isLast && f.HasCheckSum {
		f.left += checksumSize
	}
	return nil
}

// ZstdFrames reads the frames that start input, undecoded, and leaves what follows them.
func ZstdFrames(input *bufio.Reader) io.Reader {
	frame := &zstdFrame{isLast: true}
	return archive.ReaderFunc(func(p []byte) (n int, err error) {
		if frame.left == 0 && frame.isLast {
			head, _ := input.Peek(tar.BlockSize)
			if !isZstd(head) {
				return 0, io.EOF
			}
			frame, err = startZstdFrame(input)
			if err != nil {
				return 0, err
			}
		}
		return frame.Read(p)
	})
}

// A ZstdDecoder keeps its window from one frame to the next.
type ZstdDecoder struct {
	decoder *zstd.Decoder
	window  int64
	release func()
}

// Open starts to decode r, whose frames need no larger a window.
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

// Close gives back the window.
func (z *ZstdDecoder) Close() {
	if z.decoder != nil {
		z.decoder.Close()
		z.release()
		z.decoder = nil
	}
}
