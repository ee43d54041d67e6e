package rar

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/nwaples/rardecode/v2"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// From the technical note that came with RAR 1.5 to 4.
const (
	rar4Main, rar4File, rar4Service, rar4End = 0x73, 0x74, 0x7a, 0x7b // types of header

	rar4HasData                         = 0x8000 // a flag of any header
	rar4Volume, rar4EncryptedHeaders    = 0x01, 0x80
	rar4Split, rar4Encrypted, rar4Solid = 0x03, 0x04, 0x10 // flags of a file
	rar4Folder, rar4Large               = 0xe0, 0x100
	rar4Unicode, rar4HasSalt            = 0x200, 0x400

	rar4Common, rar4MainSize, rar4FileSize, rar4SaltSize = 7, 13, 32, 8

	rar4Stored      = 0x30
	rar4LeastWindow = 64 << 10
)

var rar4Opening = append([]byte(rar4Magic), rar4Header(rar4Main, 0, make([]byte, rar4MainSize-rar4Common))...)

func (r *rarArchive) listRAR4() error {
	r.End = int64(len(rar4Magic))
	main, size, err := r.readRAR4Header(false, "")
	if err != nil || main[2] != rar4Main || size < rar4MainSize {
		return archive.ErrNotArchive
	}
	r.confirmed = crc16(main[2:rar4MainSize]) == le.Uint16(main)
	if !r.confirmed {
		r.damage = errRARHeader
	}
	encrypted := le.Uint16(main[3:])&rar4EncryptedHeaders != 0
	if le.Uint16(main[3:])&rar4Volume != 0 {
		r.damage = errSplitRAR
	}
	r.End += size
	r.passOver(size, archive.Extent{Start: r.End})
	for r.End != r.Content.Size {
		var header []byte
		read := func(password string) (err error) {
			header, size, err = r.readRAR4Header(encrypted, password)
			return err
		}
		if encrypted && r.headers == 0 {
			err = r.tryPasswords(&rarLock{}, read)
		} else {
			err = read(r.LastPassword)
		}
		if err != nil {
			return err
		}
		kind, flags := header[2], le.Uint16(header[3:])
		var f *rarFile
		var dataSize int64
		if kind == rar4File || kind == rar4Service {
			if f, err = parseRAR4File(header); err != nil {
				return err
			}
			dataSize = f.packed.Length
		} else if flags&rar4HasData != 0 && len(header) >= rar4Common+4 {
			dataSize = int64(le.Uint32(header[rar4Common:]))
		}
		data, err := r.pass(size, dataSize)
		switch {
		case err != nil:
			return err
		case f != nil:
			f.packed = data
			r.add(f, size)
		case kind == rar4End && r.End <= r.Content.Size:
			r.passOver(size, data)
			return nil
		default:
			r.passOver(size, data)
		}
	}
	r.OwnBytes = true // RAR 2 wrote no end block, so an archive without one may or may not have been cut short
	return nil
}

func crc16(b []byte) uint16 { return uint16(crc32.ChecksumIEEE(b)) }

// readRAR4Header returns the header at r.End, and how many bytes it takes in the archive. Its CRC is checked only to
// tell a wrong password: what it covers differs between old versions, and RAR goes on when it is wrong.
func (r *rarArchive) readRAR4Header(encrypted bool, password string) (header []byte, size int64, err error) {
	at := r.End
	var lock *rarLock
	if encrypted {
		salt, err := r.LoadExtents(archive.Extent{Start: at, Length: rar4SaltSize})
		if err != nil {
			return nil, 0, err
		}
		lock = &rarLock{salt: string(salt), power: rar4KeyPower}
		at += rar4SaltSize
	}
	source, err := r.unlocked(r.restFrom(at), lock, password)
	if err != nil {
		return nil, 0, err
	}
	common := make([]byte, rar4Common)
	if _, err := io.ReadFull(source, common); err != nil {
		return nil, 0, archive.Unexpected(err)
	}
	if le.Uint16(common[5:]) < rar4Common || common[2] < rar4Main || common[2] > rar4End {
		return nil, 0, errRARHeader
	}
	header = make([]byte, le.Uint16(common[5:]))
	if _, err := io.ReadFull(source, header[copy(header, common):]); err != nil {
		return nil, 0, archive.Unexpected(err)
	}
	if !encrypted {
		return header, int64(len(header)), nil
	} else if crc16(header[2:]) != le.Uint16(header) {
		return nil, 0, errRARHeader
	}
	return header, rar4SaltSize + cipherLength(len(header)), nil
}

