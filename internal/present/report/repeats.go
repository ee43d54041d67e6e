package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/eval"
)

func (s *sheet) intervals(e *malgrain.Evaluation) {
	s.heading("Mean of the %d folds, with a 95%% confidence interval that allows for their overlap", len(e.Results[0].Folds))
	s.table(Intervals(e))
	if rows := PairedTests(e); rows != nil {
		s.heading("Paired tests of top-1; the adjusted p allows for the %s that --json lists", Count(len(e.PairedTests), "pair"))
		s.table(rows)
	}
}

// Intervals returns a table, headings first, of each recipe's means over the folds.
func Intervals(e *malgrain.Evaluation) [][]string {
	rows := [][]string{{"recipe", "top-1", "macro-F1"}}
	if e.Results[0].Intervals.AUC != nil {
		rows[0] = append(rows[0], "TPR", "FPR", "AUC")
	}
	for _, r := range e.Results {
		means := r.Intervals
		row := []string{r.Recipe, hundredths(means.Top1, "%"), hundredths(means.MacroF1, "%")}
		if auc := means.AUC; auc != nil {
			row = append(row, hundredths(*means.TPR, "%"), hundredths(*means.FPR, "%"), fmt.Sprintf("%.3f (%.3f to %.3f)", auc.Mean, auc.Low, auc.High))
		}
		rows = append(rows, row)
	}
	return rows
}

// PairedTests returns a table, headings first, of the best recipe against each other one, or nil if there is none.
func PairedTests(e *malgrain.Evaluation) [][]string {
	if len(e.PairedTests) == 0 {
		return nil
	}
	best := slices.MaxFunc(e.Results, func(a, b malgrain.RecipeResult) int { return cmp.Compare(a.Intervals.Top1.Mean, b.Intervals.Top1.Mean) })
	rows := [][]string{{best.Recipe + " against", "points ahead", "p", "adjusted p"}}
	for _, test := range e.PairedTests {
		if test.Better == best.Recipe {
			rows = append(rows, []string{test.Worse, hundredths(test.Difference, ""), pValue(test.P), pValue(test.AdjustedP)})
		}
	}
	return rows
}

func hundredths(i eval.Interval, unit string) string {
	return fmt.Sprintf("%.1f%s (%.1f to %.1f)", 100*i.Mean, unit, 100*i.Low, 100*i.High)
}

func pValue(p float64) string {
	if p < 0.001 {
		return "< 0.001"
	}
	return fmt.Sprintf("%.3f", p)
}
