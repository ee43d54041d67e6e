package likeness

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/plot"
)

var outliers = map[string][]byte{
	"one byte":       []byte("M"),
	"zeros":          make([]byte, 50_000),
	"noise":          noise(1, 50_000),
	"text":           bytes.Repeat([]byte("Nothing to see in this letter.\n"), 1500),
	"magic alone":    slices.Concat([]byte("MZ"), make([]byte, 50_000)),
	"magic on noise": slices.Concat(specimen.New(specimen.Benign, 1)[:4], noise(1, 50_000)),
}

// inside returns the share of queries that t contains.
func inside(t NoveltyDetector, queries, training []Signature) float64 {
	count := 0
	for i := range queries {
		if t.IsInlier(&queries[i], training) {
			count++
		}
	}
	return float64(count) / float64(len(queries))
}

func TestKnownRangeHoldsItsKindAlone(t *testing.T) {
	classes := append(specimen.Families(3), specimen.Benign)
	for name, layout := range map[string]plot.Layout{"inert": inert, "resized": resized} {
		clean, _ := specimens(layout, classes, 0, 15)
		heldOut, _ := specimens(layout, classes, 15, 40)
		strays := []Signature{sign(layout, bytes.Repeat([]byte{0xff}, 9000)), sign(layout, bytes.Repeat([]byte{0, 0xff}, 9000))}
		for condition, training := range map[string][]Signature{
			"clean":       clean,
			"with copies": slices.Repeat(clean, 3),
			"with strays": slices.Concat(clean, strays),
		} {
			detector := must(FitNovelty(t.Context(), training, 0))
			if share := inside(detector, heldOut, training); share < 0.95 {
				t.Errorf("%s, %s: %v holds %.2f of its own kind", name, condition, detector, share)
			}
			for kind, file := range outliers {
				if s := sign(layout, file); detector.IsInlier(&s, training) {
					t.Errorf("%s, %s: %v holds %s", name, condition, detector, kind)
				}
			}
		}
	}
}

func TestKnownRangeOfVeryFewSamples(t *testing.T) {
	for n := range 4 {
		training, _ := specimens(inert, []string{"one family"}, 0, n)
		detector := must(FitNovelty(t.Context(), training, 0))
		for kind, file := range outliers {
			if s := sign(inert, file); detector.IsInlier(&s, training) {
				t.Errorf("%v of %d samples holds %s", detector, n, kind)
			}
		}
	}
}

func TestKnownRangeHoldsItsTraining(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		training := drawLineage(rt, 1, 50)
		detector := must(FitNovelty(t.Context(), training, 1))
		if detector != must(FitNovelty(t.Context(), training, 3)) {
			rt.Fatal("the detector depends on the threads")
		}
		if share := inside(detector, training, training); share != 1 {
			rt.Fatalf("%v holds %.2f of its training", detector, share)
		}
	})
}

func BenchmarkSurvey(b *testing.B) {
	training := population(14_000)
	for b.Loop() {
		must(FitNovelty(b.Context(), training, 0))
	}
}
