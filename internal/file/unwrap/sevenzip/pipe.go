package sevenzip

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// maxTrailer is how much a decoder may leave of its input: an end marker, or a cipher's padding.
const maxTrailer = 32

// A pipe is a packed stream or a coder's output, cut to its stated size.
type pipe struct {
	*bufio.Reader
	limited  *io.LimitedReader
	marksEnd bool         // whether the coder knows where its output ends
	origin   archive.Span // the packed stream, or all those of the block
	isPacked bool
}

func (r *blockReader) newPipe(source io.Reader, size int64, origin archive.Span) *pipe {
	const smallest, largest = 512, 32 << 10 // the first holds a header of deflate
	// A coder can read gigabytes from another between two reads of the file.
	cancellable := archive.ReaderFunc(func(p []byte) (int, error) {
		if err := r.Context.Err(); err != nil {
			return 0, err
		}
		return source.Read(p)
	})
	p := &pipe{limited: &io.LimitedReader{R: cancellable, N: size}, origin: origin}
	p.Reader = bufio.NewReaderSize(p.limited, int(min(max(size, smallest), largest)))
	r.pipes = append(r.pipes, p)
	return p
}

func (p *pipe) unread() int64 { return p.limited.N + int64(p.Buffered()) }

// openCoder starts a coder, and all those that it reads from.
func (r *blockReader) openCoder(coders []coder, index int) (*pipe, error) {
	k := coders[index]
	var inputs []*bufio.Reader
	for _, from := range r.block.sourcesOf(index) {
		if from.isPacked {
			inputs = append(inputs, r.openPacked(from.index).Reader)
			continue
		}
		input, err := r.openCoder(coders, from.index)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input.Reader)
	}
	output, err := methods[k.method].open(k, inputs)
	if err != nil {
		return nil, err
	}
	p := r.newPipe(output, k.size, archive.Span{Start: r.block.packStart, End: r.block.packEnd()})
	p.marksEnd = methods[k.method].marksEnd
	return p, nil
}

func (r *blockReader) openPacked(index int) *pipe {
	start := r.block.packStart + sum(r.block.packSizes[:index])
	size := r.block.packSizes[index]
	p := r.newPipe(r.Section(start, size), size, archive.Span{Start: start, End: start + size})
	p.isPacked = true
	return p
}

// noteLeftovers looks, at the end of the block's output, for bytes that no decoder needed.
func (r *blockReader) noteLeftovers() error {
	for _, p := range slices.Backward(r.pipes) { // each before those that feed it
		unread := p.unread()
		switch {
		case unread > maxTrailer && p.isPacked:
			r.NoteGap(p.origin.End-unread, p.origin.End)
		case unread > maxTrailer, p.marksEnd && !p.endsAsStated():
			r.NoteGap(p.origin.Start, p.origin.End)
		}
	}
	return r.Context.Err() // which would have looked like a missing end
}

// endsAsStated reads the coder to its end, which must come at the stated size.
func (p *pipe) endsAsStated() bool {
	n, err := io.CopyN(io.Discard, p.limited.R, p.limited.N+1)
	return n == p.limited.N && errors.Is(err, io.EOF)
}
