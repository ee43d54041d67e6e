package parallel_test

import (
	"context"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/base/parallel"
	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

func TestOrderedKeepsTheOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inputs := rapid.SliceOfN(rapid.IntRange(0, 5), 0, 600).Draw(t, "inputs")
		dawdle := func(_ context.Context, n int) int {
			for range n {
				runtime.Gosched()
			}
			return n
		}
		got := slices.Collect(parallel.Ordered(t.Context(), rapid.IntRange(1, 4).Draw(t, "threads"), slices.Values(inputs), dawdle))
		if !slices.Equal(got, inputs) {
			t.Fatalf("got %v", got)
		}
	})
}

func TestOrderedStopsOnEndlessInputAndHidesWorkCutShort(t *testing.T) {
	endless := func(yield func(int) bool) {
		for n := 0; yield(n); {
			n++
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for n := range parallel.Ordered(ctx, 3, endless, func(_ context.Context, n int) int {
		if n == 1000 {
			cancel()
		}
		return n
	}) {
		if n >= 1000 {
			t.Fatalf("saw result %d after the context ended", n)
		}
	}
}
