package unwrap

import (
	"bufio"
	"hash/crc32"
	"io"
)

// exactReader reads the next left bytes of r, which must be there, and calls verify before it reports their end.
type exactReader struct {
	r      io.Reader
	left   int64
	verify func(crc uint32) error
	crc    uint32
}

func (e *exactReader) Read(p []byte) (int, error) {
	if e.left == 0 {
		if err := e.verify(e.crc); err != nil {
			return 0, err
		}
		return 0, io.EOF
	}
	n, err := e.r.Read(p[:min(int64(len(p)), e.left)])
	e.left -= int64(n)
	e.crc = crc32.Update(e.crc, crc32.IEEETable, p[:n])
	if e.left == 0 {
		return n, nil
	}
	return n, unexpected(err)
}

// meter counts what it reads toward MaxExpansion, for formats that do not say beforehand how much they hold.
// Its first error is final.
type meter struct {
	session *Session
	r       io.Reader
	count   int64
	err     error
}

func (m *meter) Read(p []byte) (int, error) {
	if m.err != nil {
		return 0, m.err
	}
	n, err := m.r.Read(p)
	m.count += int64(n)
	m.err = asDamage(err)
	if err := m.session.admit(0, int64(n)); err != nil {
		n, m.err = 0, err
	}
	return n, m.err
}

// An input reads an archive through a buffer, and knows its position.
type input struct {
	*bufio.Reader
	file *io.SectionReader
}

func (a *archive) input() input {
	size := int64(32 << 10)
	if a.probing { // most end within a few bytes
		size = 4 << 10
	}
	file := a.section(0, a.content.size)
	return input{bufio.NewReaderSize(file, int(max(min(size, a.content.size), 2<<10))), file}
}

func (in input) position() int64 {
	offset, _ := in.file.Seek(0, io.SeekCurrent) // cannot fail
	return offset - int64(in.Buffered())
}

// seek may go past the end.
func (in input) seek(offset int64) {
	if ahead := offset - in.position(); ahead >= 0 && ahead <= int64(in.Buffered()) {
		_, _ = in.Discard(int(ahead)) // they are there
		return
	}
	_, _ = in.file.Seek(offset, io.SeekStart) // fails only before the start
	in.Reset(in.file)
}

// take reads the next n bytes, up to 2 KiB. They last until the next read.
func (in input) take(n int) ([]byte, error) {
	b, err := in.Peek(n)
	_, _ = in.Discard(len(b)) // they are there
	return b, unexpected(err)
}

// readerFunc makes a reader of a function.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// onlyZeros reads r to its end or its first byte that is not padding.
func onlyZeros(r io.Reader) (bool, error) {
	var chunk [4096]byte
	for {
		n, err := r.Read(chunk[:])
		for _, b := range chunk[:n] {
			if b != 0 {
				return false, nil
			}
		}
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
}
