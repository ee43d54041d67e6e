package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

// drawEighths returns numbers whose sums and products are exact, so that the order of adding cannot matter.
func drawEighths[T float32 | float64](t *rapid.T, n int) []T {
	eighth := rapid.Map(rapid.IntRange(-80, 80), func(i int) T { return T(i) / 8 })
	return rapid.SliceOfN(eighth, n, n).Draw(t, "values")
}

func TestRowKernelsEqualTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, count := rapid.IntRange(0, 29).Draw(t, "n"), rapid.IntRange(0, 10).Draw(t, "count")
		x, origin := drawEighths[float32](t, n), drawEighths[float32](t, n)
		a, b, rows := drawEighths[float64](t, n), drawEighths[float64](t, n), drawEighths[float64](t, count*(n+1))
		got := drawEighths[float64](t, 80) // longer than any result, to catch stray writes
		want := slices.Clone(got)
		compare := func(name string) {
			if !slices.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", name, got, want)
			}
		}
		Dots(got[:count], a, rows, n+1)
		dotsGo(want[:count], a, rows, n+1)
		compare("Dots")
		Standardise(got, x, a, b)
		standardiseGo(want, x, a, b)
		compare("Standardise")
		AddDeviations(got, got[40:], x, origin)
		addDeviationsGo(want, want[40:], x, origin)
		compare("AddDeviations")
		got[0], want[0] = WeightedDistance(x, a, b), weightedDistanceGo(x, a, b)
		compare("WeightedDistance")
	})
}

func TestPanelKernelsFollowTheirDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, count := rapid.IntRange(1, 9).Draw(t, "n"), rapid.IntRange(0, 3).Draw(t, "count")
		x, panels := drawEighths[float32](t, n), drawEighths[float32](t, count*n*PanelRows)
		var gotDots, gotDistances, wantDots, wantDistances [4 * PanelRows]float64
		for i, column := range slices.Collect(slices.Chunk(panels, PanelRows)) {
			for lane, v := range column {
				wantDots[i/n*PanelRows+lane] += float64(v * x[i%n])
				wantDistances[i/n*PanelRows+lane] += float64((v - x[i%n]) * (v - x[i%n]))
			}
		}
		PanelDots(gotDots[:], x, panels)
		PanelDistances(gotDistances[:], x, panels)
		if gotDots != wantDots || gotDistances != wantDistances {
			t.Fatalf("got %v and %v, want %v and %v", gotDots, gotDistances, wantDots, wantDistances)
		}
		const stride = 4 * PanelRows
		group := drawEighths[float32](t, n*GroupSize)
		var got, want [GroupSize * stride]float64
		for k := range GroupSize {
			for j := range x {
				x[j] = group[j*GroupSize+k]
			}
			PanelDistances(want[k*stride:], x, panels)
		}
		if GroupDistances(got[:], stride, group, panels); got != want {
			t.Fatalf("a group gave %v, want %v", got, want)
		}
	})
}

func TestBandKernelsEqualTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const stride = BandRows + 1
		upTo := func(most int, name string) int { return rapid.IntRange(0, most).Draw(t, name) }
		xs := Vectors{Values: drawEighths[float64](t, 64), Count: 1 + upTo(9, "count"), Stride: upTo(5, "stride"), Step: upTo(3, "step")}
		start, band := (*[BandRows]float64)(drawEighths[float64](t, BandRows)), drawEighths[float64](t, upTo(6, "columns")*BandRows)
		got := drawEighths[float64](t, 11*stride)
		want := slices.Clone(got)
		BandProducts(got, stride, xs, start, band)
		bandProductsGo(want, stride, xs.Values, xs.Stride, xs.Step, xs.Count, start, band)
		SubtractBandSquares(got[BandRows:], stride, xs, start, band)
		subtractBandSquaresGo(want[BandRows:], stride, xs.Values, xs.Stride, xs.Step, xs.Count, start, band)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestScaledExpEqualsTwin(t *testing.T) {
	value := rapid.OneOf(rapid.Float64Range(-400, 400), rapid.SampledFrom([]float64{0, 354, -354, 1e300, math.Inf(1), math.Inf(-1), math.NaN()}))
	rapid.Check(t, func(t *rapid.T) {
		got := append(rapid.SliceOf(value).Draw(t, "values"), 7)
		want := slices.Clone(got)
		ScaledExp(got[:len(got)-1], -2)
		scaledExpGo(want[:len(want)-1], -2)
		if !floats.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-13*b }) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
