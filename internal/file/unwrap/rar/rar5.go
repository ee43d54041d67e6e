package rar

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// From RARLAB's "RAR 5.0 archive format".
const (
	rar5Main, rar5File, rar5Service, rar5Encryption, rar5End = 1, 2, 3, 4, 5 // types of header

	rar5HasExtra, rar5HasData, rar5Split                 = 0x01, 0x02, 0x18       // flags of any header
	rar5Folder, rar5HasTime, rar5HasCRC, rar5UnknownSize = 0x01, 0x02, 0x04, 0x08 // of a file
	rar5HasCheck, rar5MasksCRC                           = 0x01, 0x02             // of encryption
	rar5Volume                                           = 0x01                   // of the archive

	rar5EncryptionRecord, rar5LinkRecord = 1, 5

	rar5Solid       = 0x40
	rar5LeastWindow = 128 << 10
	rar5MaxHeader   = 2 << 20
)

var rar5Opening = append([]byte(rar5Magic), rar5Header([]byte{rar5Main, 0, 0})...)

// rar5Fields reads a header. Past its end, it gives zeros and sets short.
type rar5Fields struct {
	rest  []byte
	short bool
}

func (f *rar5Fields) number() uint64 {
	value, length := binary.Uvarint(f.rest)
	if length <= 0 {
		f.rest, f.short = nil, true
		return 0
	}
	f.rest = f.rest[length:]
	return value
}

func (f *rar5Fields) bytes(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.rest, f.short = nil, true
		return make([]byte, min(n, aes.BlockSize))
	}
	b := f.rest[:n]
	f.rest = f.rest[n:]
	return b
}

func (r *rarArchive) listRAR5() error {
	var lock *rarLock
	r.End = int64(len(rar5Magic))
	for {
		var header []byte
		var size int64
		read := func(password string) (err error) {
			header, size, err = r.readRAR5Header(lock, password)
			return err
		}
		var err error
		if lock != nil && r.headers == 1 {
			err = r.tryPasswords(lock, read)
		} else {
			err = read(r.LastPassword)
		}
		if err != nil {
			return err
		}
		r.confirmed = r.confirmed || (r.headers == 0 && r.damage == nil)
		h := &rar5Fields{rest: header}
		kind, flags := h.number(), h.number()
		var extraSize, dataSize uint64
		if flags&rar5HasExtra != 0 {
			extraSize = h.number()
		}
		if flags&rar5HasData != 0 {
			dataSize = h.number()
		}
		data, err := r.pass(size, archive.Claimed(dataSize))
		if err != nil {
			return err
		} else if h.short || extraSize > uint64(len(h.rest)) {
			return errRARHeader
		}
		if kind == rar5File || kind == rar5Service {
			f, err := parseRAR5File(h.rest, extraSize)
			if err != nil {
				return err
			}
			f.packed, f.isService = data, kind == rar5Service
			if flags&rar5Split != 0 {
				f.err = errSplitRAR
			}
			r.add(f, size)
			continue
		}
		r.passOver(size, data)
		switch {
		case kind == rar5Main && h.number()&rar5Volume != 0:
			r.damage = errSplitRAR
		case kind == rar5Encryption && r.headers == 1:
			if lock, err = parseRAR5Lock(h, false); err != nil {
				return err
			}
		case kind == rar5End && r.End > r.Content.Size:
			return archive.ErrTruncated
		case kind == rar5End:
			return nil
		}
	}
}

// readRAR5Header returns the header at r.End from its type onward, and how many bytes it takes in the archive.
func (r *rarArchive) readRAR5Header(lock *rarLock, password string) (header []byte, size int64, err error) {
	const crcAndSize = 4 + 3
	at := r.End
	if lock != nil {
		if lock.iv, err = r.LoadExtents(archive.Extent{Start: at, Length: aes.BlockSize}); err != nil {
			return nil, 0, err
		}
		at += aes.BlockSize
	}
	source, err := r.unlocked(r.restFrom(at), lock, password)
	if err != nil {
		return nil, 0, err
	}
	start := make([]byte, crcAndSize)
	if _, err := io.ReadFull(source, start); err != nil {
		return nil, 0, archive.Unexpected(err)
	}
	length, width := binary.Uvarint(start[4:])
	if width <= 0 || length < 2 || length > rar5MaxHeader {
		return nil, 0, errRARHeader
	} else if !r.Holds(archive.Extent{Start: at, Length: int64(length)}) {
		return nil, 0, archive.ErrTruncated
	}
	whole := make([]byte, 4+width+int(length))
	if _, err := io.ReadFull(source, whole[copy(whole, start):]); err != nil {
		return nil, 0, archive.Unexpected(err)
	}
	if crc32.ChecksumIEEE(whole[4:]) != le.Uint32(whole) {
		if lock != nil {
			return nil, 0, errRARHeader
		}
		r.damage = errRARHeader // RAR complains, and goes on
	}
	size = int64(len(whole))
	if lock != nil {
		size = aes.BlockSize + cipherLength(len(whole))
	}
	return whole[4+width:], size, nil
}

