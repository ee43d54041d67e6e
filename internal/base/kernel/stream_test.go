package kernel

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestCountNibbles(t *testing.T) {
	check := func(t rapid.TB, data []byte) {
		var want [16]uint64
		for _, b := range data {
			want[b>>4]++
		}
		if got, twin := CountNibbles(data), countNibblesGo(data); got != want || twin != want {
			t.Fatalf("got %v, the twin %v, want %v", got, twin, want)
		}
	}
	for b := range 256 {
		check(t, bytes.Repeat([]byte{byte(b)}, 9000))
	}
	rapid.Check(t, func(t *rapid.T) {
		check(t, runsOfBytes(t, 20000))
	})
}

func TestSumDistances(t *testing.T) {
	check := func(t rapid.TB, a, b []byte) {
		want := 0
		for i := range a {
			want += max(int(a[i])-int(b[i]), int(b[i])-int(a[i]))
		}
		if got, twin := SumDistances(a, b), sumDistancesGo(a, b); got != want || twin != want {
			t.Fatalf("%d bytes: got %d, the twin %d, want %d", len(a), got, twin, want)
		}
	}
	check(t, make([]byte, 9000), bytes.Repeat([]byte{255}, 9000))
	var a, b [1 << 16]byte // every pair of values
	for i := range a {
		a[i], b[i] = byte(i), byte(i>>8)
	}
	check(t, a[:], b[:])
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 200, 200).Draw(t, "data")
		for n := range 100 {
			check(t, data[:n], data[100:])
		}
	})
}
