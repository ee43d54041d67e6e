package report

import (
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/result"
)

const (
	driftGuide = "The model is fitted once, to the older samples, and each later period that has samples is scored in turn. " +
		"The area under time (AUT) is the mean height of a curve. A period with few samples moves in large steps."
	areaLabel = "area under time"
)

// addDrift compares the recipes, period by period.
func (w *writeUp) addDrift() {
	if w.Results[0].Drift == nil || len(w.Results) < 2 {
		return
	}
	t := byRecipe(w.Results, "period")
	for n, period := range w.Results[0].Drift.Periods {
		t.add(period.Name, slice.Map(w.Results, func(r result.RecipeResult) Cell { return rateCell(r.Drift.Periods[n].Top1) })...)
	}
	const title = "Top-1 in each later period"
	figure := w.figure("drift", title, overTime(t, "Top-1"))
	if w.Results[0].Drift.Top1Area.IsKnown() {
		t.addFooter(areaLabel, slice.Map(w.Results, func(r result.RecipeResult) Cell { return rateCell(r.Drift.Top1Area) })...)
	}
	w.add(Section{Title: title, Guide: driftGuide, Table: t, Figures: []chart.Figure{figure}})
}

func (w *writeUp) addPeriods(r result.RecipeResult) {
	if r.Drift == nil {
		return
	}
	t := newTable("period", "malware", "benign", "top-1", "TPR", "FPR", "F1")
	for _, p := range r.Drift.Periods {
		t.add(p.Name, countCell(p.Malware), countCell(p.Benign), rateCell(p.Top1), rateCell(p.TPR), rateCell(p.FPR), rateCell(p.F1))
	}
	title := r.Recipe + ": each later period"
	curves := overTime(t.only("top-1", "TPR", "FPR", "F1").withoutBlankColumns(), "Rate")
	var notes []string
	if r.Drift.Top1Area.IsKnown() {
		blank := textCell("")
		t.addFooter(areaLabel, blank, blank, rateCell(r.Drift.Top1Area), blank, blank, rateCell(r.Drift.F1Area))
	} else {
		notes = []string{"There is no area under time, which takes two periods or more, each of ten samples."}
	}
	w.add(Section{
		From:    w.detailsFrom(),
		Title:   title,
		Guide:   driftGuide + " F1 is that of detecting malware, in a period that has both kinds of file.",
		Table:   t.withoutBlankColumns(),
		Figures: []chart.Figure{w.figure("drift-"+r.Recipe, title, curves)},
		Notes:   notes,
	})
}

// overTime draws a line for each column of a table whose rows are periods.
func overTime(t *Table, axis string) chart.Lines {
	const dotRadius = 3
	lines := chart.Lines{XAxis: "Periods that have test samples", YAxis: axis}
	for n, row := range t.Rows {
		lines.XTicks = append(lines.XTicks, chart.Tick{Label: row.Label, At: (float64(n) + 0.5) / float64(len(t.Rows))})
	}
	for column, name := range t.Head[1:] {
		line := chart.Line{Name: Safe(name)}
		for n, row := range t.Rows {
			line.Points = append(line.Points, chart.Point{X: lines.XTicks[n].At, Y: row.Cells[column].bar.Value, Radius: dotRadius})
		}
		lines.Lines = append(lines.Lines, line)
	}
	return lines
}
