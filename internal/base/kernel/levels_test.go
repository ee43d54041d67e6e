package kernel

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAddDistancesMatchesTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got, want := make([][Levels]float32, 41), make([][Levels]float32, 41)
		for range 3 {
			levels, weight := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "levels"), rapid.Float32Range(-9, 9).Draw(t, "weight")
			AddDistances(got, levels, weight)
			addDistancesGo(want, levels, weight)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAddStepsMatchesTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, n := rapid.IntRange(1, 27).Draw(t, "width"), rapid.IntRange(0, 4).Draw(t, "values")
		whole := rapid.Map(rapid.IntRange(-9, 9), func(v int) float32 { return float32(v) }) // so that values often equal cuts
		values, cuts := rapid.SliceOfN(whole, n, n).Draw(t, "x"), rapid.SliceOfN(whole, n*(Levels-1), n*(Levels-1)).Draw(t, "cuts")
		for own := range slices.Chunk(cuts, Levels-1) {
			slices.Sort(own)
		}
		scores := make([]float32, n*Levels*width)
		for i := range scores {
			scores[i] = 1 / float32(i+1)
		}
		got, want := slices.Repeat([]float64{0.1}, width), slices.Repeat([]float64{0.1}, width)
		AddSteps(got, values, cuts, scores)
		if addStepsGo(want, values, cuts, scores); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
