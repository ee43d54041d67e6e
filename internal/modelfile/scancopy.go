package modelfile

import (
	"bytes"
	"encoding/binary"
	"io"
)

// A scan copy is a model's file without the bytes of its rows, for sending to those who only scan. It keeps the
// file's hash, which vouches for the directory and so for each block that is read.
// It starts with scanCopyMagic, and then where the rows started and their size, in 64 bits each.
const (
	scanCopyMagic    = "MALGSCAN"
	scanCopyHeadSize = len(scanCopyMagic) + 16
)

// ScanCopy returns what Parse needs to give a model that scans as m does.
func (m *Model) ScanCopy() ([]byte, error) {
	start, size, ok := m.locateRows()
	if !ok {
		var whole bytes.Buffer
		_, err := m.WriteTo(&whole)
		return whole.Bytes(), err
	}
	head := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64([]byte(scanCopyMagic), uint64(start)), uint64(size))
	return io.ReadAll(io.MultiReader(bytes.NewReader(head), io.NewSectionReader(m.file, 0, start), io.NewSectionReader(m.file, start+size, MaxSize)))
}

// Parse opens a model's file, all of which it checks, or a scan copy.
func Parse(content []byte) (*Model, error) {
	if len(content) >= scanCopyHeadSize && bytes.HasPrefix(content, []byte(scanCopyMagic)) {
		start := binary.LittleEndian.Uint64(content[len(scanCopyMagic):])
		size := binary.LittleEndian.Uint64(content[len(scanCopyMagic)+8:])
		file := gapped{bytes.NewReader(content[scanCopyHeadSize:]), int64(min(start, MaxSize)), int64(min(size, MaxSize))}
		return Open(file, file.Size()+file.gap)
	}
	m, err := Open(bytes.NewReader(content), int64(len(content)))
	if err == nil {
		_, err = m.WriteTo(io.Discard)
	}
	return m, err
}

// gapped is a file from which gap bytes are missing at start. Reading those gives others, which fail their checksum.
type gapped struct {
	*bytes.Reader
	start, gap int64
}

func (g gapped) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= g.start+g.gap {
		offset -= g.gap
	}
	return g.Reader.ReadAt(p, offset)
}
