package report

import (
	"fmt"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/present/chart"
)

func (w *writeUp) addIntervals() {
	if w.Results[0].Intervals == nil {
		return
	}
	t := newTable("recipe", "top-1", "macro-F1", "TPR", "FPR", "AUC")
	for _, r := range w.Results {
		means := r.Intervals
		t.add(r.Recipe, intervalCell(&means.Top1), intervalCell(&means.MacroF1), intervalCell(means.TPR), intervalCell(means.FPR), areaIntervalCell(means.AUC))
	}
	t = t.withoutBlankColumns()
	title := fmt.Sprintf("Mean of the %d folds, with a 95%% confidence interval that allows for their overlap", len(w.Results[0].Folds))
	bars := t.only("top-1", "macro-F1").bars("Mean of the folds, with its 95% confidence interval")
	w.add(Section{Title: title, Table: t, Figures: []chart.Figure{w.figure("intervals", title, bars)}})
}

func areaIntervalCell(i *eval.Interval) Cell {
	if i == nil {
		return textCell(noFigure)
	}
	return textCell(fmt.Sprintf("%.3f (%.3f to %.3f)", i.Mean, i.Low, i.High))
}

// addPairedTests shows the best recipe against each other one, and every test of imported predictions.
func (w *writeUp) addPairedTests() {
	if len(w.PairedTests) == 0 {
		return
	}
	isBeaten := map[string]bool{}
	for _, test := range w.PairedTests {
		isBeaten[test.Worse] = true
	}
	isImported := map[string]bool{}
	for _, r := range w.Results {
		isImported[r.Recipe] = r.Imported
	}
	t := newTable("recipe", "against", "points ahead", "p", "adjusted p")
	for _, test := range w.PairedTests {
		isOfInterest := !isBeaten[test.Better] || isImported[test.Better] || isImported[test.Worse]
		if !isOfInterest {
			continue
		}
		d := test.Difference
		lead := fmt.Sprintf("%.1f (%.1f to %.1f)", 100*d.Mean, 100*d.Low, 100*d.High)
		t.add(test.Better, textCell(test.Worse), textCell(lead), pValueCell(test.P), pValueCell(test.AdjustedP))
	}
	method := "corrected t-tests over the folds"
	if w.Folds == 1 {
		method = "McNemar's, on the one test set"
	}
	w.add(Section{
		Title: "Paired tests of top-1: " + method,
		Table: t,
		Notes: []string{fmt.Sprintf("A lead whose adjusted p is over 0.05 may be luck. It allows for the %s that --json lists.", Count(len(w.PairedTests), "pair"))},
	})
}

func pValueCell(p float64) Cell {
	if p < 0.001 {
		return textCell("< 0.001")
	}
	return textCell(fmt.Sprintf("%.3f", p))
}
