package kernel

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func TestLogRowEqualsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := GridRow(rapid.SliceOfN(rapid.Float64Range(0, 255), GridSide, GridSide).Draw(t, "row"))
		want := got
		LogRow(&got)
		logRowGo(&want)
		if !floats.EqualFunc(got[:], want[:], func(a, b float64) bool { return math.Abs(a-b) <= 1e-15*b }) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestGradientsEqualTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		across, down := GridRow(drawEighths[float64](t, GridSide)), GridRow(drawEighths[float64](t, GridSide))
		var lengths [2]GridRow
		var bins [2][GridSide]int64
		Gradients(&lengths[0], &bins[0], &across, &down)
		gradientsGo(&lengths[1], &bins[1], &across, &down, &binCotangents)
		if lengths[0] != lengths[1] || bins[0] != bins[1] {
			t.Fatalf("got %v in %v, want %v in %v", lengths[0], bins[0], lengths[1], bins[1])
		}
	})
}

func TestGradientBinOfEveryDegree(t *testing.T) {
	var lengths, across, down GridRow
	var bins [GridSide]int64
	for degrees := 0.5; degrees < 360; degrees++ {
		down[0], across[0] = math.Sincos(degrees * math.Pi / 180)
		Gradients(&lengths, &bins, &across, &down)
		if want := int64(degrees/20) % GradientBins; bins[0] != want {
			t.Errorf("%v degrees is in bin %d, want %d", degrees, bins[0], want)
		}
	}
}
