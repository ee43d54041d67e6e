package unwrap

import (
	"bytes"
	"hash/crc32"
)

// headSize is how much of a file a format is recognised by. It reaches ISO 9660's first descriptors, at 32 KiB.
const headSize = 36 << 10

// A format is a kind of file that holds others.
type format struct {
	name string // for people
	// is reports whether head, the first headSize bytes or all, starts a file of this format. If nil, magic decides.
	// With no read to correct it, it must not be fooled by a program that merely knows the magic number.
	is func(head []byte) bool
	// read emits the members of a.content, which starts as is wants. It may return errNotArchive or ErrNotOpened.
	// If nil, the format is only recognised.
	read func(*archive) error

	// magic, if set, has the format looked for at every offset too. It lies magicAt bytes after the format's start.
	magic   string
	magicAt int64

	place  place
	packer bool // the program that it comes with is a stub, whose looks are no evidence
}

// A place says how a format stands to a program.
type place int

const (
	alone        place = iota // it is a file of its own, and a member where it is found in another
	afterStub                 // the same, but the first behind a stub lends the file its members, as in a self-extractor
	inOverlay                 // it exists only behind a program, whose members its own are
	wholeProgram              // it is a program, every byte of which is still searched and judged
)

// formats is the registry. The first that recognises a file's head reads it.
var formats = []format{
	{name: "tar", is: isTar, read: (*archive).readTar, magic: "ustar", magicAt: 257},
	{name: "zip", is: isZip, read: (*archive).readZip, magic: zipEntryMagic, place: afterStub},
	{name: "7z", is: isSevenZip, read: (*archive).readSevenZip, magic: string(sevenZipMagic), place: afterStub},
	{name: "gzip", is: isGzip, read: gzipCodec.read, magic: gzipMagic},
	{name: "xz", is: isXZ, read: xzCodec.read, magic: xzMagic},
	{name: "bzip2", is: isBzip2, read: bzip2Codec.read, magic: bzip2Magic},
	{name: "Zstandard", is: isZstd, read: zstdCodec.read, magic: zstdMagic},
	{name: "RAR", is: hasRARHeader, magic: "Rar!\x1a\x07", place: afterStub},
	{name: "CAB", is: hasCABHeader, magic: "MSCF\x00\x00\x00\x00"},
	{name: "NSIS", magic: "\xef\xbe\xad\xdeNullsoftInst", magicAt: 4, place: inOverlay, packer: true},
	{name: "hex dump", is: isHexDump, read: hexDumpCodec.read},
	{name: "zlib", is: isZlib, read: zlibCodec.read},
}

func (f *format) starts(head []byte) bool {
	if f.is != nil {
		return f.is(head)
	}
	return int64(len(head)) > f.magicAt && hasPrefix(head[f.magicAt:], f.magic)
}

// recognise returns the format of the file that starts with head, or nil.
func recognise(head []byte) *format {
	for i := range formats {
		if f := &formats[i]; f.place != inOverlay && f.starts(head) {
			return f
		}
	}
	return nil
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

// hasRARHeader checks the CRC of the first header, after RARLAB's technote for versions 4 and 5.
func hasRARHeader(head []byte) bool {
	if h, ok := bytes.CutPrefix(head, []byte("Rar!\x1a\x07\x00")); ok && len(h) >= 13 {
		return uint16(crc32.ChecksumIEEE(h[2:13])) == le.Uint16(h)
	}
	h, ok := bytes.CutPrefix(head, []byte("Rar!\x1a\x07\x01\x00"))
	return ok && len(h) > 4 && len(h) >= 5+int(h[4]) && crc32.ChecksumIEEE(h[4:5+int(h[4])]) == le.Uint32(h)
}

// hasCABHeader checks the version of MS-CAB, and that there are folders and files.
func hasCABHeader(head []byte) bool {
	return len(head) >= 36 && hasPrefix(head, "MSCF\x00\x00\x00\x00") &&
		hasPrefix(head[24:], "\x03\x01") && le.Uint16(head[26:]) > 0 && le.Uint16(head[28:]) > 0
}
