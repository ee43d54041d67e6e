package upx

import (
	"bytes"
	stdpe "debug/pe"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

const (
	exe32, exe64 = "Stubs/zlib-x86-unicode", "Stubs/zlib-amd64-unicode"
	dll32, dll64 = "Plugins/x86-unicode/System.dll", "Plugins/amd64-unicode/System.dll"
)

var methods = []string{"--nrv2b", "--nrv2d", "--nrv2e", "--lzma"}

func find(t testing.TB, data []byte) *Packed {
	t.Helper()
	p, err := Find(pe.Parse(data), data)
	if p == nil {
		t.Fatalf("not found: %v", err)
	}
	return p
}

func unpack(data []byte) ([]byte, error) {
	f := pe.Parse(data)
	if f == nil {
		return nil, nil
	}
	p, err := Find(f, data)
	if p == nil {
		return nil, err
	}
	return p.Unpack()
}

func imports(t *testing.T, program []byte) []string {
	f, err := stdpe.NewFile(bytes.NewReader(program))
	if err != nil {
		t.Fatal(err)
	}
	names, err := f.ImportedSymbols()
	if err != nil || len(names) == 0 {
		t.Fatalf("no imports: %v", err)
	}
	return names
}

// checkRestored wants the original's bytes, but for the imports' hints and layout, and the order of the resource tree.
func checkRestored(t *testing.T, original []byte, options ...string) {
	p := find(t, testenv.UPX(t, original, append(options, "-1", "--strip-relocs=0")...))
	got, err := p.Unpack()
	if err != nil || len(got) != len(original) || int64(len(got)) > p.Size || p.Modified {
		t.Fatalf("%d of %d bytes, modified %v, %v", len(got), len(original), p.Modified, err)
	}
	f, g := pe.Parse(original), pe.Parse(got)
	for _, part := range f.Parts(int64(len(original))) {
		if part.Name != ".idata" && part.Name != ".rsrc" && !bytes.Equal(got[part.Start:part.End], original[part.Start:part.End]) {
			t.Errorf("%s differs", part.Name)
		}
	}
	if a, b := imports(t, got), imports(t, original); !slices.EqualFunc(a, b, strings.EqualFold) { // UPX writes KERNEL32.DLL
		t.Errorf("imports %v, want %v", a, b)
	}
	want, _ := f.Resources()
	leaves, _ := g.Resources()
	if !slices.EqualFunc(leaves, want, func(a, b pe.Resource) bool {
		return a.Type == b.Type && a.Address == b.Address && bytes.Equal(g.At(a.Address)[:a.Size], f.At(b.Address)[:b.Size])
	}) {
		t.Errorf("resources %v, want %v", leaves, want)
	}
}

func TestEveryMethod(t *testing.T) {
	for _, name := range []string{exe32, exe64, dll32, dll64} {
		original := append(testenv.NSISFile(t, name), "an overlay"...)
		for _, method := range methods {
			t.Run(name+method, func(t *testing.T) { checkRestored(t, original, method) })
		}
	}
}

func TestEveryFilter(t *testing.T) {
	original := testenv.NSISFile(t, dll32)
	for id, want := range filters {
		option := fmt.Sprintf("--filter=%#x", id)
		if id == 0 {
			option = "--no-filter"
		}
		t.Run(option, func(t *testing.T) {
			got := find(t, testenv.UPX(t, original, "-1", option)).filter
			if got.mark = 0; got != want {
				t.Fatalf("UPX used %+v", got)
			}
			checkRestored(t, original, option)
		})
	}
}

func TestResourceOptions(t *testing.T) {
	for _, option := range []string{"--compress-icons=0", "--compress-icons=1", "--compress-icons=3", "--compress-resources=0"} {
		t.Run(option, func(t *testing.T) { checkRestored(t, testenv.NSISFile(t, exe32), option) })
	}
}

func TestCertificateIsClaimedAgain(t *testing.T) {
	original := testenv.NSISFile(t, dll64)
	got, err := unpack(testenv.UPX(t, append(original, "\x10\x00\x00\x00\x00\x02\x02\x00a signer"...), "-1"))
	if err != nil {
		t.Fatal(err)
	}
	if trailers := pe.Parse(got).Trailers(); len(trailers) != 1 || trailers[0].Start != int64(len(original)) {
		t.Fatal(trailers)
	}
}

// editHeader changes UPX's header and mends its checksum.
func editHeader(packed []byte, edit func(header []byte)) []byte {
	packed = bytes.Clone(packed)
	header := packed[max(bytes.Index(packed, []byte(magic)), 0):][:headerSize]
	edit(header)
	for header[headerSize-1] = 0; !isHeader(header); {
		header[headerSize-1]++
	}
	return packed
}

func TestAlteredFiles(t *testing.T) {
	original := testenv.NSISFile(t, dll32)
	packed := testenv.UPX(t, original, "-1")
	want, _ := unpack(packed)
	if got, err := unpack(bytes.ReplaceAll(packed, []byte("UPX"), []byte("abc"))); err != nil || got == nil || !bytes.Equal(got, want) {
		t.Errorf("without names and magic: %v", err)
	}
	if got, err := unpack(original); got != nil || err != nil {
		t.Errorf("a plain program: %v", err)
	}
	f := pe.Parse(packed)
	flipped := bytes.Clone(packed)
	flipped[f.Sections[1].Start+1000]++
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"a flipped byte": {flipped, errChecksum},
		"cut":            {packed[:len(packed)-1], errAltered},
		"payload's sum":  {editHeader(packed, func(h []byte) { h[8]++ }), errChecksum},
		"wrong method":   {editHeader(packed, func(h []byte) { h[6] = methodLZMA }), errStream},
		"unknown method": {editHeader(packed, func(h []byte) { h[6] = 99 }), errors.ErrUnsupported},
		"unknown filter": {editHeader(packed, func(h []byte) { h[28] = 0x52 }), errors.ErrUnsupported},
	} {
		if _, err := unpack(c.data); !errors.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}

	const entryField, virtualSizeField, rawSizeField = 16, 8, 16
	moved := bytes.Clone(packed)
	le.PutUint32(moved[f.HeaderAt+pe.OptionalOffset+entryField:], f.Sections[2].VirtualAddress)
	stuffed := append(bytes.Clone(packed), strings.Repeat("x", 2*maxStub)...)
	for _, field := range []int64{virtualSizeField, rawSizeField} {
		le.PutUint32(stuffed[f.TableAt+2*pe.SectionEntrySize+field:], f.Sections[2].SizeOfRawData+2*maxStub)
	}
	if !find(t, moved).Modified || !find(t, stuffed).Modified {
		t.Error("a moved entry point or a stuffed section passed")
	}
}

