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
var Format = archive.Format{Name: "7z", Read: readSevenZip, Magic: magic, Place: archive.AfterStub}

const (
	// magic is the signature and the major version.
	magic           = "7z\xbc\xaf\x27\x1c\x00"
	startHeaderSize = 32
)

func readSevenZip(a *archive.Archive) error {
	start, err := a.LoadExtents(archive.Extent{Length: startHeaderSize})
	if err != nil {
		return err
	}
	if crc32.ChecksumIEEE(start[12:]) != le.Uint32(start[8:]) {
		return archive.ErrChecksum
	}
	header := archive.Extent{Start: startHeaderSize + archive.Claimed(le.Uint64(start[12:])), Length: archive.Claimed(le.Uint64(start[20:]))}
	if header.End() > a.Content.Size {
		return archive.ErrTruncated
	}
	a.Explain(0, startHeaderSize)
	if header.Length == 0 {
		a.End = startHeaderSize
		return nil
	}
	index, err := readIndex(a, header, le.Uint32(start[28:]))
	if !errors.Is(err, archive.ErrDamaged) {
		a.End = header.End()
	}
	if err != nil {
		return err
	}
	release, err := a.Reserve(index.memory)
	if err != nil {
		return err
	}
	defer release()
	return emitMembers(a, index)
}

// readIndex reads the header, which may itself be compressed and encrypted.
func readIndex(a *archive.Archive, at archive.Extent, crc uint32) (*contents, error) {
	header, err := a.LoadExtents(at)
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(header) != crc {
		return nil, archive.ErrChecksum
	}
	dataEnd := at.Start
	isEncoded := header[0] == idEncodedHeader
	if isEncoded {
		packed, err := parseEncodedHeader(header, dataEnd)
		if err != nil {
			return nil, err
		}
		dataEnd = packed.packStart
		header, err = decodeHeader(a, packed)
		if err != nil {
			return nil, err
		}
		a.Explain(packed.packStart, packed.packEnd())
		a.ExplainField(at.Start, at.End(), "")
	}
	index, err := parseHeader(header, dataEnd)
	if err != nil {
		return nil, err
	}
	holdsMore := index.skipped > archive.MaxSlack || a.IsProgramOrArchive(header) // which may pose as names or dates
	switch {
	case isEncoded && holdsMore:
		a.Unplaced += int64(len(header))
	case !isEncoded && !holdsMore:
		a.ExplainExtents(at)
	}
	for _, b := range index.blocks {
		// No method takes more room than this, and a block of empty files is never decoded.
		if len(b.parts) > 0 && sum(b.packSizes) <= b.size()+b.size()/8+archive.MaxSlack {
			a.Explain(b.packStart, b.packEnd())
		}
	}
	return index, nil
}

func decodeHeader(a *archive.Archive, packed *block) ([]byte, error) {
	whole := packed.parts[0]
	if whole.size > archive.MaxIndexSize {
		return nil, archive.ErrIndexSize
	}
	if err := a.Admit(0, packed.work()); err != nil {
		return nil, err
	}
	r := newBlockReader(a, packed)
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

func emitMembers(a *archive.Archive, index *contents) error {
	var expansion int64
	for _, b := range index.blocks {
		expansion += b.work()
	}
	members := slice.Count(index.files, func(f storedFile) bool { return !f.isLink })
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
				current = newBlockReader(a, file.block)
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
		a.NoteGap(b.packStart, b.packEnd())
		return nil
	}
	return err
}
