// Package pdf finds the programs and archives in a PDF.
package pdf

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/stream"
)

// pdfHeaderRoom is how far into a file readers look for PDF's header.
const pdfHeaderRoom = 1024

// Search finds the zlib streams of a PDF that hold a program or an archive, as its attachments are compressed and
// zlib has no magic number to search for. It goes by the keyword before each stream, so a false index hides none.
// take is given where each such stream starts, and returns where it ends.
func Search(a *archive.Archive, take func(start int64) (end int64, err error)) error {
	first, err := a.Content.Window(0, pdfHeaderRoom)
	if err != nil || !bytes.Contains(first, []byte("%PDF-")) {
		return err
	}
	in, head := a.Input(), make([]byte, archive.HeadSize)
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
		start := in.Position()
		if header, _ := in.Peek(2); !stream.IsZlibHeader(header) {
			continue
		}
		in.MoveTo(start + 2)
		_ = inflate.(flate.Resetter).Reset(in.Reader, nil) // it reads nothing, and so cannot fail
		n, _ := io.ReadFull(inflate, head)                 // most streams are shorter
		if err := a.Admit(0, int64(n)); err != nil {
			return err
		}
		if !a.IsProgramOrArchive(head[:n]) {
			continue
		}
		end, err := take(start)
		if err != nil {
			return err
		}
		in.MoveTo(max(in.Position(), end))
	}
}
