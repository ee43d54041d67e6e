package inflate

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

// mixture returns bytes of very unequal frequencies, among repeats of every length and distance.
func mixture(seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	data := []byte{0}
	for len(data) < size {
		for range random.IntN(30) {
			data = append(data, byte(random.ExpFloat64()*12))
		}
		distance := 1 + random.IntN(min(len(data), 1<<random.IntN(17)))
		for range random.IntN(1 << random.IntN(10)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data[:size]
}

func deflated(data, history []byte, level int) []byte {
	var stream bytes.Buffer
	w, _ := flate.NewWriterDict(&stream, level, history)
	_, _ = w.Write(data[:len(data)/2])
	_ = w.Flush()
	_, _ = w.Write(data[len(data)/2:])
	_ = w.Close()
	return stream.Bytes()
}

func drawStream(t *rapid.T) (data, stream []byte) {
	data = mixture(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(0, 200_000).Draw(t, "size"))
	return data, deflated(data, nil, rapid.IntRange(flate.HuffmanOnly, flate.BestCompression).Draw(t, "level"))
}

func TestAppendStopsAtTheEndOrTheLimit(t *testing.T) {
	var d Decoder
	rapid.Check(t, func(t *rapid.T) {
		data, stream := drawStream(t)
		d.Reset(Deflate)
		out, consumed, err := d.Append(nil, append(stream, "what follows is not read"...), len(data))
		if err != nil || consumed != len(stream) || !bytes.Equal(out, data) {
			t.Fatalf("%d of %d bytes from %d of %d: %v", len(out), len(data), consumed, len(stream), err)
		}
		if len(data) == 0 {
			return
		}
		limit := rapid.IntRange(0, len(data)-1).Draw(t, "limit")
		d.Reset(Deflate)
		out, _, err = d.Append(out[:0], stream, limit)
		if !errors.Is(err, ErrFull) || !bytes.Equal(out, data[:limit]) {
			t.Fatalf("%d bytes with a limit of %d: %v", len(out), limit, err)
		}
	})
}

func TestDecodeGoesOnAndStaysInItsBuffers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, stream := drawStream(t)
		step := rapid.IntRange(1, 3000).Draw(t, "step")
		untouched := bytes.Repeat([]byte{0xa5}, 400)
		memory := bytes.Repeat(untouched[:1], len(data)+step+len(untouched))
		var d Decoder
		var written, read, room, given int
		for {
			out, consumed, err := d.Decode(memory[:written:room], stream[read:given])
			written = len(out)
			read += consumed
			if !bytes.HasPrefix(memory[room:], untouched) {
				t.Fatal("wrote past the capacity")
			}
			switch {
			case errors.Is(err, ErrFull):
				room += step
			case errors.Is(err, io.ErrUnexpectedEOF) && given < len(stream):
				given = min(given+step, len(stream))
			case err != nil || !bytes.Equal(out, data):
				t.Fatalf("%d of %d bytes: %v", written, len(data), err)
			default:
				return
			}
		}
	})
}

func TestHistory(t *testing.T) {
	history := mixture(1, 20_000)
	data := slices.Concat(history[5000:9000], history[:3000])
	stream := deflated(data, history, flate.BestCompression)
	out, _, err := new(Decoder).Append(slices.Clone(history), stream, 1<<20)
	if err != nil || !bytes.Equal(out[len(history):], data) {
		t.Errorf("with the history: %v", err)
	}
	if _, _, err := new(Decoder).Append(nil, stream, 1<<20); !errors.Is(err, ErrCorrupt) {
		t.Errorf("without the history: %v", err)
	}
}

