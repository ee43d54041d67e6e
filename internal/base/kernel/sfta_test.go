package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// drawPlanes draws n bytes whose bits are mostly clear, even or mostly set.
func drawPlanes(t *rapid.T, n int) []byte {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	bias := rapid.IntRange(-3, 3).Draw(t, "bias")
	planes := make([]byte, n)
	for i := range planes {
		planes[i] = byte(random.Uint32())
		for range bias {
			planes[i] |= byte(random.Uint32())
		}
		for range -bias {
			planes[i] &= byte(random.Uint32())
		}
	}
	return planes
}

func TestGreyHistogram(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		grey := drawPlanes(t, rapid.SampledFrom([]int{0, 1000, 20000}).Draw(t, "size")+rapid.IntRange(0, 300).Draw(t, "more"))
		eightBit, flat := rapid.IntRange(0, len(grey)).Draw(t, "8-bit tail"), rapid.Bool().Draw(t, "flat")
		for i := range len(grey) - eightBit {
			if grey[i] = grey[i] >> 4 * 17; flat {
				grey[i] = grey[0]
			}
		}
		var got, want [256]uint64
		for _, v := range grey {
			want[v]++
		}
		if GreyHistogram(&got, grey); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestPlaneKernelsEqualTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, rows := rapid.IntRange(1, 200).Draw(t, "width"), rapid.IntRange(1, 6).Draw(t, "rows")
		n := width * rows
		planes, grey := drawPlanes(t, 3*n+2+PlaneSlack), drawPlanes(t, n)
		got, want := make([]byte, n+PlaneSlack), make([]byte, n+PlaneSlack)
		same := func(name string, from, to int) {
			if !slices.Equal(got[from:to], want[from:to]) {
				t.Fatalf("%s: got %v, want %v", name, got[from:to], want[from:to])
			}
		}

		var classes Classes
		classes.Set((*[256]byte)(drawPlanes(t, 256)))
		classes.Classify(got, grey)
		classifyGo(want, grey, &classes)
		same("classify", 0, len(got))

		borders(got[:n], planes, width)
		bordersGo(want[:n], planes, width)
		same("borders", 0, len(got))

		HalvePlanes(got, planes, width, rows)
		halveGo(want, planes, width, rows)
		for y := range rows {
			start := y * ((width + 1) / 2)
			same("halve", start, start+width/2)
		}

		var gotTotals, wantTotals [3][8]uint64
		CountPlanes(&gotTotals[0], planes[:n])
		SumPlanes(&gotTotals[1], &gotTotals[2], planes[:n], grey)
		countPlanesGo(&wantTotals[0], planes[:n])
		sumPlanesGo(&wantTotals[1], &wantTotals[2], planes[:n], grey)
		if gotTotals != wantTotals {
			t.Fatalf("totals: got %v, want %v", gotTotals, wantTotals)
		}
	})
}

func TestSumPlanesOfAFullPicture(t *testing.T) {
	const n = 70_001 // past what narrow counters hold
	full := slices.Repeat([]byte{255}, n)
	var counts, sums [8]uint64
	SumPlanes(&counts, &sums, full, full)
	for k := range counts {
		if counts[k] != n || sums[k] != 255*n {
			t.Fatalf("counts %v, sums %v", counts, sums)
		}
	}
}
