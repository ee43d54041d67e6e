package kernel

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func TestMagicsMissNoneAndMatchTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		magic := rapid.Map(rapid.SliceOfN(rapid.Byte(), 2, 5), func(b []byte) string { return string(b) })
		magics := rapid.SliceOfN(magic, 1, 20).Draw(t, "magics")
		data := rapid.SliceOfN(rapid.Byte(), 200, 200).Draw(t, "data")[:rapid.IntRange(5, 200).Draw(t, "length")]
		at := rapid.IntRange(0, len(data)-5).Draw(t, "at")
		copy(data[at:], rapid.SampledFrom(magics).Draw(t, "planted"))
		m := NewMagics(magics)
		if got, want := m.Index(data), indexMagicGo(m, data, 0); got != want || got < 0 || got > at {
			t.Fatalf("got %d, the twin %d, planted at %d", got, want, at)
		}
	})
	if at := NewMagics([]string{"MZ", "PK\x03"}).Index(bytes.Repeat([]byte("PKM"), 99)); at != -1 {
		t.Errorf("found one at %d", at)
	}
}

func BenchmarkMagics(b *testing.B) {
	data, m := make([]byte, 200_000), NewMagics([]string{"MZ", "PK\x03", "7z\xbc"})
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		for at, skipped := 0, 0; skipped >= 0; at += skipped + 1 {
			skipped = m.Index(data[at:])
		}
	}
}
