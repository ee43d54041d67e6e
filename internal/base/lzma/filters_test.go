package lzma

import (
	"bufio"
	"bytes"
	"io"
	"testing"
	"testing/iotest"
)

// branchy returns bytes in which every processor finds many calls, and overlapping ones.
func branchy(size int) []byte {
	const common = "\x00\x00\xff\xff\xe8\xe8\xe9\xeb\x94\x90\xb0\x48\x01\x40\x7f\xc0"
	data := noise(size)
	for i, b := range data {
		if b < 200 {
			data[i] = common[b%16]
		}
	}
	return data
}

func TestFiltersUndoThoseOfXZ(t *testing.T) {
	want := branchy(100_003)
	filters := map[string]func() Filter{
		"--x86": X86, "--arm": ARM, "--arm64": ARM64, "--powerpc": PowerPC, "--sparc": SPARC,
		"--delta=dist=3":   func() Filter { return Delta(3) },
		"--delta=dist=256": func() Filter { return Delta(256) },
	}
	for name, newFilter := range filters {
		var r Reader
		r.open(2, bytes.NewReader(encode(t, want, name, "--lzma2=preset=0")), Properties{Dictionary: 1 << 20})
		filtered, _ := io.ReadAll(&r)
		if bytes.Equal(filtered, want) {
			t.Errorf("%s changed nothing", name)
		}
		for _, pace := range []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.OneByteReader} {
			got, err := io.ReadAll(Unfiltered(pace(bytes.NewReader(filtered)), newFilter()))
			if err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s: differs (%v)", name, err)
			}
		}
	}
}

func FuzzFilters(f *testing.F) {
	f.Add(branchy(300), noise(40), noise(20))
	f.Fuzz(func(t *testing.T, code, targets, moved []byte) {
		buffered := func(data []byte) *bufio.Reader { return bufio.NewReader(bytes.NewReader(data)) }
		joined, _ := io.ReadAll(BCJ2(buffered(code), buffered(targets), buffered(targets), buffered(moved)))
		if len(joined) > len(code)+2*len(targets) {
			t.Errorf("BCJ2 made %d bytes", len(joined))
		}
		whole, _ := io.ReadAll(Unfiltered(bytes.NewReader(code), X86()))
		piecemeal, _ := io.ReadAll(Unfiltered(iotest.OneByteReader(bytes.NewReader(code)), X86()))
		if len(whole) != len(code) || !bytes.Equal(whole, piecemeal) {
			t.Error("the x86 filter depends on how it is fed")
		}
	})
}
