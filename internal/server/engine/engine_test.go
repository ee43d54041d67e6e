package engine

import (
	"testing"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]Size{"7": 7, "100m": 100 << 20, "2 GiB": 2 << 30, "3KB": 3 << 10, "": 0, "0": 0, "-1": 0, "1.5G": 0, "9999999999G": 0} {
		var got Size
		if err := got.Set(text); got != want || (err == nil) != (want != 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}
