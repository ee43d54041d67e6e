package entropy

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
)

func TestOf(t *testing.T) {
	for text, want := range map[string]float64{"": 0, "aaaa": 0, "ab": 1, "aabc": 1.5} {
		for _, repeats := range []int{1, 1000} {
			if got := Of(bytes.Repeat([]byte(text), repeats)); math.Abs(got-want) > 1e-9 {
				t.Errorf("%q %d times has %v bits, want %v", text, repeats, got, want)
			}
		}
	}
}

func TestLooksPackedNeedsAMostlyRandomFile(t *testing.T) {
	for randomKiB, want := range map[int]bool{0: false, 30: false, 70: true, 100: true} {
		data := make([]byte, 100<<10)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data[:randomKiB<<10])
		if got := LooksPacked(data); got != want {
			t.Errorf("%d%% random: got %v", randomKiB, got)
		}
	}
}
