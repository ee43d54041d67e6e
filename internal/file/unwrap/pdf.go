package unwrap

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"
)

// pdfHeaderRoom is how far into a file readers look for PDF's header.
const pdfHeaderRoom = 1024

// searchPDF visits the zlib streams of a PDF that hold a program or an archive, as its attachments are compressed and
// zlib has no magic number to search for. It goes by the keyword before each stream, so a false index hides none.
func (h *host) searchPDF() error {
	if h.isContainer || h.content.unvisited != nil || !bytes.Contains(h.peek(0, pdfHeaderRoom), []byte("%PDF-")) {
		return nil
	}
	in, head := h.input(), make([]byte, headSize)
	inflate := flate.NewReader(in.Reader)
	for {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if !bytes.HasSuffix(bytes.TrimSpace(line), []byte("stream")) {
			continue
		}
		start := in.position()
		if header, _ := in.Peek(2); !isZlibHeader(header) {
			continue
		}
		in.seek(start + 2)
		_ = inflate.(flate.Resetter).Reset(in.Reader, nil) // it reads nothing, and so cannot fail
		n, _ := io.ReadFull(inflate, head)                 // most streams are shorter
		if err := h.admit(0, int64(n)); err != nil {
			return err
		}
		if !isProgramOrArchive(head[:n]) {
			continue
		}
		found, err := h.takeArchive(&zlibFormat, span{start, h.content.size})
		if err != nil {
			return err
		} else if h.wasted > h.earned+probeAllowance {
			return errFalseStarts
		}
		in.seek(max(in.position(), found.end))
	}
}
