package eval_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/eval"
	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

func TestFoldsSpreadEachClassEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		k := rapid.IntRange(2, 10).Draw(t, "k")
		classes := rapid.SliceOfN(rapid.IntRange(0, 4), k, 200).Draw(t, "classes")
		counts := make([][]int, 5)
		for class := range counts {
			counts[class] = make([]int, k)
		}
		folds := eval.Folds(classes, nil, k, rapid.Uint64().Draw(t, "seed"))
		for i, fold := range folds {
			counts[classes[i]][fold]++
		}
		for class, perFold := range counts {
			if slices.Max(perFold)-slices.Min(perFold) > 1 {
				t.Fatalf("class %d is spread %v", class, perFold)
			}
		}
		if _, used := eval.Number(folds); used != k {
			t.Fatalf("%d of %d folds are used", used, k)
		}
	})
}

func TestFoldsKeepMergedGroupsTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := func(most int) *rapid.Generator[[]int] { return rapid.SliceOfN(rapid.IntRange(0, most), 60, 60) }
		a, b := numbers(200).Draw(t, "a"), numbers(200).Draw(t, "b")
		folds := eval.Folds(numbers(3).Draw(t, "classes"), eval.Merge(a, b), 5, 1)
		for i := range folds {
			for j := range i {
				if (a[i] == a[j] || b[i] == b[j]) && folds[i] != folds[j] {
					t.Fatalf("samples %d and %d were parted", i, j)
				}
			}
		}
	})
}

func TestMergeJoinsNoMoreThanItMust(t *testing.T) {
	if got := eval.Merge([]int{7, 7, 8, 9, 5}, []int{1, 2, 2, 3, 4}); !slices.Equal(got, []int{0, 0, 0, 3, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestAUCIsTheChanceOfRankingAPairRightly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.IntRange(0, 9), 1, 30)
		yes, no := scores.Draw(t, "yes"), scores.Draw(t, "no")
		var scored []eval.Scored
		wins := 0.0
		for _, y := range yes {
			scored = append(scored, eval.Scored{Score: float64(y), Yes: true})
			for _, n := range no {
				wins += float64(min(max(y-n, -1), 1)+1) / 2
			}
		}
		for _, n := range no {
			scored = append(scored, eval.Scored{Score: float64(n)})
		}
		if got, want := eval.AUC(eval.ROC(scored)), wins/float64(len(yes)*len(no)); math.Abs(got-want) > 1e-12 {
			t.Fatalf("AUC %v, want %v", got, want)
		}
	})
}

func TestScores(t *testing.T) {
	c := eval.NewConfusion(4, []int{0, 0, 0, 1, 1, 2}, []int{0, 0, 1, 1, 0, 0})
	bins := eval.Reliability([]eval.Scored{{Score: 1, Yes: true}, {Score: 0.8}, {Score: 0.1}}, 2)
	for name, v := range map[string][2]float64{
		"top-1":             {c.Top1(), 0.5},
		"majority":          {c.Majority(), 0.5},
		"precision":         {c.Precision(0), 0.5},
		"recall":            {c.Recall(0), 2.0 / 3},
		"macro-F1":          {c.MacroF1(), (4.0/7 + 0.5 + 0) / 3},
		"Equation 3":        {c.OneVersusRest(2), 5.0 / 6},
		"calibration error": {eval.CalibrationError(bins), (2*0.4 + 0.1) / 3},
	} {
		if math.Abs(v[0]-v[1]) > 1e-12 {
			t.Errorf("%s is %v, want %v", name, v[0], v[1])
		}
	}
}

// The expected values are from scipy.stats.t, with the standard error sqrt((1/n + ratio) * var(ddof=1)).
func TestCorrectedTAgreesWithSciPy(t *testing.T) {
	for _, c := range []struct {
		scores []float64
		ratio  float64
		want   []float64
	}{
		{[]float64{.02, .05, -.01, .03, .04, 0, .06, .02, .01, .03}, 0.25, []float64{0.025, -0.004082384140286718, 0.054082384140286724, 0.08368768651388478}},
		{[]float64{-.3, -.1}, 1, []float64{-0.2, -2.4007792174872704, 2.00077921748727, 0.4543710516570098}},
		{[]float64{0, 0, 0}, 0.5, []float64{0, 0, 0, 1}}, // SciPy has no answer without variance
		{[]float64{1, 1, 1}, 0.5, []float64{1, 1, 1, 0}},
	} {
		i, p := eval.CorrectedT(c.scores, c.ratio)
		if got := []float64{i.Mean, i.Low, i.High, p}; !floats.EqualApprox(got, c.want, 1e-9) {
			t.Errorf("%v: got %v, want %v", c.scores, got, c.want)
		}
	}
}

func TestHolm(t *testing.T) {
	if got, want := eval.Holm([]float64{0.04, 0.01, 0.6, 0.035, 0.7}), []float64{0.14, 0.05, 1, 0.14, 1}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCutoffNeverPartsOneDate(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2020, 1, n, 0, 0, 0, 0, time.UTC) }
	if got, ok := eval.Cutoff([]time.Time{day(3), day(1), day(3), day(2), day(3)}, 0.2); !ok || !got.Equal(day(3)) {
		t.Errorf("got %v, %v", got, ok)
	}
	if _, ok := eval.Cutoff([]time.Time{day(1), day(1)}, 0.2); ok {
		t.Error("one date was split")
	}
}

func TestMcNemar(t *testing.T) {
	first := make([]bool, 100)
	second := make([]bool, 100)
	for i := range 12 {
		first[i] = i < 10
		second[i] = i >= 10
	}
	lead, p := eval.McNemar(first, second)
	// Of the 4096 ways for twelve disagreements to fall, 1 + 12 + 66 are as uneven, to each side.
	if math.Abs(p-2*79.0/4096) > 1e-12 || lead.Mean != 0.08 || math.Abs(lead.High-0.14606) > 1e-4 {
		t.Errorf("%+v, p %v", lead, p)
	}
}
