package pe

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/specimen"
	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

func TestSectionsAgreeWithDebugPE(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := specimen.New(specimen.Benign, rapid.Uint64().Draw(t, "seed"))
		file, err := pe.NewFile(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		want := []Part{{"headers", Headers, 0, int64(file.Sections[0].Offset)}}
		for _, s := range file.Sections {
			want = append(want, Part{s.Name, ReadOnly, int64(s.Offset), int64(s.Offset + s.Size)})
		}
		size := int64(len(data)) + 100
		want = append(want, Part{"overlay", Overlay, want[len(want)-1].End, size})
		if got := Parse(data[:1024]).Parts(size); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// headers returns the start of a file, with a string table after its section table.
func headers(names string, table ...pe.SectionHeader32) []byte {
	data := append([]byte("MZ"), make([]byte, newHeaderPointer-2)...)
	data = append(binary.LittleEndian.AppendUint32(data, newHeaderPointer+4), signature...)
	header := pe.FileHeader{NumberOfSections: uint16(len(table))}
	header.PointerToSymbolTable = uint32(len(data) + binary.Size(header) + binary.Size(table))
	data, _ = binary.Append(data, binary.LittleEndian, header)
	data, _ = binary.Append(data, binary.LittleEndian, table)
	return append(data, names...)
}

func entry(name string, start, size, flags uint32) pe.SectionHeader32 {
	e := pe.SectionHeader32{PointerToRawData: start, SizeOfRawData: size, Characteristics: flags}
	copy(e.Name[:], name)
	return e
}

func TestAnOddTable(t *testing.T) {
	got := Parse(headers("size.debug_info\x00",
		entry("/999", 3000, 1<<32-1, 0), entry(".bss", 0, 0, 0), entry("beyond", 1<<32-1, 1<<32-1, 0),
		entry("/4", 2000, 1000, pe.IMAGE_SCN_MEM_WRITE), entry("12345678", 1000, 1500, pe.IMAGE_SCN_MEM_WRITE|pe.IMAGE_SCN_MEM_EXECUTE),
	)).Parts(5000)
	want := []Part{{"headers", Headers, 0, 1000}, {"12345678", Code, 1000, 2500}, {".debug_info", Writable, 2000, 3000}, {"/999", ReadOnly, 3000, 5000}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFileMayHaveOver96Sections(t *testing.T) {
	var table []pe.SectionHeader32
	for i := range uint32(200) {
		table = append(table, entry("a", 0x4000+512*i, 512, 0))
	}
	if end := Parse(headers("", table...)).ImageEnd(); end != 0x4000+512*200 {
		t.Errorf("the image ends at %#x", end)
	}
}

func TestSectionsLieWhereTheLoaderReadsThem(t *testing.T) {
	for _, c := range []struct {
		name                            string
		alignment, pointer, size, pages uint32
		start, end                      int64
	}{
		{"a pointer rounds down", 0x1000, 0x5ff, 0x200, 1, 0x400, 0x7ff},
		{"even to the headers", 0x1000, 0x10, 0x200, 1, 0, 0x210},
		{"but not in a file that is mapped as it lies", 0x20, 0x5e0, 0x200, 1, 0x5e0, 0x7e0},
		{"no more is read than fills its pages", 0x1000, 0x400, 0x9000, 2, 0x400, 0x2400},
		{"unless it states none", 0x1000, 0x400, 0x9000, 0, 0x400, 0x9400},
		{"a pointer of 0 means no data", 0x1000, 0, 0x200, 1, 0, 0},
	} {
		f := File{Optional: pe.OptionalHeader64{SectionAlignment: c.alignment}}
		s := Section{SectionHeader32: entry("a", c.pointer, c.size, 0)}
		s.VirtualSize = c.pages * 0xf00
		if start, end := f.loadedRange(&s); start != c.start || end != c.end {
			t.Errorf("%s: got %#x to %#x", c.name, start, end)
		}
	}
}

func TestSymbolsAndACertificateAreNoOverlay(t *testing.T) {
	data := append(headers("", entry("a", 512, 512, 0)), make([]byte, 2000)...)
	le.PutUint32(data[1024+2*pe.COFFSymbolSize:], 9)
	f := Parse(data)
	f.PointerToSymbolTable, f.NumberOfSymbols = 1024, 2
	f.Optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_SECURITY] = pe.DataDirectory{VirtualAddress: 1072, Size: 400}
	want := []Part{{"symbols", ReadOnly, 1024, 1069}, {"certificate", ReadOnly, 1072, 1472}, {"overlay", Overlay, 1472, 2000}}
	if got := f.Parts(2000)[2:]; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzParts(f *testing.F) {
	f.Add([]byte("MZ"), uint32(0))
	f.Add(specimen.New("Alpha", 1)[:1024], uint32(50_000))
	f.Add(headers("size.debug\x00", entry("/4", 100, 100, 0)), uint32(0))
	f.Fuzz(func(t *testing.T, head []byte, rest uint32) {
		size := int64(len(head)) + int64(rest)
		file := Parse(head)
		if file == nil {
			return
		}
		for i, s := range file.Parts(size) {
			if s.Start < 0 || s.Start >= s.End || s.End > size || len(s.Name) > maxName {
				t.Fatalf("part %d of a file of %d bytes is %v", i, size, s)
			}
		}
	})
}
