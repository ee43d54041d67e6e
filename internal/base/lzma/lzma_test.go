package lzma

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/testkit/testenv"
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

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// encode returns the bare stream that xz makes with the given filters.
func encode(t testing.TB, data []byte, filters ...string) []byte {
	command := exec.Command(testenv.Program(t, "xz"), append([]string{"--format=raw", "--stdout"}, filters...)...)
	command.Stdin = bytes.NewReader(data)
	stream, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

func option(version int, p Properties) string {
	return fmt.Sprintf("--lzma%d=preset=1,lc=%d,lp=%d,pb=%d,dict=%d", version, p.LC, p.LP, p.PB, p.Dictionary)
}

func (r *Reader) open(version int, stream io.Reader, p Properties) *bufio.Reader {
	source := bufio.NewReader(stream)
	if version == 1 {
		r.Reset(source, p)
	} else {
		r.Reset2(source, p.Dictionary)
	}
	return source
}

func TestDecodesWhatXZEncodes(outer *testing.T) {
	testenv.Program(outer, "xz")
	code := program(outer, 100_000)
	sample := slices.Concat(code, noise(130_000), code) // LZMA2 stores the noise
	var r Reader                                        // shared, as by an installer's files
	rapid.Check(outer, func(t *rapid.T) {
		version := rapid.IntRange(1, 2).Draw(t, "version")
		p := Properties{
			LC:         rapid.Uint8Max(4).Draw(t, "lc"),
			PB:         rapid.Uint8Max(4).Draw(t, "pb"),
			Dictionary: rapid.SampledFrom([]int{4096, 5000, 100_000, 1 << 20}).Draw(t, "dictionary"),
		}
		p.LP = rapid.Uint8Max(4-p.LC).Draw(t, "lp")
		want := sample[rapid.IntRange(0, len(sample)).Draw(t, "start"):]
		want = want[:len(want)>>rapid.IntRange(0, 12).Draw(t, "halvings")]
		stream := encode(outer, want, option(version, p))

		source := r.open(version, iotest.HalfReader(bytes.NewReader(append(stream, "rest"...))), p)
		got, err := io.ReadAll(&r)
		rest, _ := io.ReadAll(source)
		if err != nil || !bytes.Equal(got, want) || string(rest) != "rest" {
			t.Fatalf("%d of %d bytes, then %q: %v", len(got), len(want), rest, err)
		}
		r.open(version, bytes.NewReader(stream[:rapid.IntRange(0, len(stream)-1).Draw(t, "cut")]), p)
		got, err = io.ReadAll(&r)
		if !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(want, got) {
			t.Fatalf("a cut stream gave %d bytes, %v", len(got), err)
		}
	})
}

func TestRefusesAMatchBeyondTheDictionary(t *testing.T) {
	p := Properties{LC: 3, PB: 2, Dictionary: 1 << 16}
	stream := encode(t, bytes.Repeat(noise(5000), 3), option(1, p))
	p.Dictionary = 4999
	var r Reader
	r.open(1, bytes.NewReader(stream), p)
	if _, err := io.ReadAll(&r); !errors.Is(err, ErrCorrupt) {
		t.Error(err)
	}
}

// FuzzRead reads each stream at once, and byte by byte, which leaves the copying of matches to the twin.
func FuzzRead(f *testing.F) {
	p := Properties{LC: 3, PB: 2, Dictionary: 4096}
	for _, version := range []int{1, 2} {
		f.Add(encode(f, program(f, 9000), option(version, p)), version, byte(0x5d), uint16(p.Dictionary))
	}
	var r Reader
	f.Fuzz(func(t *testing.T, stream []byte, version int, packed byte, dictionary uint16) {
		const limit = 1 << 16
		p := NewProperties(packed, int(dictionary))
		r.open(version, bytes.NewReader(stream), p)
		got, err := io.ReadAll(io.LimitReader(&r, limit))
		r.open(version, iotest.OneByteReader(bytes.NewReader(stream)), p)
		want, wantErr := io.ReadAll(io.LimitReader(iotest.OneByteReader(&r), limit))
		if !bytes.Equal(got, want) || len(got) < limit && !errors.Is(err, wantErr) {
			t.Fatalf("%d bytes and %v, against %d and %v", len(got), err, len(want), wantErr)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	data := program(b, 4<<20)
	stream := encode(b, data, "--lzma2=preset=6")
	b.SetBytes(int64(len(data)))
	var r Reader
	for b.Loop() {
		r.open(2, bytes.NewReader(stream), Properties{Dictionary: 8 << 20})
		_, _ = io.Copy(io.Discard, &r)
	}
}
