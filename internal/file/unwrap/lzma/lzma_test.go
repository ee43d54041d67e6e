package lzma

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"
	"testing/iotest"

	reference "github.com/ulikunitz/xz/lzma"
	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv"
)

// program returns bytes with every kind of match in them.
func program(t testing.TB, size int) []byte {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data[:size]
}

// encode returns a stream with its header.
func encode(data []byte, p Properties) []byte {
	var stream bytes.Buffer
	config := reference.WriterConfig{Properties: &reference.Properties{LC: int(p.LC), LP: int(p.LP), PB: int(p.PB)}, DictCap: p.Dictionary}
	w, err := config.NewWriter(&stream)
	if err != nil {
		panic(err)
	}
	_, _ = w.Write(data)
	_ = w.Close()
	return stream.Bytes()
}

func TestDecodesWhatTheLibraryEncodes(t *testing.T) {
	source := program(t, 200_000)
	var r Reader // shared, as by an installer's files
	rapid.Check(t, func(t *rapid.T) {
		p := Properties{
			LC: rapid.Uint8Max(8).Draw(t, "lc"), LP: rapid.Uint8Max(4).Draw(t, "lp"), PB: rapid.Uint8Max(4).Draw(t, "pb"),
			Dictionary: rapid.SampledFrom([]int{4096, 5000, 100_000, 1 << 20}).Draw(t, "dictionary"),
		}
		want := source[:rapid.IntRange(0, len(source)).Draw(t, "size")]
		stream := encode(want, p)[reference.HeaderLen:]
		r.Reset(iotest.HalfReader(bytes.NewReader(stream)), p)
		if got, err := io.ReadAll(&r); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%d of %d bytes, %v", len(got), len(want), err)
		}
		r.Reset(bytes.NewReader(stream[:rapid.IntRange(0, len(stream)-1).Draw(t, "cut")]), p)
		if got, err := io.ReadAll(&r); !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(want, got) {
			t.Fatalf("a cut stream gave %d bytes, %v", len(got), err)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(encode(program(f, 2000), Properties{LC: 3, PB: 2, Dictionary: 4096})[reference.HeaderLen:], uint8(3), uint8(0), uint8(2), uint16(4096))
	f.Fuzz(func(_ *testing.T, stream []byte, lc, lp, pb uint8, dictionary uint16) {
		var r Reader
		r.Reset(bytes.NewReader(stream), Properties{lc, lp, pb, int(dictionary)})
		_, _ = io.CopyN(io.Discard, &r, 1<<20)
	})
}

func BenchmarkRead(b *testing.B) {
	data, p := program(b, 2<<20), Properties{LC: 3, PB: 2, Dictionary: 8 << 20}
	stream := encode(data, p)
	b.Run("ours", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			var r Reader
			r.Reset(bytes.NewReader(stream[reference.HeaderLen:]), p)
			_, _ = io.Copy(io.Discard, &r)
		}
	})
	b.Run("library", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			r, _ := reference.NewReader(bytes.NewReader(stream))
			_, _ = io.Copy(io.Discard, r)
		}
	})
}
