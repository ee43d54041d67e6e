package archive

import (
	"bytes"
	"io"
)

// Content is the bytes of a file, in memory or not.
type Content struct {
	data []byte
	File io.ReaderAt
	Size int64
	// Unvisited, if not nil, says that the file's members were visited already, and lists what they leave out.
	Unvisited []Span
}

// A Span is bytes start to end-1 of a file.
type Span struct{ Start, End int64 }

// InMemory returns the content data.
func InMemory(data []byte) Content { return Content{data: data, Size: int64(len(data))} }

// InFile returns the content of the first size bytes of file.
func InFile(file io.ReaderAt, size int64) Content { return Content{File: file, Size: size} }

// Head returns the bytes by which a format is recognised: all of them, if they are in memory.
func (c Content) Head() ([]byte, error) {
	if c.File == nil {
		return c.data, nil
	}
	return c.Window(0, HeadSize)
}

func (c Content) reader() io.ReaderAt {
	if c.File != nil {
		return c.File
	}
	return bytes.NewReader(c.data)
}

// Part returns s, which is within the content, as a file of its own.
func (c Content) Part(s Span) Content {
	if c.File == nil {
		return InMemory(c.data[s.Start:s.End])
	}
	return InFile(io.NewSectionReader(c.File, s.Start, s.End-s.Start), s.End-s.Start)
}

// Window returns up to length bytes from offset, which is within the content.
func (c Content) Window(offset, length int64) ([]byte, error) {
	return c.WindowIn(new([]byte), offset, length)
}

// WindowIn is Window with a buffer to reuse.
func (c Content) WindowIn(buffer *[]byte, offset, length int64) ([]byte, error) {
	length = min(length, c.Size-offset)
	if c.File == nil {
		return c.data[offset:][:length], nil
	}
	if int64(len(*buffer)) < length {
		*buffer = make([]byte, length)
	}
	_, err := io.ReadFull(io.NewSectionReader(c.File, offset, length), (*buffer)[:length])
	return (*buffer)[:length], err
}
