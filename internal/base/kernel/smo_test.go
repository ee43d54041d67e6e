package kernel

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSMOSearchesEqualTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := SMOLanes * rapid.IntRange(1, 6).Draw(t, "vectors")
		blocked := rapid.SliceOfN(rapid.SampledFrom([]float64{0, math.Inf(1)}), n, n)
		s := SMO{drawEighths[float64](t, n), drawEighths[float64](t, n), blocked.Draw(t, "noRise"), blocked.Draw(t, "noFall")}
		twin := s
		twin.Gradient = slices.Clone(s.Gradient)
		i, rowI, rowJ := rapid.IntRange(0, n-1).Draw(t, "i"), drawEighths[float64](t, n), drawEighths[float64](t, n)
		if got, want := s.Partner(i, rowI), smoPartnerGo(&twin, i, rowI); got != want {
			t.Fatalf("partner %d, want %d", got, want)
		}
		next, highest, lowest := s.Descend(0.5, rowI, rowJ)
		wantNext, wantHighest, wantLowest := smoDescendGo(&twin, 0.5, rowI, rowJ)
		if next != wantNext || highest != wantHighest || lowest != wantLowest || !slices.Equal(s.Gradient, twin.Gradient) {
			t.Fatalf("got %v, want %v", []any{next, highest, lowest, s.Gradient}, []any{wantNext, wantHighest, wantLowest, twin.Gradient})
		}
	})
}
