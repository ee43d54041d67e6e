package unopened_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var (
	le  = binary.LittleEndian
	toy = specimen.Sized("ToyTurnip", 1, 8<<10)
)

func arj() []byte {
	header := []byte("\x1e\x0b\x01\x02\x10\x00\x02\x00toy.arj\x00\x00")
	return le.AppendUint32(append([]byte{0x60, 0xea, byte(len(header)), 0}, header...), crc32.ChecksumIEEE(header))
}

func TestNamedAsNotOpened(t *testing.T) {
	blank := make([]byte, 4096)
	for _, c := range []struct {
		data []byte
		want string
	}{
		{arj(), "ARJ"},
		{testwrap.Patched(arj(), 10, 0xff), ""},
		{testwrap.Patched(blank, 2, []byte("-lh5-")...), "LZH"},
		{[]byte("a -lh5- is a method of LHA"), ""},
		{testwrap.Patched(blank, 0, []byte("vhdxfile")...), "disk image"},
		{testwrap.Patched(blank, 1080, 0x53, 0xef), "disk image"},
		{fatImage(2000, 12), "disk image"},
		{partitioned(blank), "disk image"},
		{testwrap.Patched(partitioned(blank), 0, 'M', 'Z'), ""},
	} {
		testwrap.Open(t, c.data).LeftClosed(t, c.want)
	}
}

func partitioned(volume []byte) []byte {
	record := testwrap.Patched(make([]byte, 512), 446+4, 0x0c, 0, 0, 0, 1, 0, 0, 0, 1)
	return append(testwrap.Patched(record, 510, 0x55, 0xaa), volume...)
}

// fatImage writes the start of a volume whose clusters are sectors. It has toy in those listed, which count from 2.
func fatImage(sectors uint32, entryBits int, clusters ...int) []byte {
	const sector, tableAt, clustersAt = 512, 512, 1024
	image := make([]byte, 64*sector)
	copy(image, "\xeb\x3c\x90MSWIN4.1\x00\x02\x01\x01\x00\x01\x00\x00\x00\x00\xf8\x01\x00")
	le.PutUint32(image[32:], sectors)
	for i, cluster := range clusters {
		copy(image[clustersAt+(cluster-2)*sector:], toy[i*sector:][:sector])
		if i+1 < len(clusters) {
			bit := cluster * entryBits
			entry := image[tableAt+bit/8:]
			le.PutUint32(entry, le.Uint32(entry)|uint32(clusters[i+1])<<(bit%8))
		}
	}
	return image
}

func TestAProgramInPiecesIsPartial(t *testing.T) {
	var inOrder, inTwo []int
	for i := range len(toy) / 512 {
		inOrder = append(inOrder, 3+i)
		inTwo = append(inTwo, 3+i+i/10*5)
	}
	check := func(what string, image []byte, want bool) {
		var got []bool
		unwrap.Open(testwrap.Unlimited(), "a", archive.InMemory(image), func(m archive.Member) { got = append(got, m.Partial) })
		if !slices.Equal(got, []bool{want}) {
			t.Errorf("%s: got %v", what, got)
		}
	}
	for entryBits, sectors := range map[int]uint32{12: 2000, 16: 20_000, 32: 200_000} {
		check(fmt.Sprint("whole in FAT", entryBits), fatImage(sectors, entryBits, inOrder...), false)
		check(fmt.Sprint("in two in FAT", entryBits), fatImage(sectors, entryBits, inTwo...), true)
	}
	check("in a partition", partitioned(fatImage(2000, 12, inOrder...)), false)
	check("in an unknown file system", partitioned(toy), true)
	check("cut short", append([]byte("text"), toy[:5000]...), true)
	check("in a plain file", append([]byte("text"), toy...), false)
}

func FuzzUnopened(f *testing.F) {
	testwrap.Fuzz(f, nil, arj(), partitioned(fatImage(2000, 12, 2, 3, 4)[:6000]))
}