func TestReaderLeavesWhatFollows(t *testing.T) {
	data := mixture(2, 3*maxWindow)
	stream := deflated(data, nil, flate.BestSpeed)
	var r Reader
	for _, pace := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.OneByteReader} {
		source := bufio.NewReader(pace(bytes.NewReader(append(stream, "rest"...))))
		r.Reset(source, Deflate)
		out, err := io.ReadAll(&r)
		rest, _ := io.ReadAll(source)
		if err != nil || !bytes.Equal(out, data) || string(rest) != "rest" {
			t.Errorf("%d of %d bytes, then %q: %v", len(out), len(data), rest, err)
		}
	}
	r.Reset(bufio.NewReader(bytes.NewReader(stream[:len(stream)-1])), Deflate)
	if _, err := io.ReadAll(&r); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("cut off: %v", err)
	}
}

func TestDeflate64AsSevenZipWritesIt(t *testing.T) {
	folder := t.TempDir()
	far := mixture(3, 60_000)
	data := slices.Concat(far, far, mixture(4, 2*maxWindow))
	if err := os.WriteFile(filepath.Join(folder, "data"), data, 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(testenv.Program(t, "7z", "7zz"), "a", "-mm=Deflate64", "a.zip", "data")
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	archive, err := zip.OpenReader(filepath.Join(folder, "a.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	for format, want := range map[Format]error{Deflate64: nil, Deflate: ErrCorrupt} {
		stream, _ := archive.File[0].OpenRaw()
		var r Reader
		r.Reset(bufio.NewReader(stream), format)
		out, err := io.ReadAll(&r)
		if !errors.Is(err, want) || err == nil && !bytes.Equal(out, data) {
			t.Errorf("format %d: %d of %d bytes: %v", format, len(out), len(data), err)
		}
	}
}

// 7-Zip never writes a match of over 257 bytes, so this stream is spelt out, in the order of its bits.
func TestDeflate64LongestMatch(t *testing.T) {
	const lastFixedBlock, letterA, length285, distance1, end = "110", "10010001", "11000101", "00000", "0000000"
	stream := make([]byte, 100)
	for i, digit := range lastFixedBlock + letterA + length285 + "1111111111111111" + distance1 + end {
		stream[i/8] |= byte(digit-'0') << (i % 8)
	}
	var d Decoder
	d.Reset(Deflate64)
	out, consumed, err := d.Append(nil, stream, 1<<20)
	if err != nil || consumed != 6 || !bytes.Equal(out, bytes.Repeat([]byte("a"), 1+3+65535)) {
		t.Errorf("%d bytes from %d: %v", len(out), consumed, err)
	}
}

func FuzzAgainstFlate(f *testing.F) {
	for level := flate.HuffmanOnly; level <= 2; level++ {
		f.Add(deflated(mixture(5, 60), nil, level))
		f.Add(deflated(mixture(6, 3000), nil, level))
	}
	const limit = 1 << 18
	var d Decoder
	memory := make([]byte, 0, limit)
	f.Fuzz(func(t *testing.T, stream []byte) {
		for _, format := range []Format{Deflate64, NSIS} { // they have no reference, but must not crash
			d.Reset(format)
			_, _, _ = d.Decode(memory, stream)
		}
		d.Reset(Deflate)
		got, consumed, err := d.Decode(memory, stream)
		source := bytes.NewReader(stream)
		want, wantErr := io.ReadAll(io.LimitReader(flate.NewReader(source), limit))
		// Of a stream that is cut off, compress/flate holds back the last few symbols.
		if !bytes.HasPrefix(got, want) {
			t.Fatalf("%d bytes differ from %d", len(got), len(want))
		}
		if len(want) == limit {
			return
		}
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("%v against %v", err, wantErr)
		}
		if err == nil && (len(got) != len(want) || consumed != len(stream)-source.Len()) {
			t.Fatalf("%d bytes from %d, against %d with %d left", len(got), consumed, len(want), source.Len())
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	program, err := os.ReadFile(os.Args[0])
	if err != nil {
		b.Fatal(err)
	}
	stream := deflated(program, nil, flate.DefaultCompression)
	b.SetBytes(int64(len(program)))
	var d Decoder
	for b.Loop() {
		d.Reset(Deflate)
		_, _, _ = d.Decode(program[:0], stream)
	}
}
