package likeness

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/plot"
)

// plainBody computes the parts that Of gathers strip by strip, with no strips and no floor.
func plainBody(stream []byte) (s Signature) {
	var m minHash
	for _, hash := range kernel.HashShingles(make([]int32, len(stream)), stream, 0) {
		m.greatest[binOf(hash)] = max(m.greatest[binOf(hash)], hash)
	}
	m.write(s[shinglesAt:wordsAt])
	for zone, from, to := 0, 0, firstZoneEnd; zone < zones && from < len(stream); zone, from, to = zone+1, to, to*13/10&^31 {
		part, sum := stream[from:min(to, len(stream))], 0
		for _, b := range part {
			sum += int(b >> 4)
		}
		s[zonesAt+zone] = byte(sum * 127 / (15 * len(part)))
	}
	for quarter := 0; len(stream) > 0; quarter++ {
		n := len(stream) - len(stream)/(4-quarter)*(3-quarter)
		var counts [16]uint64
		for _, b := range stream[:n] {
			counts[b>>4]++
		}
		for nibble, count := range counts {
			s[quartersAt+16*quarter+nibble] = rootLevel(count, uint64(n))
		}
		stream = stream[n:]
	}
	return s
}

func TestStripsDoNotShow(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		n := max(1, rapid.IntRange(0, 12).Draw(rt, "strips")*stripLen+rapid.IntRange(-300, 300).Draw(rt, "more"))
		stream := specimen.Sized(specimen.Benign, rapid.Uint64().Draw(rt, "seed"), n)
		p, err := plot.NewPicture(n, 1, 1, stream)
		if err != nil {
			rt.Fatal(err)
		}
		got, want := Of(t.Context(), p), plainBody(stream)
		clear(got[wordsAt:zonesAt])
		if got != want {
			rt.Fatalf("got\n%v\nwant\n%v", got, want)
		}
	})
}

func TestOnlyUpperNibblesCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := noise(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 20000).Draw(t, "size"))
		if sign(nataraj, file) != sign(nataraj.Inert(), file) {
			t.Fatal("a file and its inert plot differ")
		}
	})
}

// Stored signatures are compared with new ones, on any processor.
func TestSignaturesChangeOnlyWithVersion(t *testing.T) {
	sum := sha256.New()
	for _, n := range []int{1, 100, 5000, 1 << 20} {
		s := sign(nataraj, noise(1, n))
		sum.Write(s[:])
	}
	if got, want := fmt.Sprintf("%d %x", Version, sum.Sum(nil)[:8]), "1 b26635aee89ba8a0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestShinglesEstimateSharedContent(t *testing.T) {
	for _, n := range []int{96, 1 << 10, 1 << 17} {
		a, b, c := noise(1, n), noise(2, n), noise(3, n)
		// Of three pieces, one is in both files, though not at the same place.
		ab, bc, cc := sign(nataraj, slices.Concat(a, b)), sign(nataraj, slices.Concat(b, c)), sign(nataraj, slices.Concat(c, c))
		agreement := func(x, y *Signature) (share float64) {
			for i := range shingleBins {
				if x[i] == y[i] {
					share += 1.0 / shingleBins
				}
			}
			return share
		}
		if third, none := agreement(&ab, &bc), agreement(&ab, &cc); third < 0.18 || third > 0.48 || none > 0.03 {
			t.Errorf("pieces of %d bytes: agreement is %.2f for a third and %.2f for nothing", n, third, none)
		}
	}
}

func TestDistanceIsAMetric(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := drawLineage(t, 3, 3)
		a, b, c := &all[0], &all[1], &all[2]
		ab := Distance(a, b)
		if ab < 0 || ab > 1 || ab != Distance(b, a) || (ab == 0) != (*a == *b) || ab > Distance(a, c)+Distance(c, b)+1e-12 {
			t.Fatalf("ab %v, ba %v, ac %v, cb %v", ab, Distance(b, a), Distance(a, c), Distance(c, b))
		}
	})
	black, white := Signature{}, Signature(bytes.Repeat([]byte{255}, Size))
	if d := Distance(&black, &white); d != 1 {
		t.Errorf("opposites are %v apart", d)
	}
}

func BenchmarkOf(b *testing.B) {
	for name, file := range map[string][]byte{
		"1KB":        specimen.Sized(specimen.Benign, 1, 1000),
		"200KB":      specimen.Sized(specimen.Benign, 1, 200_000),
		"200KB-flat": bytes.Repeat([]byte("wallpaper "), 20_000), // repeats keep the floor at 0
		"20MB":       noise(1, 20_000_000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			b.ReportAllocs()
			for b.Loop() {
				sign(nataraj.Inert(), file)
			}
		})
	}
}
