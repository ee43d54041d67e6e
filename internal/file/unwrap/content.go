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
	// unvisited, if not nil, says that the file's members were visited already, and lists what they leave out.
	unvisited []span
}

// A span is bytes start to end-1 of a file.
type span struct{ start, end int64 }

// InMemory returns the content data.
func InMemory(data []byte) Content { return Content{data: data, size: int64(len(data))} }

// InFile returns the content of the first size bytes of file.
func InFile(file io.ReaderAt, size int64) Content { return Content{file: file, size: size} }

// Head returns the bytes by which a format is recognised: all of them, if they are in memory.
func (c Content) Head() ([]byte, error) {
	if c.file == nil {
		return c.data, nil
	}
	return c.window(0, headSize)
}

func (c Content) reader() io.ReaderAt {
	if c.file != nil {
		return c.file
	}
	return bytes.NewReader(c.data)
}

// part returns s, which is within the content, as a file of its own.
func (c Content) part(s span) Content {
	if c.file == nil {
		return InMemory(c.data[s.start:s.end])
	}
	return InFile(io.NewSectionReader(c.file, s.start, s.end-s.start), s.end-s.start)
}

// window returns up to length bytes from offset, which is within the content.
func (c Content) window(offset, length int64) ([]byte, error) {
	return c.windowIn(new([]byte), offset, length)
}

// windowIn is window with a buffer to reuse.
func (c Content) windowIn(buffer *[]byte, offset, length int64) ([]byte, error) {
	length = min(length, c.size-offset)
	if c.file == nil {
		return c.data[offset:][:length], nil
	}
	if int64(len(*buffer)) < length {
		*buffer = make([]byte, length)
	}
	_, err := io.ReadFull(io.NewSectionReader(c.file, offset, length), (*buffer)[:length])
	return (*buffer)[:length], err
}
