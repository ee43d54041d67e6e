package report

import (
	"fmt"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/result"
)

func (w *writeUp) addPaperTables() {
	if w.Paper == nil {
		return
	}
	w.add(w.detectionTable(w.Paper.Detection))
	w.add(w.familyTable(w.Paper.Families))
}

// meansOf returns the means of the folds if they have intervals, and otherwise the pooled rates.
func meansOf(r result.RecipeResult) (top1, macroF1, tpr, fpr Cell) {
	if i := r.Intervals; i != nil {
		return intervalCell(&i.Top1), intervalCell(&i.MacroF1), intervalCell(i.TPR), intervalCell(i.FPR)
	}
	rates := ratesOf(r)
	return rateCell(r.Top1), rateCell(r.MacroF1), rateCell(rates.TPR), rateCell(rates.FPR)
}

func intervalNotes(results []result.RecipeResult) []string {
	if results[0].Intervals == nil {
		return nil
	}
	return []string{fmt.Sprintf("A rate with a range is the mean of the %d folds, and its 95%% confidence interval.", len(results[0].Folds))}
}

func majorityCell(r result.RecipeResult) Cell { return rateCell(r.Majority) }

func (w *writeUp) detectionTable(results []result.RecipeResult) Section {
	s := Section{Title: "Table 3. Detection: a two-class model"}
	if len(results) == 0 {
		s.Lines = []string{"It takes test samples of malware and of a benign class, which --benign names."}
		return s
	}
	var accuracy, found, alarms []Cell
	for _, r := range results {
		top1, _, tpr, fpr := meansOf(r)
		accuracy = append(accuracy, top1)
		found = append(found, tpr)
		alarms = append(alarms, fpr)
	}
	s.Table = byRecipe(results, "measure")
	s.Table.add("accuracy (top-1)", accuracy...)
	s.Table.add("true positive rate", found...)
	s.Table.add("false positive rate", alarms...)
	s.Table.addFooter("always the larger class", slice.Map(results, majorityCell)...)
	s.Figures = []chart.Figure{w.figure("detection", "Detection (the paper's Figure 8)", s.Table.bars("Rate, for malware against benign"))}
	s.Notes = intervalNotes(results)
	return s
}

func (w *writeUp) familyTable(results []result.RecipeResult) Section {
	s := Section{Title: "Table 4. Families, without the benign class: Equation 3, (TP + TN) / all, with recall in brackets"}
	if len(results) == 0 {
		s.Lines = []string{"It takes two families or more."}
		return s
	}
	classes, notes := shownClasses(maxTableClasses, results...)
	s.Table = byRecipe(results, "family")
	for _, class := range classes {
		s.Table.add(results[0].PerClass[class].Label, slice.Map(results, func(r result.RecipeResult) Cell {
			score := r.PerClass[class]
			cell := rateCell(score.Recall) // for the chart, as Equation 3 is high for any model
			cell.Text = fmt.Sprintf("%s %8s", Percent(score.Equation3), "("+cell.Text+")")
			return cell
		})...)
	}
	var top1s, macroF1s []Cell
	for _, r := range results {
		top1, macroF1, _, _ := meansOf(r)
		top1s = append(top1s, top1)
		macroF1s = append(macroF1s, macroF1)
	}
	s.Table.addFooter("mean of Equation 3", slice.Map(results, meanEquation3Cell)...)
	s.Table.addFooter("top-1", top1s...)
	s.Table.addFooter("macro-F1", macroF1s...)
	s.Table.addFooter("always the largest family", slice.Map(results, majorityCell)...)

	footers := s.Table.rowsWhere(func(r Row) bool { return r.IsFooter })
	s.Figures = []chart.Figure{
		w.figure("families", "Naming families (the paper's Figure 9)", footers.bars("Rate, over all families")),
		w.figure("each-family", "Each family (the paper's Figure 10)", s.Table.withoutFooters().bars("Recall")),
	}
	namingNone := 1 - 1/float64(len(testedClasses(results[0])))
	s.Notes = append(s.Notes, fmt.Sprintf("A model that names no family at all scores %s by Equation 3. Judge by top-1.", Percent(namingNone)))
	s.Notes = append(s.Notes, intervalNotes(results)...)
	s.Notes = append(s.Notes, notes...)
	return s
}

// meanEquation3Cell gives the paper's "average accuracy": the mean of Equation 3 over the families tested.
func meanEquation3Cell(r result.RecipeResult) Cell {
	classes := testedClasses(r)
	if r.Intervals != nil && len(classes) == len(r.PerClass) {
		// Each wrong guess costs two families one count each, so the mean follows from top-1.
		of := func(top1 float64) float64 { return 1 - 2*(1-top1)/float64(len(classes)) }
		top1 := r.Intervals.Top1
		return intervalCell(&eval.Interval{Mean: of(top1.Mean), Low: of(top1.Low), High: of(top1.High)})
	}
	sum := 0.0
	for _, class := range classes {
		sum += r.PerClass[class].Equation3
	}
	return rateCell(sum / float64(len(classes)))
}

func (w *writeUp) addPublished() {
	if w.Published == nil {
		return
	}
	t := newTable("by", "on", "accuracy", "nearest recipe")
	for _, p := range w.Published {
		t.add(p.Source, textCell(p.Dataset), textCell(fmt.Sprintf("%.0f%%", 100*p.Accuracy)), textCell(p.Recipe))
	}
	w.add(Section{
		Title: "Published by others, on other data (the paper's Table 5)",
		Table: t,
		Notes: []string{"These cannot be compared with the figures above: the data and splits differ, and the paper's own is Equation 3, which is far higher than top-1."},
	})
}
