package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// openFlags keep open from waiting for a writer when a file was swapped for a FIFO.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY

func openItem(item Item) (*os.File, error) {
	if item.Root != nil {
		return item.Root.OpenFile(item.Path, openFlags, 0)
	}
	return os.OpenFile(item.Path, openFlags, 0)
}

// Head returns up to the first n bytes of a regular file, or none if it cannot be read.
func Head(path string, n int) []byte {
	file, _, err := Open(Item{Path: path})
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, n)
	n, _ = io.ReadFull(file, head)
	return head[:n]
}

// Open opens the file that item names, for a caller that reads it itself. It fails as a Reader would.
func Open(item Item) (*os.File, fs.FileInfo, error) {
	file, err := openItem(item)
	if err != nil {
		return nil, nil, withoutPath(err)
	}
	info, err := file.Stat()
	if err == nil {
		err = checkRegular(info.Mode())
	}
	if err != nil {
		file.Close()
		return nil, nil, withoutPath(err)
	}
	return file, info, nil
}

var errChanged = errors.New("the file changed while it was read")

// CheckUnchanged fails if file was written to since before was taken. What was read may then be part old and part new.
func CheckUnchanged(file *os.File, before fs.FileInfo) error {
	now, err := file.Stat()
	if err == nil && (now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime())) {
		return errChanged
	}
	return withoutPath(err)
}

// ReadError words a failure of io.ReadFull on a file from Open as a Reader would.
func ReadError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errChanged
	}
	return withoutPath(err)
}

// checkRegular names what a file is when it is not a regular one.
func checkRegular(mode fs.FileMode) error {
	switch {
	case mode.IsRegular():
		return nil
	case mode.IsDir():
		return errors.New("a folder, not a regular file")
	case mode&fs.ModeNamedPipe != 0:
		return errors.New("a named pipe (FIFO), not a regular file")
	case mode&fs.ModeSocket != 0:
		return errors.New("a socket, not a regular file")
	case mode&fs.ModeDevice != 0:
		return errors.New("a device, not a regular file")
	}
	return errors.New("not a regular file")
}

// withoutPath drops the path from an error of package os: it is always shown beside the error.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
