package kernel

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// The taps and pixels are small whole numbers, so that nothing is rounded and the results must be equal.
func TestFilterKernelsEqualTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		same := func(name string, got, want any) {
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %v, want %v", name, got, want)
			}
		}
		const stride, maxRadius = 60, 20
		rows, width := rapid.IntRange(1, 36).Draw(t, "rows"), rapid.IntRange(1, stride).Draw(t, "width")
		grey := drawPlanes(t, (rows+2*maxRadius)*stride)
		for i := range grey {
			grey[i] %= 8
		}
		pixels, wantPixels := make([]float32, len(grey)), make([]float32, len(grey))
		WidenRows(pixels, stride, grey, width, width, rows)
		widenRowsGo(wantPixels, stride, grey, width, width, rows)
		same("widen", pixels, wantPixels)
		WidenRows(pixels, 0, grey, 0, len(grey), 1)

		odd := rapid.Bool().Draw(t, "odd")
		filters := make([]Filter, rapid.IntRange(1, MaxRowFilters).Draw(t, "filters"))
		for i := range filters {
			filters[i] = Filter{rapid.SliceOfN(rapid.SampledFrom([]float32{1, -1, 2, -2}), 2, maxRadius+1).Draw(t, "taps"), odd}
		}
		slices.SortFunc(filters, func(a, b Filter) int { return b.Radius() - a.Radius() })
		bank, longest := NewRowFilters(filters), filters[0]
		got, want := make([]TileRow, MaxRowFilters*rows), make([]TileRow, MaxRowFilters*rows)
		bank.Across(got, rows, pixels, longest.Radius(), stride, rows)
		acrossGo(bank, want, rows, pixels, stride, rows)
		same("across", got, want)

		tile := make([]TileRow, rows+2*longest.Radius())
		for y := range tile {
			tile[y] = TileRow(pixels[y*stride:])
		}
		longest.Down(got[:rows], tile)
		downGo(longest, want[:rows], tile)
		same("down", got, want)

		var gotMoments, wantMoments [2]Moments
		PairMoments(&gotMoments, got[:rows], tile)
		pairMomentsGo(&wantMoments, got[:rows], tile)
		longest.Odd = false
		longest.DownMoments(&gotMoments[0], tile)
		downMomentsGo(longest, &wantMoments[0], tile)
		same("moments", gotMoments, wantMoments)
	})
}

func TestAcrossOctavesEqualsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var filters []Filter
		for i, radius := range []int{17, 9, 5} {
			envelope := rapid.SliceOfN(rapid.Float32Range(0, 0.03), radius+1, radius+1).Draw(t, "envelope")
			wave := make([]float32, len(envelope))
			for k := range wave {
				wave[k] = envelope[k] * float32(math.Cos(2*math.Pi*float64(k<<i)/10))
			}
			filters = append(filters, Filter{Taps: wave}, Filter{Taps: envelope})
		}
		const stride = TileWidth + 2*17
		bank, rows := NewRowFilters(filters), rapid.IntRange(1, 5).Draw(t, "rows")
		pixels := make([]float32, rows*stride)
		WidenRows(pixels, stride, drawPlanes(t, len(pixels)), stride, stride, rows)
		got, want := make([]TileRow, len(filters)*rows), make([]TileRow, len(filters)*rows)
		bank.AcrossOctaves(got, rows, pixels, slices.Clone(pixels), 17, stride, rows)
		acrossGo(bank, want, rows, pixels, stride, rows)
		twin := make([]TileRow, len(want))
		acrossOctavesGo(bank, twin, rows, pixels, nil, stride, rows)
		for y := range want {
			requireNearFloats(t, got[y][:], want[y][:], 2e-4)
			requireNearFloats(t, twin[y][:], want[y][:], 2e-4)
		}
	})
}

func requireNearFloats(t *rapid.T, got, want []float32, tolerance float64) {
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
