package iso_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/iso"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

var le = binary.LittleEndian

func TestISONames(t *testing.T) {
	testwrap.Open(t, testwrap.ISOOf(t, testwrap.Files{"sub/long tool name.exe": testwrap.Turnip, "readme": testwrap.SmallTurnip})).
		IsExactly(t, testwrap.Files{"SUB/LONG_TOO.EXE": testwrap.Turnip, "README": testwrap.SmallTurnip})
	files := testwrap.Files{"Déjà vu/long tool name.exe": testwrap.Turnip, "Small.exe": testwrap.SmallTurnip, "empty": {}}
	for _, options := range []string{"-J", "-R", "-J -R"} {
		t.Run(options, func(t *testing.T) {
			testwrap.Open(t, testwrap.ISOOf(t, files, strings.Fields(options)...)).IsExactly(t, files)
		})
	}
	testwrap.Open(t, testwrap.ToolOutput(t, files, "xorriso", "-as", "mkisofs", "-J", "-R", "-o", "../out", ".")).IsExactly(t, files)
	testwrap.Open(t, testwrap.ToolOutput(t, files, "xorriso", "-as", "mkisofs", "--norock", "-iso-level", "4", "-o", "../out", ".")).IsExactly(t, files)
	long := testwrap.Files{strings.Repeat("long", 60): testwrap.Turnip}
	testwrap.Open(t, testwrap.ISOOf(t, long, "-J", "-R")).IsExactly(t, long)
}

func TestISOFilesInOneTree(t *testing.T) {
	files := testwrap.Files{"windows.exe": testwrap.Turnip, "unix.exe": testwrap.SmallTurnip}
	testwrap.Open(t, testwrap.ISOOf(t, files, "-J", "-R", "-hide", "windows.exe", "-hide-joliet", "unix.exe")).IsExactly(t, files)
}

func TestISOWithUDF(t *testing.T) {
	files := testwrap.Files{"tool.exe": testwrap.Turnip, "small.exe": testwrap.SmallTurnip}
	both := testwrap.ISOOf(t, files, "-J", "-udf")
	v := testwrap.Open(t, both)
	if v.Has(t, files); v.Err != nil {
		t.Error(v.Err)
	}
	unlisted := testwrap.ISOOf(t, files, "-udf")
	record := bytes.Index(unlisted, []byte("TOOL.EXE;1")) - iso.RecordHeader
	testwrap.Open(t, testwrap.Patched(unlisted, record, 0)).LeftClosed(t, "ISO")
	udf := bytes.Index(both, []byte("BEA01")) - 1
	testwrap.Open(t, append(both[:iso.FirstDescriptor:iso.FirstDescriptor], both[udf:]...)).LeftClosed(t, "ISO")
}

func TestISOHostileRecords(t *testing.T) {
	files := testwrap.Files{"dir/inner": testwrap.Turnip, "a": {1}, "b": {2}, "c": {3}}
	image := testwrap.ISOOf(t, files)
	record := func(name string) int { return bytes.LastIndex(image, []byte(name)) - iso.RecordHeader }
	root := image[iso.FirstDescriptor+156:][2:6]

	if v := testwrap.Open(t, testwrap.Patched(image, record("\x03DIR")+1+2, root...)); len(v.Files) != 4 || !v.OwnBytes || v.Err != nil {
		t.Errorf("a loop that leaves a file to be carved: %d members, %+v", len(v.Files), v.Outcome)
	}
	cut := testwrap.Open(t, image[:len(image)-10_000])
	testwrap.WantCause(t, cut.Err, archive.ErrDamaged, "truncated")
	testwrap.WantCause(t, cut.Failed["DIR/INNER"], archive.ErrDamaged, "truncated")

	overlapping := bytes.Clone(image)
	for i, name := range []string{"A.;1", "B.;1", "C.;1"} {
		le.PutUint32(overlapping[record(name)+2:], 1)
		le.PutUint32(overlapping[record(name)+10:], uint32(len(image)-iso.Sector-i))
	}
	testwrap.WantCause(t, testwrap.Open(t, overlapping).Failed["C"], archive.ErrDamaged, "overlaps")
}

func FuzzISO(f *testing.F) {
	image := testwrap.ISOOf(f, testwrap.Files{"dir/" + strings.Repeat("long", 50): {1}, "b": {2}}, "-J", "-R")
	testwrap.Fuzz(f, image[:iso.FirstDescriptor], image)
}

// An image may claim any bytes as a path table, or as the rest of a record's attributes.
func TestNothingHidesInAnIndex(t *testing.T) {
	const pathTableSize, pathTableAt = 132, 140
	toy := specimen.Sized("ToyTurnip", 1, 3*iso.Sector)
	files := testwrap.Files{}
	for i := range 40 {
		files[fmt.Sprint(i, strings.Repeat("long", 60))] = []byte{1}
	}
	image := testwrap.ISOOf(t, files, "-R")
	toyAt := uint32(len(image) / iso.Sector)

	asTable := slices.Concat(image, toy)
	le.PutUint32(asTable[iso.FirstDescriptor+pathTableSize:], uint32(len(toy)))
	le.PutUint32(asTable[iso.FirstDescriptor+pathTableAt:], toyAt)

	asAttributes := slices.Concat(image, toy)
	for i, piece := range bytes.Split(asAttributes, []byte("CE\x1c\x01"))[1:4] {
		le.PutUint32(piece, toyAt+uint32(i))
		le.PutUint32(piece[8:], 0)
		le.PutUint32(piece[16:], iso.Sector)
	}
	for name, data := range map[string][]byte{"path table": asTable, "attributes": asAttributes} {
		if v := testwrap.Open(t, data); !v.Finds(toy) {
			t.Errorf("%s: %+v", name, v.Outcome)
		}
	}
	const textFields = 200
	inDescriptor := testwrap.Patched(image, iso.FirstDescriptor+textFields, specimen.Sized("ToyTurnip", 1, 1024)...)
	if v := testwrap.Open(t, inDescriptor); v.Unexplained == 0 {
		t.Errorf("descriptor: %+v", v.Outcome)
	}
}
