package pe

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/specimen"
)

func trimmed(data []byte) []byte {
	f := Parse(data)
	return f.Without(f.Filler())
}

func TestNoOverlayChangesATrimmedProgram(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		program := specimen.Sized("Alpha", rapid.Uint64().Draw(t, "seed"), sectorSize*rapid.IntRange(8, 100).Draw(t, "sectors"))
		overlay := bytes.Repeat(rapid.SliceOfN(rapid.Byte(), 1, 9).Draw(t, "unit"), rapid.IntRange(sectorSize, 9000).Draw(t, "repeats"))
		if !bytes.Equal(trimmed(slices.Concat(program, overlay)), trimmed(program)) {
			t.Fatal("they differ")
		}
	})
}

func TestPaddingAndAdditionsAreFound(t *testing.T) {
	program := specimen.Sized(specimen.Benign, 3, 64<<10)
	f := Parse(program)
	for name, padded := range map[string][]byte{
		"a longer section": f.WithLongerSection(bytes.Repeat([]byte{0x90}, 100<<10)),
		"a new section":    f.WithSection(".pad", bytes.Repeat([]byte("ab"), 50<<10)),
	} {
		if got := trimmed(padded); len(got) != len(program) || !bytes.Equal(got[1024:], program[1024:]) || len(Parse(got).Sections) != len(f.Sections) {
			t.Errorf("%s: %d bytes are left of %d", name, len(got), len(program))
		}
	}
	if got := Parse(f.WithSection(".new", program[1024:])).Addition(); got != int64(len(program)) {
		t.Errorf("the addition starts at %d", got)
	}
}

func TestTheEndIsTheLoaders(t *testing.T) {
	program := specimen.Sized(specimen.Benign, 3, 64<<10)
	size, f := int64(len(program)), Parse(program)
	signed := slices.Concat(program, []byte{0, 0x10, 0, 0, 0, 2, 2, 0}, make([]byte, 0x1000-8), []byte("overlay"))
	le.PutUint32(signed[f.certificateField():], uint32(size))
	le.PutUint32(signed[f.certificateField()+4:], 0x1000)
	if g := Parse(signed); g.End() != size+0x1000 || g.IsCutInCertificate(size+0x1000) || !g.IsCutInCertificate(size+0x800) {
		t.Errorf("a signed program of %d bytes ends at %d", size, g.End())
	}
	le.PutUint32(program[f.TableAt+rawPointerField:], f.Sections[0].PointerToRawData+0x1ff)
	if got := Parse(program).Sections[0].Start; got != f.Sections[0].Start {
		t.Errorf("a raw pointer was not rounded down: %#x", got)
	}
}

func FuzzTrim(f *testing.F) {
	program := specimen.Sized("Alpha", 1, 8<<10)
	f.Add(program)
	f.Add(Parse(program).WithSection(".pad", make([]byte, 20<<10)))
	f.Fuzz(func(t *testing.T, data []byte) {
		file := Parse(data)
		if file == nil {
			return
		}
		spans := file.Filler()
		if start := file.Addition(); start > 0 {
			spans = append(spans, Span{start, int64(len(data))})
		}
		if left := file.Without(spans); len(left) > len(data) || len(left) == 0 {
			t.Errorf("%d bytes are left of %d", len(left), len(data))
		}
		file.WithSection(".new", []byte("content"))
		file.WithLongerSection([]byte("content"))
		file.WithLabelsOf(file)
	})
}
