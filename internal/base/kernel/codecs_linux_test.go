package kernel

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

// A fence is memory between two pages that fault, so that the assembly cannot read or write past it unnoticed.
type fence []byte

func newFence(t *testing.T) fence {
	const size = 64 << 10
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		err = unix.Mprotect(memory[page:page+size], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	return memory[page : page+size]
}

// hold returns a copy of data that touches one of the pages.
func (f fence) hold(data []byte, atEnd bool) []byte {
	if atEnd {
		f = f[len(f)-len(data):]
	}
	return append(f[:0:len(data)], data...)
}

func randomInput(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// buildRandomCode splits leaves at random, so that the code is complete and often as deep as it may be.
func buildRandomCode(t *rapid.T, random *rand.Rand, table *HuffmanTable, alphabet []Symbol) {
	lengths := []byte{1, 1}
	for len(lengths) < len(alphabet) {
		leaf := len(lengths) - 1 - random.IntN(1+random.IntN(len(lengths)))
		if lengths[leaf] < MaxCodeLength {
			lengths[leaf]++
			lengths = append(lengths, lengths[leaf])
		}
	}
	random.Shuffle(len(lengths), func(i, j int) { lengths[i], lengths[j] = lengths[j], lengths[i] })
	if !table.Build(lengths, alphabet) {
		t.Fatalf("refused %v", lengths)
	}
}

func TestInflationEqualsTwinOnNoise(t *testing.T) {
	in, out := newFence(t), newFence(t)
	lengths := []Symbol{EndOfBlock, InvalidSymbol, Number(3, 16), Number(258, 0)}
	distances := []Symbol{InvalidSymbol}
	for i := range 28 {
		lengths = append(lengths, Number(3+8*i, i%6))
		distances = append(distances, Number(1+i, i%15))
	}
	for b := range 256 {
		lengths = append(lengths, Literal(byte(b)))
	}
	bulk := inflateBulk
	defer func() { inflateBulk = bulk }()
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for range 50 {
			atEnd := random.IntN(2) == 0
			var s Inflation
			buildRandomCode(t, random, &s.Lengths, lengths[:2+random.IntN(len(lengths)-1)])
			buildRandomCode(t, random, &s.Distances, distances)
			s.In = in.hold(randomInput(random, random.IntN(500)), atEnd)
			memory := randomInput(random, random.IntN(20_000))
			history := max(len(memory)-random.IntN(2000), 0)
			s.Out = out.hold(memory, atEnd)[:history]
			twin := s
			twin.Out = memory[:history]

			inflateBulk = bulk
			got := s.Run()
			inflateBulk = nil
			want := twin.Run()
			if got != want || !bytes.Equal(s.Out, twin.Out) || got != Corrupt && s.Bit != twin.Bit {
				t.Fatalf("stop %d with %d bytes, and the twin's %d with %d", got, len(s.Out), want, len(twin.Out))
			}
		}
	})
}

// runOnNoise decodes into a window that has wrapped, and mends each distance that is too large, to get further.
func runOnNoise(s *LZMA, step int) (output []byte) {
	for len(output) < 20_000 {
		s.At %= len(s.Window)
		start := s.At
		s.End = min(start+step, len(s.Window))
		stop := s.Run()
		output = append(output, s.Window[start:s.At]...)
		if stop == NeedsInput {
			break
		}
		s.rep[0] %= uint32(s.Dictionary)
	}
	return output
}

func TestLZMAEqualsTwinOnNoise(t *testing.T) {
	in, window := newFence(t), newFence(t)
	bulk := lzmaBulk
	defer func() { lzmaBulk = bulk }()
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		atEnd, step := random.IntN(2) == 0, 1+random.IntN(2000)
		s := LZMA{IsLastInput: true, IsWrapped: true, Dictionary: 16 * (1 + random.IntN(300))}
		s.ResetModel(uint8(random.IntN(9)), uint8(random.IntN(5)), uint8(random.IntN(5)))
		s.RangeDecoder = RangeDecoder{In: in.hold(randomInput(random, 3000), atEnd), Span: 1<<32 - 1, Code: random.Uint32() >> 1}
		memory := randomInput(random, s.Dictionary+2*WindowSlack)
		s.Window = window.hold(memory, atEnd)[:s.Dictionary+WindowSlack]
		twin := s
		twin.Window, twin.literals = memory[:len(s.Window)], slices.Clone(s.literals)

		lzmaBulk = bulk
		got := runOnNoise(&s, step)
		lzmaBulk = nil
		want := runOnNoise(&twin, step)
		if !bytes.Equal(got, want) || s.model != twin.model || s.Next != twin.Next {
			t.Fatalf("%d bytes differ from the twin's %d", len(got), len(want))
		}
	})
}
