package unwrap

import "github.com/malgrain/malgrain/internal/file/unwrap/nsis"

// headSize is how much of a file a format is recognised by. It reaches ISO 9660's first descriptors, at 32 KiB.
const headSize = 36 << 10

// A format is a kind of file that holds others.
type format struct {
	name string // for people
	// is reports whether head, the first headSize bytes or all, starts a file of this format. If nil, magic decides.
	is func(head []byte) bool
	// read emits the members of a.content, which starts as is wants. It may return errNotArchive or ErrNotOpened.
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
	wholeProgram              // it is a program, which is still judged itself
)

// formats is the registry. The first that recognises a file's head, and does not find itself mistaken, reads it.
var formats = []format{
	{name: "tar", is: isTar, read: (*archive).readTar, magic: "ustar", magicAt: 257},
	{name: "zip", is: isZip, read: (*archive).readZip, magic: zipEntryMagic, place: afterStub},
	{name: "7z", is: isSevenZip, read: (*archive).readSevenZip, magic: string(sevenZipMagic), place: afterStub},
	{name: "gzip", is: isGzip, read: gzipCodec.read, magic: gzipMagic},
	{name: "xz", is: isXZ, read: xzCodec.read, magic: xzMagic},
	{name: "bzip2", is: isBzip2, read: bzip2Codec.read, magic: bzip2Magic},
	{name: "Zstandard", is: isZstd, read: zstdCodec.read, magic: zstdMagic},
	{name: "RAR", is: isRAR, read: (*archive).readRAR, magic: "Rar!\x1a\x07", place: afterStub},
	{name: "CAB", is: isCAB, read: (*archive).readCAB, magic: "MSCF"},
	{name: "compound file", is: isCompound, read: (*archive).readCompound, magic: compoundMagic},
	{name: "TNEF", is: isTNEF, read: (*archive).readTNEF},
	{name: "UPX", is: mayBeUPX, read: (*archive).readUPX, place: wholeProgram, packer: true},
	{name: "NSIS", read: (*archive).readNSIS, magic: nsis.Magic, magicAt: nsis.MagicOffset, place: inOverlay, packer: true},
	{name: "ISO", is: isISO, read: (*archive).readISO, magic: "CD001", magicAt: isoFirstDescriptor + 1},
	{name: "mbox", is: isMbox, read: (*archive).readMbox},
	{name: "mail", is: isMail, read: (*archive).readMail},
	{name: "hex dump", is: isHexDump, read: hexDumpCodec.read},
	zlibFormat,
}

var zlibFormat = format{name: "zlib", is: isZlib, read: zlibCodec.read}

func (f *format) starts(head []byte) bool {
	if f.is != nil {
		return f.is(head)
	}
	return int64(len(head)) > f.magicAt && hasPrefix(head[f.magicAt:], f.magic)
}

// startsFile reports whether a file with this head may be of the format.
func (f *format) startsFile(head []byte) bool { return f.place != inOverlay && f.starts(head) }

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}
