package result

import "testing"

func TestAScoreIsNeverRoundedUp(t *testing.T) {
	for score, want := range map[float64]string{0: "0.00", 0.029: "0.02", 0.93: "0.93", 0.9899: "0.98", 0.9968: "0.996", 0.99995: "0.99995", 1: "0.999999"} {
		if got := FormatScore(score); got != want {
			t.Errorf("%v: got %s, want %s", score, got, want)
		}
	}
}