func TestAClaimedSizeIsNotTaken(t *testing.T) {
	for _, method := range methods {
		packed := editHeader(testenv.UPX(t, testenv.NSISFile(t, dll32), "-1", method), func(h []byte) { le.PutUint32(h[16:], maxPayload) })
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := unpack(packed)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, errAltered) || taken > 2<<20 {
			t.Errorf("%s took %d bytes, %v", method, taken, err)
		}
	}
}

func payloadOf(t testing.TB, name string) (*Packed, []byte) {
	p := find(t, testenv.UPX(t, testenv.NSISFile(t, name), "-1"))
	payload, err := p.decompress()
	if err != nil {
		t.Fatal(err)
	}
	return p, payload
}

func isBounded(p *Packed, program []byte, err error) bool {
	return errors.Is(err, errAltered) || err == nil && int64(len(program)) <= p.Size
}

// Anyone can mend the checksums, so the tables behind them are as hostile as the rest.
func TestHostileTables(t *testing.T) {
	for _, name := range []string{exe32, dll64} {
		p, payload := payloadOf(t, name)
		rapid.Check(t, func(t *rapid.T) {
			for range 10 {
				edited := bytes.Clone(payload)
				le.PutUint32(edited[len(edited)-4-rapid.IntRange(0, 2000).Draw(t, "back"):], rapid.Uint32().Draw(t, "value"))
				if program, err := p.rebuild(edited); !isBounded(p, program, err) {
					t.Fatalf("%d bytes, %v", len(program), err)
				}
			}
		})
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(testenv.UPX(f, testenv.NSISFile(f, dll32), "-1"))
	f.Add(testenv.UPX(f, testenv.NSISFile(f, "Contrib/UIs/default.exe"), "-1"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := unpack(data); err != nil && !errors.Is(err, errAltered) && !errors.Is(err, errors.ErrUnsupported) {
			t.Fatalf("an unnamed error: %v", err)
		}
	})
}

// FuzzRebuild varies the payload's end, where the lists and headers are.
func FuzzRebuild(f *testing.F) {
	p, payload := payloadOf(f, dll32)
	split := len(payload) - 3000
	f.Add(payload[split:])
	f.Fuzz(func(t *testing.T, tail []byte) {
		if program, err := p.rebuild(slices.Concat(payload[:split], tail)); !isBounded(p, program, err) {
			t.Fatalf("%d bytes, %v", len(program), err)
		}
	})
}

func FuzzNRV(f *testing.F) {
	const limit = 1 << 16
	for _, method := range methods[:3] {
		p := find(f, testenv.UPX(f, testenv.NSISFile(f, dll32), "-1", method))
		f.Add(p.method, p.compressed[:500])
	}
	f.Fuzz(func(t *testing.T, method byte, stream []byte) {
		if out, _ := decodeNRV(method, stream, limit); len(out) > limit {
			t.Fatal(len(out))
		}
	})
}

func BenchmarkUnpack(b *testing.B) {
	original := testenv.NSISFile(b, exe64)
	for _, method := range methods {
		packed := testenv.UPX(b, original, method)
		b.Run(method[2:], func(b *testing.B) {
			b.SetBytes(int64(len(original)))
			for b.Loop() {
				_, _ = unpack(packed)
			}
		})
	}
}
