package unwrap

import (
	"bytes"
	"io"
)

// Content is the bytes of a file, in memory or not.
type Content struct {
	data []byte
	file io.ReaderAt
	size int64
}

// InMemory returns the content data.
func InMemory(data []byte) Content { return Content{data: data, size: int64(len(data))} }

// InFile returns the content of the first size bytes of file.
func InFile(file io.ReaderAt, size int64) Content { return Content{file: file, size: size} }

func (c Content) reader() io.ReaderAt {
	if c.file != nil {
		return c.file
	}
	return bytes.NewReader(c.data)
}

// window returns up to length bytes from offset, which is within the content.
func (c Content) window(offset, length int64) ([]byte, error) {
	length = min(length, c.size-offset)
	if c.file == nil {
		return c.data[offset:][:length], nil
	}
	b := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(c.file, offset, length), b)
	return b, err
}

// recognise returns the reader of the format that content seems to have, or nil.
// Headers go before zip's trailer, which a tar also has if its last member is a zip.
func recognise(c Content) (func(*archive) error, error) {
	head, err := c.window(0, tarBlock)
	switch {
	case err != nil:
		return nil, err
	case isTar(head):
		return (*archive).readTar, nil
	case isGzip(head):
		return (*archive).readGzip, nil
	case isSevenZip(head):
		return func(a *archive) error { return a.readSevenZip(0) }, nil
	case isFirstVolume(head):
		return refuseVolume, nil
	case isZipEntry(head):
		return (*archive).readZip, nil
	case bytes.HasPrefix(head, []byte("MZ")), bytes.HasPrefix(head, []byte("\x7fELF")):
		stub, err := c.window(0, maxSevenZipStub)
		if err != nil {
			return nil, err
		}
		if start := findSevenZip(stub, c.size); start > 0 {
			return func(a *archive) error { return a.readSevenZip(start) }, nil
		}
	}
	tail, err := c.zipTail()
	if err != nil || !bytes.Contains(tail, zipEndMagic) {
		return nil, err
	}
	if isLastVolume(tail) {
		return refuseVolume, nil
	}
	return (*archive).readZip, nil
}
