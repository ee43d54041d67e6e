package evaluation

import (
	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
)

// A FoldScore scores the best guesses on one test set.
type FoldScore struct {
	// Repeat and Fold count from 1. The folds' numbers run on from one repeat to the next.
	Repeat  int     `json:"repeat"`
	Fold    int     `json:"fold"`
	Trained int     `json:"trained"`
	Tested  int     `json:"tested"`
	Top1    float64 `json:"top1"`
	MacroF1 float64 `json:"macro_f1"`
	// Rates is nil unless the fold tested both benign files and malware.
	*Rates
}

// Intervals holds the means of the folds' scores.
type Intervals struct {
	Top1    eval.Interval `json:"top1"`
	MacroF1 eval.Interval `json:"macro_f1"`
	// TPR, FPR and AUC are nil unless every fold tested both benign files and malware.
	TPR *eval.Interval `json:"tpr,omitempty"`
	FPR *eval.Interval `json:"fpr,omitempty"`
	AUC *eval.Interval `json:"auc,omitempty"`
}

// A PairedTest asks whether two recipes differ in top-1 by more than the luck of the folds.
type PairedTest struct {
	// Better has the higher mean, or of equals came first.
	Better     string        `json:"better"`
	Worse      string        `json:"worse"`
	Difference eval.Interval `json:"difference"`
	P          float64       `json:"p"`
	// AdjustedP allows for there being a test of every pair, by Holm's method.
	AdjustedP float64 `json:"adjusted_p"`
}

func (c study) scoreFolds(folds []fold, predictions []Prediction) []FoldScore {
	byFold := map[int][]Prediction{}
	for _, p := range predictions {
		byFold[p.Fold] = append(byFold[p.Fold], p)
	}
	return slice.Map(folds, func(f fold) FoldScore {
		r := c.score(byFold[f.number], false)
		s := FoldScore{Repeat: f.repeat + 1, Fold: f.number, Trained: len(f.train), Tested: len(f.test), Top1: r.Top1, MacroF1: r.MacroF1}
		if r.Detection != nil {
			s.Rates = &r.Detection.Rates
		}
		return s
	})
}

func testRatio(folds []FoldScore) float64 {
	trained, tested := 0, 0
	for _, f := range folds {
		trained, tested = trained+f.Trained, tested+f.Tested
	}
	return eval.Share(tested, trained)
}

func intervalsOf(folds []FoldScore) *Intervals {
	of := func(rate func(FoldScore) float64) eval.Interval {
		interval, _ := eval.CorrectedT(slice.Map(folds, rate), testRatio(folds))
		interval.Low, interval.High = max(interval.Low, 0), min(interval.High, 1)
		return interval
	}
	means := &Intervals{Top1: of(func(f FoldScore) float64 { return f.Top1 }), MacroF1: of(func(f FoldScore) float64 { return f.MacroF1 })}
	for _, f := range folds {
		if f.Rates == nil {
			return means
		}
	}
	means.TPR = new(of(func(f FoldScore) float64 { return f.TPR }))
	means.FPR = new(of(func(f FoldScore) float64 { return f.FPR }))
	means.AUC = new(of(func(f FoldScore) float64 { return f.AUC }))
	return means
}

func pairedTests(results []RecipeResult) (tests []PairedTest) {
	for i := range results {
		for j := i + 1; j < len(results); j++ {
			better, worse := &results[i], &results[j]
			if worse.Intervals.Top1.Mean > better.Intervals.Top1.Mean {
				better, worse = worse, better
			}
			gains := make([]float64, len(better.Folds))
			for n := range gains {
				gains[n] = better.Folds[n].Top1 - worse.Folds[n].Top1
			}
			difference, p := eval.CorrectedT(gains, testRatio(better.Folds))
			tests = append(tests, PairedTest{Better: better.Recipe, Worse: worse.Recipe, Difference: difference, P: p})
		}
	}
	for i, p := range eval.Holm(slice.Map(tests, func(t PairedTest) float64 { return t.P })) {
		tests[i].AdjustedP = p
	}
	return tests
}
