// Package spill keeps bytes in memory while they are few, and the rest in a temporary file.
package spill

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

// inMemory is how many bytes a Buffer takes before it needs a file.
const inMemory = 32 << 20

// A Buffer is written once, and then read from any goroutines. Its zero value is ready to use.
// Its file goes when it is collected or the process ends, however that comes about.
type Buffer struct {
	head []byte
	file *os.File // all that follows head
	size int64
}

// Size returns the number of bytes written.
func (b *Buffer) Size() int64 { return b.size }

func (b *Buffer) Write(p []byte) (n int, err error) {
	n = min(len(p), inMemory-len(b.head))
	b.head = append(b.head, p[:n]...)
	if n < len(p) && b.file == nil {
		b.file, err = createNameless()
	}
	if n < len(p) && err == nil {
		_, err = b.file.Write(p[n:])
	}
	if err != nil {
		return n, fmt.Errorf("write a temporary file: %w", err)
	}
	b.size += int64(len(p))
	return len(p), nil
}

// ReadAt implements io.ReaderAt.
func (b *Buffer) ReadAt(p []byte, offset int64) (int, error) {
	n := copy(p, b.head[min(offset, int64(len(b.head))):])
	if n == len(p) {
		return n, nil
	} else if b.file == nil {
		return n, io.EOF
	}
	rest, err := b.file.ReadAt(p[n:], offset+int64(n)-inMemory)
	return n + rest, err
}

func createNameless() (*os.File, error) {
	const flags, deleteOnClose = os.O_RDWR | os.O_CREATE | os.O_EXCL, 0x04000000
	name := filepath.Join(os.TempDir(), "malgrain-"+rand.Text())
	if runtime.GOOS == "windows" { // which cannot remove an open file
		return os.OpenFile(name, flags|deleteOnClose, 0o600)
	}
	file, err := os.OpenFile(name, flags, 0o600)
	if err != nil {
		return nil, err
	}
	return file, os.Remove(name)
}
