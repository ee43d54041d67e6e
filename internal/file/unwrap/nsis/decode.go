package nsis

import (
	"bufio"
	"io"

	"github.com/malgrain/malgrain/internal/base/inflate"
	"github.com/malgrain/malgrain/internal/base/lzma"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

const (
	// An LZMA stream starts with a byte of properties, always the usual ones, and the size of its dictionary.
	lzmaProperties = 0x5d
	lzmaHeaderSize = 5
	// decoderMemory covers the buffers and tables of all three methods.
	decoderMemory = 8 << 20
)

// dictionary returns the size that a stream states, or zero if it is not LZMA.
// No deflate or bzip2 stream that NSIS writes starts as these do.
func dictionary(stream io.ReaderAt) int64 {
	var start [lzmaHeaderSize + 1]byte
	if n, _ := stream.ReadAt(start[:], 0); n < len(start) || start[0] != lzmaProperties || start[1]|start[2]|start[5] != 0 {
		return 0
	}
	return int64(le.Uint32(start[1:]))
}

// A decoder reads one compressed stream after another, with the same memory.
// Only the installer's code says which method it uses, so the streams' first bytes decide.
type decoder struct {
	maxDictionary int64
	slack         int64 // the bytes that followed the ends of streams, and so are in no member

	source  *io.SectionReader
	input   bufio.Reader
	current io.Reader
	err     error

	inflater inflate.Reader
	lzma     lzma.Reader
	bzip2    bzip2Reader
}

func (d *decoder) open(stream *io.SectionReader) io.Reader {
	d.source = io.NewSectionReader(stream, 0, stream.Size())
	d.err = nil
	d.input.Reset(d.source)
	first, _ := d.input.Peek(1) // a failure recurs at the first read
	size := dictionary(stream)
	switch {
	case size > 0:
		_, d.err = d.input.Discard(lzmaHeaderSize)
		d.lzma.Reset(&d.input, lzma.NewProperties(lzmaProperties, int(min(size, d.maxDictionary))))
		d.current = &d.lzma
	case len(first) == 1 && (first[0] == bzip2Block || first[0] == bzip2End):
		d.bzip2.reset(&d.input)
		d.current = &d.bzip2
	default:
		d.inflater.Reset(&d.input, inflate.NSIS)
		d.current = &d.inflater
	}
	return d
}

func (d *decoder) Read(p []byte) (n int, err error) {
	if d.err != nil {
		return 0, d.err
	}
	n, d.err = d.current.Read(p)
	if d.err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		read, _ := d.source.Seek(0, io.SeekCurrent)
		d.slack += d.source.Size() - read + int64(d.input.Buffered())
	} else if d.err != nil {
		d.err = archive.Unexpected(d.err)
	}
	return n, d.err
}
