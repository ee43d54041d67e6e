package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/result"
)

// How many classes a table lists, and how many a grid has along each side.
const maxTableClasses, maxGridClasses = 100, 40

func testedClasses(r result.RecipeResult) []int {
	var classes []int
	for class, score := range r.PerClass {
		if score.Samples > 0 {
			classes = append(classes, class)
		}
	}
	return classes
}

// shownClasses returns the tested classes in order or, of too many, those that the recipes got wrong most often.
func shownClasses(most int, results ...result.RecipeResult) (classes []int, notes []string) {
	classes = testedClasses(results[0])
	if len(classes) <= most {
		return classes, nil
	}
	wrong := map[int]int{}
	for _, r := range results {
		for _, class := range classes {
			wrong[class] += r.PerClass[class].Samples - r.Confusion[class][class]
		}
	}
	note := fmt.Sprintf("Of %d classes, these are the %d with the most wrong guesses; --json has them all.", len(classes), most)
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(wrong[b], wrong[a]) })
	classes = classes[:most]
	slices.Sort(classes)
	return classes, []string{note}
}

// largestClasses returns the classes that have samples or, of too many, the largest.
func largestClasses(all []result.Class) (classes []result.Class, notes []string) {
	classes = slice.Filter(all, func(c result.Class) bool { return c.Samples > 0 })
	if len(classes) <= maxTableClasses {
		return classes, nil
	}
	note := fmt.Sprintf("Of %d classes, these are the %d largest; --json has them all.", len(classes), maxTableClasses)
	slices.SortStableFunc(classes, func(a, b result.Class) int { return cmp.Compare(b.Samples, a.Samples) })
	return classes[:maxTableClasses], []string{note}
}

func (w *writeUp) addRecalls() {
	if len(w.Results) < 2 {
		return
	}
	const title = "Recall of each class, by recipe"
	classes, notes := shownClasses(maxGridClasses, w.Results...)
	t := byRecipe(w.Results, "class")
	for _, class := range classes {
		cells := slice.Map(w.Results, func(r result.RecipeResult) Cell { return rateCell(r.PerClass[class].Recall) })
		t.add(w.Results[0].PerClass[class].Label, cells...)
	}
	m := chart.HeatMap{RowAxis: "Class", ColumnAxis: "Recall of", Columns: slice.Map(t.Head[1:], Safe)}
	for _, row := range t.Rows {
		m.Rows = append(m.Rows, Safe(row.Label))
		m.Cells = append(m.Cells, slice.Map(row.Cells, func(c Cell) chart.Heat {
			return chart.Heat{Text: c.Text, Share: c.bar.Value, Colour: chart.Blue}
		}))
	}
	w.add(Section{
		From: Print, Title: title, Guide: "A class with few samples moves in large steps.",
		Table: t, Figures: []chart.Figure{w.figure("recall", title, m)}, ReplaceTable: true, Notes: notes,
	})
}

func (w *writeUp) addClasses(r result.RecipeResult) {
	classes, notes := shownClasses(maxTableClasses, r)
	if len(classes) == 0 {
		return
	}
	t := newTable("class", "samples", "precision", "recall")
	for _, class := range classes {
		score := r.PerClass[class]
		precision := textCell(noFigure)
		if r.Confusion.Guessed(class) > 0 {
			precision = rateCell(score.Precision)
		}
		t.add(score.Label, countCell(score.Samples), precision, rateCell(score.Recall))
	}
	w.add(Section{
		From:  w.detailsFrom(),
		Title: r.Recipe + ": each class",
		Guide: "Precision is the share of the guesses of a class that were right. Recall is the share of its samples that were guessed right.",
		Table: t,
		Notes: notes,
	})
}

// confusionOf has a row for each of classes. Its columns are those classes and, as room allows, the others that they were taken for.
func confusionOf(r result.RecipeResult, classes []int) chart.HeatMap {
	columns := slices.Clone(classes)
	for guess := range r.PerClass {
		isTakenFor := slices.ContainsFunc(classes, func(truth int) bool { return r.Confusion[truth][guess] > 0 })
		if isTakenFor && len(columns) < maxGridClasses && !slices.Contains(columns, guess) {
			columns = append(columns, guess)
		}
	}
	labelOf := func(class int) string { return Safe(r.PerClass[class].Label) }
	m := chart.HeatMap{RowAxis: "True", ColumnAxis: "Guessed", Rows: slice.Map(classes, labelOf), Columns: slice.Map(columns, labelOf)}
	isCut := false
	for _, truth := range classes {
		samples := r.PerClass[truth].Samples
		rest := samples
		var row []chart.Heat
		for _, guess := range columns {
			row = append(row, confusionHeat(r.Confusion[truth][guess], samples, guess == truth))
			rest -= r.Confusion[truth][guess]
		}
		if rest > 0 {
			row = append(row, confusionHeat(rest, samples, false))
			isCut = true
		}
		m.Cells = append(m.Cells, row)
	}
	if isCut {
		m.Columns = append(m.Columns, "(any other)")
	}
	return m
}

func confusionHeat(count, of int, isRight bool) chart.Heat {
	if count == 0 {
		return chart.Heat{}
	}
	heat := chart.Heat{Text: strconv.Itoa(count), Share: eval.Share(count, of), Colour: chart.Vermilion}
	if isRight {
		heat.Colour = chart.Blue
	}
	return heat
}

func (w *writeUp) addConfusion(r result.RecipeResult) {
	classes, notes := shownClasses(maxGridClasses, r)
	if len(classes) == 0 {
		return
	}
	m := confusionOf(r, classes)
	// Numbers keep the table narrow. A column that has no row needs its name.
	t := newTable("true class")
	for column, label := range m.Columns {
		if column < len(m.Rows) {
			label = "#" + strconv.Itoa(column+1)
		}
		t.Head = append(t.Head, label)
	}
	for row, label := range m.Rows {
		cells := slice.Map(m.Cells[row], func(h chart.Heat) Cell { return textCell(cmp.Or(h.Text, ".")) })
		t.add(t.Head[1+row]+" "+label, cells...)
	}
	title := r.Recipe + ": how each class was guessed"
	w.add(Section{
		From: w.detailsFrom(), Title: title, Guide: "Each row counts the guesses for one class's samples. Everything off the diagonal is a mistake.",
		Table: t, Figures: []chart.Figure{w.figure("confusion-"+r.Recipe, title, m)}, ReplaceTable: true, Notes: notes,
	})
}
