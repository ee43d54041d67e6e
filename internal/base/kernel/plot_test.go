package kernel

import (
	"bytes"
	"hash/adler32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// drawSamples returns n bytes with no spare capacity, from a range that may be narrow enough for ties.
func drawSamples(t *rapid.T, n int) []byte {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	spread := rapid.SampledFrom([]int{256, 4, 1}).Draw(t, "spread")
	samples := make([]byte, n)
	for i := range samples {
		samples[i] = 255 - byte(r.IntN(spread))
	}
	return samples
}

func TestPixelKernelsEqualTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 300).Draw(t, "n")
		for _, c := range []struct {
			name         string
			kernel, twin func(dst, src []byte)
			sourceLen    int
		}{
			{"KeepUpperNibbles", KeepUpperNibbles, keepUpperNibblesGo, n},
			{"UnpackNibbles", UnpackNibbles, unpackNibblesGo, (n + 1) / 2},
			{"RGBToGrey", RGBToGrey, rgbToGreyGo, 3 * n},
		} {
			src, got, want := drawSamples(t, c.sourceLen), make([]byte, n+32), make([]byte, n+32)
			c.kernel(got[:n], src)
			c.twin(want[:n], src)
			if !bytes.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", c.name, got, want)
			}
		}
	})
}

func TestNibbleKernelsFollowTheirDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		src := drawSamples(t, rapid.IntRange(0, 100).Draw(t, "n"))
		kept, unpacked := bytes.Clone(src), make([]byte, 2*len(src))
		keepUpperNibblesGo(kept, kept)
		unpackNibblesGo(unpacked, src)
		for i, b := range src {
			if kept[i] != b>>4*17 || unpacked[2*i] != kept[i] || unpacked[2*i+1] != b&15*17 {
				t.Fatalf("%v gave %v and %v", src, kept, unpacked)
			}
		}
	})
}

func TestRGBToGreyInPlaceOnEveryColour(t *testing.T) {
	pixels := make([]byte, 3<<16)
	for red := range 256 {
		for i := range 1 << 16 {
			pixels[3*i], pixels[3*i+1], pixels[3*i+2] = byte(red), byte(i>>8), byte(i)
		}
		RGBToGrey(pixels, pixels)
		for i, got := range pixels[:1<<16] {
			want := math.Round(0.298936021293775*float64(red) + 0.587043074451121*float64(i>>8) + 0.114020904255103*float64(i&255))
			if float64(got) != want {
				t.Fatalf("(%d, %d, %d) gives %d, want %v", red, i>>8, i&255, got, want)
			}
		}
	}
}

func TestResampleKernelsEqualTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.IntRange(1, 200).Draw(t, "columns")
		weights := rapid.SliceOfN(rapid.Int32Range(-1<<WeightBits, 1<<WeightBits), 1, 40).Draw(t, "weights")
		rows := drawSamples(t, columns*len(weights))

		sums, wantSums := make([]int32, columns), make([]int32, columns)
		for range 2 {
			AddWeightedRows(sums, rows, weights)
			addWeightedRowsGo(wantSums, rows, columns, weights)
		}
		if !slices.Equal(sums, wantSums) {
			t.Fatalf("AddWeightedRows: got %v, want %v", sums, wantSums)
		}
		got, want := make([]byte, len(rows)), make([]byte, len(rows))
		DrainSums(got, sums)
		drainSumsGo(want, wantSums)
		if !bytes.Equal(got, want) || !slices.Equal(sums, wantSums) {
			t.Fatalf("DrainSums: got %v, want %v; left %v", got, want, sums)
		}
		TransposeBytes(got, rows, len(weights), columns)
		transposeBytesGo(want, rows, len(weights), columns)
		if !bytes.Equal(got, want) {
			t.Fatalf("TransposeBytes: got %v, want %v", got, want)
		}
	})
}

func TestUnfilterEqualsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step := rapid.SampledFrom([]int{1, 3}).Draw(t, "step")
		n := step * rapid.IntRange(1, 100).Draw(t, "pixels")
		stored, above := drawSamples(t, n+UnfilterSlack)[:n], drawSamples(t, n+UnfilterSlack)[:n]
		for filter := range byte(filterPaeth + 1) {
			got, want := make([]byte, n+2*UnfilterSlack), make([]byte, n)
			known := Unfilter(filter, got[:n], stored, above, step)
			unfilterGo(filter, want, stored, above, step)
			if !known || !bytes.Equal(got[:n], want) || slices.Max(got[n+UnfilterSlack:]) != 0 {
				t.Fatalf("filter %d: got %v, want %v", filter, got, want)
			}
		}
	})
}

// TestPaethOnEveryNeighbourhood holds the kernel to the PNG specification's own wording of the predictor.
func TestPaethOnEveryNeighbourhood(t *testing.T) {
	distance := func(a, b int) int { return max(a-b, b-a) }
	predict := func(left, up, corner int) int {
		estimate := left + up - corner
		switch toLeft, toUp, toCorner := distance(estimate, left), distance(estimate, up), distance(estimate, corner); {
		case toLeft <= toUp && toLeft <= toCorner:
			return left
		case toUp <= toCorner:
			return up
		}
		return corner
	}
	const n = 2 * 256
	var want, stored, above, got [n + UnfilterSlack]byte
	for pair := range 1 << 16 {
		left, corner := 0, 0
		for i := range n { // every odd pixel has a different left, under the pair's corner and up
			up := pair >> (i % 2 * 8) & 255
			want[i], above[i] = byte(i/2), byte(up)
			stored[i] = want[i] - byte(predict(left, up, corner))
			left, corner = i/2, up
		}
		Unfilter(filterPaeth, got[:n], stored[:n], above[:n], 1)
		if !bytes.Equal(got[:n], want[:n]) {
			t.Fatalf("corner %d, up %d: got %v", pair&255, pair>>8, got[:n])
		}
	}
}

func TestUpdateAdler32(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := drawSamples(t, rapid.IntRange(0, 100_000).Draw(t, "n"))
		cut := rapid.IntRange(0, len(data)).Draw(t, "cut")
		if got, want := UpdateAdler32(UpdateAdler32(1, data[:cut]), data[cut:]), adler32.Checksum(data); got != want {
			t.Fatalf("got %#x, want %#x", got, want)
		}
	})
}
