package trained

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/pe"
	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

func overlap(a, b pe.Span) int64 { return max(min(a.End, b.End)-max(a.Start, b.Start), 0) }

func TestASearchFindsAnEvenStretchOfEvidence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const length = 24 << 10
		size := rapid.Int64Range(2*length, 4<<20).Draw(t, "size")
		start := rapid.Int64Range(0, size-length).Draw(t, "start")
		block := pe.Span{Start: start, End: start + length}
		s := regionSearch{size: size, grain: regionGrain, trials: maxTrials, weigh: func(span pe.Span) float64 { return float64(overlap(span, block)) }}
		if found := s.run(); len(found) == 0 || overlap(found[0], block) < max(length, found[0].End-found[0].Start)*4/5 {
			t.Fatalf("for %v it found %v", block, found)
		}
	})
}

func TestASearchKeepsItsBoundsWhateverTheWeights(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := regionSearch{size: rapid.Int64Range(1, 1<<26).Draw(t, "size"), grain: rapid.Int64Range(1, 5000).Draw(t, "grain"), trials: rapid.IntRange(minTrials, maxTrials).Draw(t, "trials")}
		calls := 0
		s.weigh = func(span pe.Span) float64 {
			if calls++; calls > s.trials || span.Start < 0 || span.Start >= span.End || span.End > s.size {
				t.Fatalf("call %d weighs %v", calls, span)
			}
			return rapid.Float64Range(-5, 5).Draw(t, "weight")
		}
		found := s.run()
		for i, span := range found {
			for _, earlier := range found[:i] {
				if overlap(span, earlier) > 0 || s.weights[span] > s.weights[earlier] {
					t.Fatalf("%v comes before %v", earlier, span)
				}
			}
		}
	})
}
