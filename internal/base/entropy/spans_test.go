package entropy

import (
	"context"
	"math"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

func TestOfSpansAgreesWithOf(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOf(rapid.Byte()).Draw(t, "data")
		spans := rapid.SliceOf(rapid.Custom(func(t *rapid.T) Span {
			start := rapid.Int64Range(0, int64(len(data))).Draw(t, "start")
			return Span{start, rapid.Int64Range(start, int64(len(data))).Draw(t, "end")}
		})).Draw(t, "spans")
		got, whole := OfSpans(context.Background(), data, spans)
		got = append(got, whole.Entropy())
		for i, s := range append(spans, Span{0, int64(len(data))}) {
			if want := Of(data[s.Start:s.End]); math.Abs(got[i]-want) > 1e-9 {
				t.Fatalf("%v has %v bits, want %v", s, got[i], want)
			}
		}
	})
}
