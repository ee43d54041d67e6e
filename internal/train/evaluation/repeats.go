package evaluation

import (
	"slices"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/result"
)

func (c study) scoreFolds(folds []fold, predictions []result.Prediction) []result.FoldScore {
	byFold := map[int][]result.Prediction{}
	for _, p := range predictions {
		byFold[p.Fold] = append(byFold[p.Fold], p)
	}
	return slice.Map(folds, func(f fold) result.FoldScore {
		r := c.scoreGuesses(byFold[f.number])
		s := result.FoldScore{Repeat: f.repeat, Fold: f.number, Trained: len(f.train), Tested: len(f.test), Top1: r.Top1, MacroF1: r.MacroF1}
		if detection := c.scoreDetection(byFold[f.number]); detection != nil {
			s.Rates = &detection.Rates
		}
		return s
	})
}

func testRatio(folds []result.FoldScore) float64 {
	var trained, tested int
	for _, f := range folds {
		trained += f.Trained
		tested += f.Tested
	}
	return eval.Share(tested, trained)
}

func intervalsOf(folds []result.FoldScore) *result.Intervals {
	intervalOf := func(score func(result.FoldScore) float64) eval.Interval {
		interval, _ := eval.CorrectedT(slice.Map(folds, score), testRatio(folds))
		interval.Low = max(interval.Low, 0)
		interval.High = min(interval.High, 1)
		return interval
	}
	ifAlwaysKnown := func(rate func(result.FoldScore) result.Rate) *eval.Interval {
		if slices.ContainsFunc(folds, func(f result.FoldScore) bool { return f.Rates == nil || !rate(f).IsKnown() }) {
			return nil
		}
		return new(intervalOf(func(f result.FoldScore) float64 { return float64(rate(f)) }))
	}
	return &result.Intervals{
		Top1:    intervalOf(func(f result.FoldScore) float64 { return f.Top1 }),
		MacroF1: intervalOf(func(f result.FoldScore) float64 { return f.MacroF1 }),
		TPR:     ifAlwaysKnown(func(f result.FoldScore) result.Rate { return f.TPR }),
		FPR:     ifAlwaysKnown(func(f result.FoldScore) result.Rate { return f.FPR }),
		AUC:     ifAlwaysKnown(func(f result.FoldScore) result.Rate { return f.AUC }),
	}
}

func pairedTests(results []result.RecipeResult) []result.PairedTest {
	var tests []result.PairedTest
	for i := range results {
		for j := i + 1; j < len(results); j++ {
			test := pairedTest(&results[i], &results[j])
			if test.Difference.Mean < 0 {
				test = pairedTest(&results[j], &results[i])
			}
			tests = append(tests, test)
		}
	}
	adjusted := eval.Holm(slice.Map(tests, func(t result.PairedTest) float64 { return t.P }))
	for i := range tests {
		tests[i].AdjustedP = adjusted[i]
	}
	return tests
}

func pairedTest(a, b *result.RecipeResult) result.PairedTest {
	test := result.PairedTest{Better: a.Recipe, Worse: b.Recipe}
	if len(a.Folds) == 1 {
		test.Difference, test.P = eval.McNemar(slice.Map(a.Predictions, result.Prediction.Right), slice.Map(b.Predictions, result.Prediction.Right))
		return test
	}
	gains := make([]float64, len(a.Folds))
	for n := range gains {
		gains[n] = a.Folds[n].Top1 - b.Folds[n].Top1
	}
	test.Difference, test.P = eval.CorrectedT(gains, testRatio(a.Folds))
	return test
}
