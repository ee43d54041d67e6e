package unwrap

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

const sevenZipStartHeader = 32

// sevenZipMagic is the signature and the major version.
var sevenZipMagic = []byte("7z\xbc\xaf\x27\x1c\x00")

func isSevenZip(head []byte) bool { return bytes.HasPrefix(head, sevenZipMagic) }

// startHeader locates the header, relative to its own end.
type startHeader struct {
	offset, size int64
	crc          uint32
}

// parseStartHeader parses b, which begins a stretch of room bytes that must hold the whole archive.
func parseStartHeader(b []byte, room int64) (startHeader, error) {
	if len(b) < sevenZipStartHeader {
		return startHeader{}, errTruncated
	}
	if crc32.ChecksumIEEE(b[12:sevenZipStartHeader]) != le.Uint32(b[8:]) {
		return startHeader{}, errChecksum
	}
	h := startHeader{claimed(le.Uint64(b[12:])), claimed(le.Uint64(b[20:])), le.Uint32(b[28:])}
	if sevenZipStartHeader+h.offset+h.size > room {
		return startHeader{}, errTruncated
	}
	return h, nil
}

func (a *archive) readSevenZip() error {
	const base = sevenZipStartHeader
	first, err := a.content.window(0, base)
	if err != nil {
		return err
	}
	location, err := parseStartHeader(first, a.content.size)
	if err != nil {
		return err
	}
	if location.size == 0 {
		a.end = base
		return nil
	}
	a.end = base + location.offset + location.size
	index, err := a.readSevenZipIndex(base, location)
	if errors.Is(err, ErrDamaged) {
		a.end = 0
	}
	if err != nil {
		return err
	}
	release, err := a.Reserve(index.memory)
	if err != nil {
		return err
	}
	defer release()
	return a.sevenZipMembers(base, index)
}

// readSevenZipIndex reads the header, which may itself be compressed and encrypted.
func (a *archive) readSevenZipIndex(base int64, location startHeader) (*sevenZipIndex, error) {
	if location.size > maxIndexSize {
		return nil, errIndexSize
	}
	a.noteWork(location.size)
	header, err := a.content.window(base+location.offset, location.size)
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(header) != location.crc {
		return nil, errChecksum
	}
	dataEnd := location.offset
	if header[0] == idEncodedHeader {
		packed, err := parseEncodedHeader(header, dataEnd)
		if err != nil {
			return nil, err
		}
		a.noteGap(base+packed.packEnd(), base+dataEnd)
		dataEnd = packed.packStart
		if header, err = a.decodeHeader(base, packed); err != nil {
			return nil, err
		}
	}
	index, err := parseHeader(header, dataEnd)
	if err != nil {
		return nil, err
	}
	if index.skipped > maxSlack {
		a.noteSlack(index.skipped)
		a.noteGap(base+dataEnd, a.end)
	}
	covered := int64(0)
	for _, b := range index.blocks {
		if len(b.parts) > 0 {
			a.noteGap(base+covered, base+b.packStart)
			covered = b.packEnd()
		}
	}
	a.noteGap(base+covered, base+dataEnd)
	return index, nil
}

func (a *archive) decodeHeader(base int64, packed *block) ([]byte, error) {
	whole := packed.parts[0]
	if whole.size > maxIndexSize {
		return nil, errIndexSize
	}
	if err := a.admit(0, packed.work()); err != nil {
		return nil, err
	}
	r := a.newBlockReader(base, packed)
	defer r.close()
	var header bytes.Buffer
	err := guard(func() error {
		return r.extract(whole, func(content io.Reader) error {
			header.Reset()
			_, err := header.ReadFrom(content)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("7z header: %w", err)
	}
	return header.Bytes(), nil
}

func (a *archive) sevenZipMembers(base int64, index *sevenZipIndex) error {
	var expansion int64
	for _, b := range index.blocks {
		expansion += b.work()
	}
	if err := a.admit(len(index.files), expansion); err != nil {
		return err
	}
	var current *blockReader
	defer func() { current.close() }()
	for _, file := range index.files {
		extract := func(consume Consumer) error {
			if file.part.size == 0 {
				return consume(bytes.NewReader(nil))
			}
			if current == nil || current.block != file.block {
				current.close()
				current = a.newBlockReader(base, file.block)
			}
			return current.extract(file.part, consume)
		}
		if err := a.emit(Member{Name: file.name, Size: file.part.size, extract: extract}); err != nil {
			return err
		}
	}
	return nil
}
