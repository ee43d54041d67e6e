package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"hash/crc32"
	"io"
)

// ExactReader reads the next Left bytes of R, which must be there, and calls any Verify before it reports their end.
type ExactReader struct {
	R      io.Reader
	Left   int64
	Verify func(crc uint32) error
	crc    uint32
}

func (e *ExactReader) Read(p []byte) (int, error) {
	if e.Left == 0 && e.Verify != nil {
		return 0, cmp.Or(e.Verify(e.crc), io.EOF)
	} else if e.Left == 0 {
		return 0, io.EOF
	}
	n, err := e.R.Read(p[:min(int64(len(p)), e.Left)])
	e.Left -= int64(n)
	e.crc = crc32.Update(e.crc, crc32.IEEETable, p[:n])
	if e.Left == 0 {
		return n, nil
	}
	return n, Unexpected(err)
}

// Meter counts what it reads toward MaxExpansion, for formats that do not say beforehand how much they hold.
// Its first error is final.
type Meter struct {
	Session *Session
	R       io.Reader
	Count   int64
	Err     error
}

func (m *Meter) Read(p []byte) (int, error) {
	if m.Err != nil {
		return 0, m.Err
	}
	n, err := m.R.Read(p)
	m.Count += int64(n)
	m.Err = AsDamage(err)
	if err := m.Session.Admit(0, int64(n)); err != nil {
		n, m.Err = 0, err
	}
	return n, m.Err
}

// An Input reads an archive through a buffer, and knows its position.
type Input struct {
	*bufio.Reader
	File *io.SectionReader
}

// Input starts to read the archive from its start.
func (a *Archive) Input() Input {
	size := int64(32 << 10)
	if a.Probing { // most end within a few bytes
		size = 4 << 10
	}
	file := a.Section(0, a.Content.Size)
	return Input{bufio.NewReaderSize(file, int(max(min(size, a.Content.Size), 2<<10))), file}
}

// Position is the offset of the next byte to be read.
func (in Input) Position() int64 {
	offset, _ := in.File.Seek(0, io.SeekCurrent) // cannot fail
	return offset - int64(in.Buffered())
}

// MoveTo may go past the end.
func (in Input) MoveTo(offset int64) {
	if ahead := offset - in.Position(); ahead >= 0 && ahead <= int64(in.Buffered()) {
		_, _ = in.Discard(int(ahead)) // they are there
		return
	}
	_, _ = in.File.Seek(offset, io.SeekStart) // fails only before the start
	in.Reset(in.File)
}

// Take reads the next n bytes, up to 2 KiB. They last until the next read.
func (in Input) Take(n int) ([]byte, error) {
	b, err := in.Peek(n)
	_, _ = in.Discard(len(b)) // they are there
	return b, Unexpected(err)
}

// ReaderFunc makes a reader of a function.
type ReaderFunc func([]byte) (int, error)

func (f ReaderFunc) Read(p []byte) (int, error) { return f(p) }

// IsPadding reports whether all of b is one value.
func IsPadding(b []byte) bool { return len(b) == 0 || bytes.Equal(b[1:], b[:len(b)-1]) }

// ErrNotPadding is a PaddingWriter's failure.
var ErrNotPadding = errors.New("not padding")

// A PaddingWriter takes nothing but its own value.
type PaddingWriter byte

func (w PaddingWriter) Write(p []byte) (int, error) {
	if len(p) > 0 && (p[0] != byte(w) || !IsPadding(p)) {
		return 0, ErrNotPadding
	}
	return len(p), nil
}

// ChunkReader reads what next returns, up to its first error. A chunk need only last until the next call.
func ChunkReader(next func() ([]byte, error)) io.Reader {
	var chunk []byte
	var err error
	return ReaderFunc(func(p []byte) (int, error) {
		for len(chunk) == 0 {
			if err != nil {
				return 0, err
			}
			chunk, err = next()
		}
		n := copy(p, chunk)
		chunk = chunk[n:]
		return n, nil
	})
}