func parseRAR5File(header []byte, extraSize uint64) (*rarFile, error) {
	split := len(header) - int(extraSize)
	h := &rar5Fields{rest: header[:split]}
	extra := &rar5Fields{rest: header[split:]}
	flags := h.number()
	f := &rarFile{size: archive.Claimed(h.number()), isLink: flags&rar5Folder != 0, hasCRC: flags&rar5HasCRC != 0}
	h.number() // attributes
	if flags&rar5HasTime != 0 {
		h.bytes(4)
	}
	if f.hasCRC {
		f.crc = le.Uint32(h.bytes(4))
	}
	compression := h.number()
	f.version = byte(compression & 0x3f)
	f.solid = compression&rar5Solid != 0
	f.compressed = compression>>7&7 != 0
	f.window = rar5LeastWindow << (compression >> 10 & 0x1f)
	if f.version == 1 { // RAR 7 adds thirty-seconds to the window, and can mark data as being RAR 5's after all
		f.window += f.window / 32 * int64(compression>>15&0x1f)
		f.version -= byte(compression >> 20 & 1)
	}
	h.number() // the host's system
	f.name = archive.NarrowName(h.bytes(h.number()))
	for len(extra.rest) > 0 {
		switch record := (&rar5Fields{rest: extra.bytes(extra.number())}); record.number() {
		case rar5EncryptionRecord:
			f.lock, f.err = parseRAR5Lock(record, true)
		case rar5LinkRecord:
			f.isLink = true
		}
	}
	switch {
	case h.short:
		return nil, errRARHeader
	case flags&rar5UnknownSize != 0:
		f.err = fmt.Errorf("%w: RAR with a member of unstated size", archive.ErrNotOpened)
	case f.compressed && f.version > 1:
		f.err = fmt.Errorf("%w: RAR with a compression later than RAR 7's", archive.ErrNotOpened)
	case f.lock != nil && f.lock.check == nil && !f.hasCRC:
		f.err = cmp.Or(f.err, fmt.Errorf("%w: encrypted RAR with nothing to check a password by", archive.ErrNotOpened))
	}
	return f, nil
}

func parseRAR5Lock(h *rar5Fields, hasIV bool) (*rarLock, error) {
	const saltSize, checkSize, sumSize = 16, 8, 4
	if h.number() != 0 {
		return nil, fmt.Errorf("%w: RAR with a cipher other than AES-256", archive.ErrNotOpened)
	}
	flags := h.number()
	lock := &rarLock{masksCRC: flags&rar5MasksCRC != 0, power: h.bytes(1)[0], salt: string(h.bytes(saltSize))}
	if hasIV {
		lock.iv = h.bytes(aes.BlockSize)
	}
	if flags&rar5HasCheck != 0 {
		check := h.bytes(checkSize)
		if sum := sha256.Sum256(check); bytes.Equal(sum[:sumSize], h.bytes(sumSize)) {
			lock.check = check
		}
	}
	if h.short {
		return nil, errRARHeader
	}
	return lock, nil
}

func rar5Header(fields []byte) []byte {
	sized := append(binary.AppendUvarint(nil, uint64(len(fields))), fields...)
	return slices.Concat(le.AppendUint32(nil, crc32.ChecksumIEEE(sized)), sized)
}

// rar5PlainHeader describes a compressed file to the decoder. window is a power of two.
func rar5PlainHeader(f *rarFile, window int64, solid bool) []byte {
	compression := uint64(f.version) | 1<<7 | uint64(bits.Len64(uint64(window/rar5LeastWindow))-1)<<10
	if solid {
		compression |= rar5Solid
	}
	var fields []byte
	for _, n := range []uint64{rar5File, rar5HasData, uint64(f.packed.Length), 0, uint64(f.size + 1), 0, compression, 0, 0} {
		fields = binary.AppendUvarint(fields, n)
	}
	return rar5Header(fields)
}
