package kernel

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestCountNibblesMatchesTwin(t *testing.T) {
	check := func(t rapid.TB, data []byte) {
		if got, want := CountNibbles(data), countNibblesGo(data); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	for b := range 256 {
		check(t, bytes.Repeat([]byte{byte(b)}, 9000))
	}
	rapid.Check(t, func(t *rapid.T) {
		check(t, runsOfBytes(t, 20000))
	})
}

func TestSumDistancesMatchesTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 200, 200).Draw(t, "data")
		for n := range 100 {
			a, b := data[:n], data[100:]
			if got, want := SumDistances(a, b), sumDistancesGo(a, b); got != want {
				t.Fatalf("%d bytes: got %d, want %d", n, got, want)
			}
		}
	})
}
