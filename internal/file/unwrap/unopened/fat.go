package unopened

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// A file system may store a file in pieces, and what is carved from its first piece on is then partly other data.
// FAT's table is read just far enough to tell. The layout is from Microsoft's FAT specification.

const sectorSize = 512

// isBootSector checks the jump and the first parameters that FAT and NTFS share.
func isBootSector(sector []byte) bool {
	const leastMedia = 0xf0
	isJump := sector[0] == 0xeb || sector[0] == 0xe9
	bytesPerSector := le.Uint16(sector[11:])
	isSectorSize := bytesPerSector >= sectorSize && bytesPerSector <= 4096 && bits.OnesCount16(bytesPerSector) == 1
	return isJump && isSectorSize && bits.OnesCount8(sector[13]) == 1 && sector[21] >= leastMedia
}

// partitions returns where the partitions of a master boot record start. A disk with GPT has one too.
func partitions(sector []byte) (starts []int64) {
	const tableAt, entrySize, signatureAt, bootable = 446, 16, 510, 0x80
	if le.Uint16(sector[signatureAt:]) != 0xaa55 {
		return nil
	}
	for entry := range slices.Chunk(sector[tableAt:signatureAt], entrySize) {
		if entry[0]&^bootable != 0 {
			return nil
		}
		isInUse := entry[4] != 0 && le.Uint32(entry[12:]) != 0
		if isInUse {
			starts = append(starts, sectorSize*int64(le.Uint32(entry[8:])))
		}
	}
	return starts
}

func readDiskImage(a *archive.Archive) error {
	first, err := a.LoadExtents(archive.Extent{Length: sectorSize})
	if err != nil {
		return err
	}
	var volumes []fatVolume
	for _, start := range append(partitions(first), 0) {
		boot, err := a.LoadExtents(archive.Extent{Start: start, Length: sectorSize})
		if err == nil && isBootSector(boot) {
			volumes = append(volumes, newFATVolume(a, start, boot))
		}
	}
	a.IsOnePiece = func(s archive.Span) bool {
		return slices.ContainsFunc(volumes, func(v fatVolume) bool { return v.isOnePiece(s) })
	}
	return archive.ErrNotOpened
}

type fatVolume struct {
	image       *archive.Archive
	tableAt     int64
	clustersAt  int64
	clusterSize int64
	clusters    int64 // none for NTFS
	entryBits   int64
}

func newFATVolume(image *archive.Archive, start int64, boot []byte) fatVolume {
	const mostInFAT12, mostInFAT16, directoryEntry = 4084, 65524, 32
	half := func(at int) int64 { return int64(le.Uint16(boot[at:])) }
	word := func(at int) int64 { return int64(le.Uint32(boot[at:])) }
	sector := half(11)
	tableSectors := cmp.Or(half(22), word(36))
	rootSectors := (half(17)*directoryEntry + sector - 1) / sector
	reservedSectors := half(14)
	indexSectors := reservedSectors + int64(boot[16])*tableSectors + rootSectors
	sectorsPerCluster := int64(boot[13])

	v := fatVolume{
		image:       image,
		tableAt:     start + reservedSectors*sector,
		clustersAt:  start + indexSectors*sector,
		clusterSize: sectorsPerCluster * sector,
		clusters:    (cmp.Or(half(19), word(32)) - indexSectors) / sectorsPerCluster,
		entryBits:   32,
	}
	if v.clusters <= mostInFAT12 {
		v.entryBits = 12
	} else if v.clusters <= mostInFAT16 {
		v.entryBits = 16
	}
	return v
}

// isOnePiece reports whether each cluster of s but the last is followed, in its file, by the next one on the disk.
func (v fatVolume) isOnePiece(s archive.Span) bool {
	const firstCluster, entryMask = 2, 1<<28 - 1
	if s.Start < v.clustersAt || s.End > v.clustersAt+v.clusters*v.clusterSize {
		return false
	}
	last := firstCluster + (s.End-1-v.clustersAt)/v.clusterSize
	var entry [4]byte
	for cluster := firstCluster + (s.Start-v.clustersAt)/v.clusterSize; cluster < last; cluster++ {
		bit := cluster * v.entryBits
		if _, err := v.image.ReadAt(entry[:], v.tableAt+bit/8); err != nil {
			return false
		}
		next := int64(le.Uint32(entry[:])>>(bit%8)) & (1<<v.entryBits - 1) & entryMask
		if next != cluster+1 {
			return false
		}
	}
	return true
}
