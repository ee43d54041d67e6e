package ember

import (
	stdpe "debug/pe"
	"encoding/binary"
	"maps"
	"testing"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/specimen"
)

// withImports returns a 32-bit program that imports Sleep and the ordinal 7 from KERNEL32.dll.
func withImports() []byte {
	const thunksAt, libraryAt, functionAt, byOrdinal = 64, 128, 192, 1 << 31
	const directoryAt = pe.OptionalOffset + 96 + 8*stdpe.IMAGE_DIRECTORY_ENTRY_IMPORT
	program := pe.Parse(specimen.New(specimen.Benign, 1)).WithSection(".idata", make([]byte, 512))
	file := pe.Parse(program)
	section := &file.Sections[len(file.Sections)-1]
	table, address := file.Data(section), section.VirtualAddress

	le := binary.LittleEndian
	le.PutUint32(program[file.HeaderAt+directoryAt:], address)
	le.PutUint32(program[file.HeaderAt+directoryAt+4:], 40)
	le.PutUint32(table[0:], address+thunksAt)
	le.PutUint32(table[12:], address+libraryAt)
	le.PutUint32(table[16:], address+thunksAt)
	le.PutUint32(table[thunksAt:], address+functionAt)
	le.PutUint32(table[thunksAt+4:], byOrdinal|7)
	copy(table[libraryAt:], "KERNEL32.dll")
	copy(table[functionAt+2:], "Sleep")
	return program
}

// The buckets are those that scikit-learn's FeatureHasher gives the three keys.
func TestImportsAreCountedAndHashed(t *testing.T) {
	want := map[int]float32{
		importsAt:         2,
		importsAt + 1:     1,
		dllsAt + 117:      1, // kernel32.dll
		functionsAt + 985: 1, // kernel32.dll:Sleep
		functionsAt + 317: 1, // kernel32.dll:KERNEL32.dll:ordinal7
	}
	got := map[int]float32{}
	x := describe(withImports())
	for column := importsAt; column < exportsAt; column++ {
		if x[column] != 0 {
			got[column] = x[column]
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
