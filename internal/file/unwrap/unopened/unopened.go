// Package unopened recognises archives and disk images that no package opens, so that they can be named as such.
package unopened

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var le = binary.LittleEndian

// The registry's entries.
var (
	ARJ       = archive.Format{Name: "ARJ", Is: isARJ, Read: leaveClosed}
	LZH       = archive.Format{Name: "LZH", Is: isLZH, Read: leaveClosed}
	DiskImage = archive.Format{Name: "disk image", Is: isDiskImage, Read: readDiskImage}
)

func leaveClosed(*archive.Archive) error { return archive.ErrNotOpened }

// isARJ checks the mark, and the CRC of the header that follows its length.
func isARJ(head []byte) bool {
	const fields = 4
	if len(head) < fields || !archive.HasPrefix(head, "\x60\xea") {
		return false
	}
	end := fields + int(le.Uint16(head[2:]))
	return end > fields && end+crc32.Size <= len(head) && crc32.ChecksumIEEE(head[fields:end]) == le.Uint32(head[end:])
}

// isLZH checks the first member's method, such as -lh5-, and the level of its header.
func isLZH(head []byte) bool {
	const levelAt, lastLevel = 20, 3
	if len(head) <= levelAt {
		return false
	}
	method := head[2:7]
	isMethod := (archive.HasPrefix(method, "-lh") || archive.HasPrefix(method, "-lz")) && method[4] == '-'
	return isMethod && head[levelAt] <= lastLevel
}

// A signature is bytes that a format has at an offset.
type signature struct {
	at    int
	bytes string
}

var diskSignatures = []signature{
	{0, "conectix\x00\x00\x00"}, // VHD
	{0, "vhdxfile"},             // VHDX
	{0, "KDMV\x01\x00\x00\x00"}, // VMDK
	{0, "KDMV\x02\x00\x00\x00"},
	{0, "KDMV\x03\x00\x00\x00"},
	{0, "QFI\xfb"},           // QCOW
	{0, "MSWIM\x00\x00\x00"}, // WIM
	{0, "XFSB\x00"},          // XFS
	{3, "EXFAT   "},          // exFAT
	{32, "NXSB\x00"},         // APFS
	{64, "\x7f\x10\xda\xbe"}, // VDI
	{1024, "H+\x00\x04"},     // HFS+
}

func isDiskImage(head []byte) bool {
	// A program that can also be booted, as Linux can, is judged as a program.
	if len(head) < sectorSize || archive.HasPrefix(head, "MZ") || archive.HasPrefix(head, "\x7fELF") {
		return false
	}
	hasSignature := func(s signature) bool { return s.at < len(head) && archive.HasPrefix(head[s.at:], s.bytes) }
	return slices.ContainsFunc(diskSignatures, hasSignature) || isBootSector(head) || len(partitions(head)) > 0 || isExt(head)
}

// isExt checks the superblock of ext2 to ext4: its magic number, block size and revision.
func isExt(head []byte) bool {
	const superblock, largestBlock, lastRevision = 1024, 6, 1
	if len(head) < 2*superblock {
		return false
	}
	s := head[superblock:]
	return le.Uint16(s[56:]) == 0xef53 && le.Uint32(s[24:]) <= largestBlock && le.Uint32(s[76:]) <= lastRevision
}
