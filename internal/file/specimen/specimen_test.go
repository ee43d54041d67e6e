package specimen

import (
	"bytes"
	"debug/pe"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

var anyClass = rapid.OneOf(rapid.Just(Benign), rapid.String())

func checkHarmlessPE(t *rapid.T, file []byte) {
	parsed, err := pe.NewFile(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	optional := parsed.OptionalHeader.(*pe.OptionalHeader32)
	if optional.AddressOfEntryPoint != 0 || optional.DataDirectory != [16]pe.DataDirectory{} {
		t.Fatal("has an entry point or a data directory")
	}
	end := optional.SizeOfHeaders
	for _, s := range parsed.Sections {
		if s.Offset != end || s.Size == 0 || s.Characteristics&pe.IMAGE_SCN_MEM_EXECUTE != 0 {
			t.Fatalf("section %+v after offset %d", s.SectionHeader, end)
		}
		end += s.Size
	}
	if left := len(file) - int(end); left < 0 || left >= fileAlignment {
		t.Fatalf("sections end at %d of %d", end, len(file))
	}
	if !bytes.Contains(file, []byte(Note)) {
		t.Fatal("lacks the note")
	}
}

func TestNew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		class, seed := anyClass.Draw(t, "class"), rapid.Uint64().Draw(t, "seed")
		file := New(class, seed)
		checkHarmlessPE(t, file)
		if len(file) < 20e3 || len(file) > 120e3 {
			t.Fatalf("%d bytes", len(file))
		}
		if !bytes.Equal(file, New(class, seed)) || bytes.Equal(file, New(class, seed+1)) {
			t.Fatal("the seed does not decide the file")
		}
	})
}

func TestSized(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.OneOf(rapid.IntRange(0, 2*roomySize), rapid.IntRange(minSize, 1<<20)).Draw(t, "size")
		file := Sized(anyClass.Draw(t, "class"), rapid.Uint64().Draw(t, "seed"), size)
		if len(file) != size {
			t.Fatalf("%d bytes", len(file))
		}
		if size >= minSize {
			checkHarmlessPE(t, file)
		}
	})
}

// commonBlocks returns the share of a's blocks, blank ones aside, that b has too.
func commonBlocks(a, b []byte) float64 {
	var common, all float64
	for block := range slices.Chunk(a, blockSize) {
		if len(bytes.Trim(block, "\x00")) > 0 {
			all++
			if bytes.Contains(b, block) {
				common++
			}
		}
	}
	return common / all
}

func TestRelativesShareSomeContent(t *testing.T) {
	families := Families(9)
	for i, family := range families[1:] {
		if share := commonBlocks(New(family, 1), New(family, 2)); share < 0.05 || share > 0.5 {
			t.Errorf("two of %s share %.2f of their blocks", family, share)
		}
		if share := commonBlocks(New(family, 1), New(families[i], 1)); share > 0 {
			t.Errorf("%s and %s share %.2f of their blocks", family, families[i], share)
		}
	}
}

func TestFamiliesAreDistinctAndStable(t *testing.T) {
	names := Families(200)
	if !slices.Equal(Families(3), names[:3]) || len(slices.Compact(slices.Sorted(slices.Values(names)))) != 200 {
		t.Errorf("names: %q", names)
	}
}

func TestWriteDataset(t *testing.T) {
	dir, classes := t.TempDir(), append(Families(2), Benign)
	if err := WriteDataset(dir, classes, 3, 1); err != nil {
		t.Fatal(err)
	}
	distinct := map[string]bool{}
	for _, class := range classes {
		for i, name := range []string{"000.bin", "001.bin", "002.bin"} {
			file, err := os.ReadFile(filepath.Join(dir, class, name))
			if err != nil {
				t.Fatal(err)
			}
			distinct[string(file)], distinct[string(New(class, uint64(i)))] = true, true
		}
	}
	if len(distinct) != 18 {
		t.Errorf("%d distinct files among 9 written and 9 new", len(distinct))
	}
	if WriteDataset(filepath.Join(dir, Benign, "000.bin"), classes, 1, 1) == nil {
		t.Error("wrote below a file")
	}
}

func BenchmarkNew(b *testing.B) {
	for seed := uint64(0); b.Loop(); seed++ {
		New(Benign, seed)
	}
}
