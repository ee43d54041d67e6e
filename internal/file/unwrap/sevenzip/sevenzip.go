// Package sevenzip reads 7z archives.
package sevenzip

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var le = binary.LittleEndian

// Format is the registry's entry for 7z.
var Format = archive.Format{Name: "7z", Is: isSevenZip, Read: readSevenZip, Magic: string(sevenZipMagic), Place: archive.AfterStub}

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
		return startHeader{}, archive.ErrTruncated
	}
	if crc32.ChecksumIEEE(b[12:sevenZipStartHeader]) != le.Uint32(b[8:]) {
		return startHeader{}, archive.ErrChecksum
	}
	h := startHeader{archive.Claimed(le.Uint64(b[12:])), archive.Claimed(le.Uint64(b[20:])), le.Uint32(b[28:])}
	if sevenZipStartHeader+h.offset+h.size > room {
		return startHeader{}, archive.ErrTruncated
	}
	return h, nil
}

func readSevenZip(a *archive.Archive) error {
	const base = sevenZipStartHeader
	first, err := a.Content.Window(0, base)
	if err != nil {
		return err
	}
	location, err := parseStartHeader(first, a.Content.Size)
	if err != nil {
		return err
	}
	a.Explain(0, base)
	if location.size == 0 {
		a.End = base
		return nil
	}
	a.End = base + location.offset + location.size
	index, err := readSevenZipIndex(a, base, location)
	if errors.Is(err, archive.ErrDamaged) {
		a.End = 0
	}
	if err != nil {
		return err
	}
	release, err := a.Reserve(index.memory)
	if err != nil {
		return err
	}
	defer release()
	return sevenZipMembers(a, base, index)
}

// readSevenZipIndex reads the header, which may itself be compressed and encrypted.
func readSevenZipIndex(a *archive.Archive, base int64, location startHeader) (*sevenZipIndex, error) {
	if location.size > archive.MaxIndexSize {
		return nil, archive.ErrIndexSize
	}
	a.NoteWork(location.size)
	header, err := a.Content.Window(base+location.offset, location.size)
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(header) != location.crc {
		return nil, archive.ErrChecksum
	}
	dataEnd := location.offset
	isEncoded := header[0] == idEncodedHeader
	if isEncoded {
		packed, err := parseEncodedHeader(header, dataEnd)
		if err != nil {
			return nil, err
		}
		dataEnd = packed.packStart
		if header, err = decodeHeader(a, base, packed); err != nil {
			return nil, err
		}
		a.Explain(base+packed.packStart, base+packed.packEnd())
		a.ExplainField(base+location.offset, a.End, "")
	}
	index, err := parseHeader(header, dataEnd)
	if err != nil {
		return nil, err
	}
	hasSlack := index.skipped > archive.MaxSlack
	switch {
	case isEncoded && hasSlack:
		a.Unplaced += index.skipped
	case !isEncoded && !hasSlack:
		a.Explain(base+location.offset, a.End)
	}
	for _, b := range index.blocks {
		start, end := base+b.packStart, base+b.packEnd()
		// No method takes more room than this, and a block of empty files is never decoded.
		if len(b.parts) > 0 && end-start <= b.size()+b.size()/8+archive.MaxSlack {
			a.Explain(start, end)
		}
	}
	return index, nil
}

func decodeHeader(a *archive.Archive, base int64, packed *block) ([]byte, error) {
	whole := packed.parts[0]
	if whole.size > archive.MaxIndexSize {
		return nil, archive.ErrIndexSize
	}
	if err := a.Admit(0, packed.work()); err != nil {
		return nil, err
	}
	r := newBlockReader(a, base, packed)
	defer r.close()
	var header bytes.Buffer
	err := archive.Guard(func() error {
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

func sevenZipMembers(a *archive.Archive, base int64, index *sevenZipIndex) error {
	var expansion int64
	for _, b := range index.blocks {
		expansion += b.work()
	}
	members := slice.Count(index.files, func(f sevenZipFile) bool { return !f.isLink })
	if err := a.Admit(members, expansion); err != nil {
		return err
	}
	var refusal error
	var current *blockReader
	defer func() { current.close() }()
	for _, file := range index.files {
		extract := func(consume archive.Consumer) error {
			if file.part.size == 0 {
				return consume(bytes.NewReader(nil))
			}
			if current == nil || current.block != file.block {
				current.close()
				current = newBlockReader(a, base, file.block)
			}
			return current.extract(file.part, consume)
		}
		m := archive.Member{Name: file.name, Size: file.part.size, Unpack: extract}
		if file.isLink {
			refusal = cmp.Or(refusal, checkLink(a, m, file.block))
		} else if err := a.Emit(m); err != nil {
			return err
		}
	}
	return refusal
}

// checkLink reads a link's target, as only that accounts for its bytes and for those that follow it in its block.
func checkLink(a *archive.Archive, link archive.Member, b *block) error {
	if a.Probing {
		return nil
	}
	var target []byte
	err := link.Extract(func(r io.Reader) (err error) {
		target, err = io.ReadAll(r)
		return err
	})
	if errors.Is(err, archive.ErrDamaged) || err == nil && bytes.IndexByte(target, 0) >= 0 {
		a.NoteGap(sevenZipStartHeader+b.packStart, sevenZipStartHeader+b.packEnd())
		return nil
	}
	return err
}