func parseRAR4File(h []byte) (*rarFile, error) {
	const unix, fileType, symbolicLink = 3, 0xf000, 0xa000
	flags := le.Uint16(h[3:])
	nameAt, saltSize := rar4FileSize, 0
	if flags&rar4Large != 0 {
		nameAt += 8
	}
	if flags&rar4HasSalt != 0 {
		saltSize = rar4SaltSize
	}
	if len(h) < nameAt || len(h) < nameAt+int(le.Uint16(h[26:]))+saltSize {
		return nil, errRARHeader
	}
	name := h[nameAt:][:le.Uint16(h[26:])]
	packed, size := uint64(le.Uint32(h[7:])), uint64(le.Uint32(h[11:]))
	if flags&rar4Large != 0 {
		packed |= uint64(le.Uint32(h[32:])) << 32
		size |= uint64(le.Uint32(h[36:])) << 32
	}
	f := &rarFile{
		name: rar4Name(name, flags), packed: archive.Extent{Length: archive.Claimed(packed)}, size: archive.Claimed(size),
		crc: le.Uint32(h[16:]), hasCRC: true, version: h[24], compressed: h[25] != rar4Stored, solid: flags&rar4Solid != 0,
		window: rar4LeastWindow << (flags & rar4Folder >> 5), isService: h[2] == rar4Service,
		isLink: flags&rar4Folder == rar4Folder || (h[15] == unix && le.Uint32(h[28:])&fileType == symbolicLink),
	}
	if flags&rar4Encrypted != 0 {
		f.lock = &rarLock{salt: string(h[nameAt+len(name):][:saltSize]), power: rar4KeyPower}
	}
	switch {
	case flags&rar4Split != 0:
		f.err = errSplitRAR
	case f.lock != nil && f.version < 29:
		f.err = fmt.Errorf("%w: RAR with the cipher of RAR 2 or before", archive.ErrNotOpened)
	case f.compressed && f.version != 20 && f.version != 26 && f.version != 29:
		f.err = fmt.Errorf("%w: RAR with the compression of version %d.%d", archive.ErrNotOpened, f.version/10, f.version%10)
	}
	return f, nil
}

// rar4Name has rardecode read a name in RAR's own packing of UTF-16, which follows the name in a code page and a NUL.
func rar4Name(stored []byte, flags uint16) string {
	name := archive.ForwardSlashes(archive.NarrowName(stored))
	if flags&rar4Unicode == 0 || bytes.IndexByte(stored, 0) < 0 {
		return name
	}
	fields := make([]byte, rar4FileSize-rar4Common)
	fields[18] = rar4Stored
	le.PutUint16(fields[19:], uint16(len(stored)))
	header := rar4Header(rar4File, rar4HasData|rar4Unicode, append(fields, stored...))
	_ = archive.Guard(func() error { // if it fails, the name in the code page will do
		r, err := rardecode.NewReader(bytes.NewReader(slices.Concat(rar4Opening, header)))
		if err != nil {
			return err
		}
		file, err := r.Next()
		if err == nil && file.Name != "" {
			name = file.Name
		}
		return err
	})
	return name
}

func rar4Header(kind byte, flags uint16, fields []byte) []byte {
	h := le.AppendUint16(le.AppendUint16([]byte{0, 0, kind}, flags), uint16(rar4Common+len(fields)))
	h = append(h, fields...)
	le.PutUint16(h, crc16(h[2:]))
	return h
}

// rar4PlainHeader describes a compressed file to the decoder. window is a power of two.
func rar4PlainHeader(f *rarFile, window int64, solid bool) []byte {
	const largestWindow = 6 // 7 marks a folder
	flags := rar4HasData | rar4Large | uint16(min(bits.Len64(uint64(window/rar4LeastWindow))-1, largestWindow))<<5
	if solid {
		flags |= rar4Solid
	}
	size := f.size
	if f.version >= 29 { // RAR 2's data has no end of its own
		size++
	}
	fields := make([]byte, rar4FileSize+8-rar4Common)
	le.PutUint32(fields, uint32(f.packed.Length))
	le.PutUint32(fields[4:], uint32(size))
	fields[17], fields[18] = f.version, rar4Stored+1
	le.PutUint32(fields[25:], uint32(f.packed.Length>>32))
	le.PutUint32(fields[29:], uint32(size>>32))
	return rar4Header(rar4File, flags, fields)
}
