package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/train/evaluation"
)

const (
	// maxClasses is how many classes a table or a heat map shows.
	maxClasses = 40
	// maxColumns of figures fit beside their rows' names on a sheet of paper.
	maxColumns = 9
)

// A table has figures in its cells, and a bar for each that is a rate.
type table struct {
	Head []string
	Rows []row
	Note string
	// Words marks a table whose cells are long, and may wrap.
	Words bool
}

type row struct {
	Label   string
	Cells   []cell
	Summary bool
}

type cell struct {
	Text, Aside string
	Bar         bool
	Rate        float64
}

var noFigure = cell{Text: "–"}

func rate(fraction float64) cell {
	return cell{Text: report.Percent(fraction), Bar: true, Rate: fraction}
}

func recall(class evaluation.ClassScore) cell {
	if class.Samples == 0 {
		return noFigure
	}
	return rate(class.Recall)
}

// Parts divides a table that is too wide to print into tables of about equal width, each with the rows' names.
func (t *table) Parts() (parts []*table) {
	columns := len(t.Head) - 1
	count := (columns + maxColumns - 1) / maxColumns
	for n := range count {
		from, to := n*columns/count, (n+1)*columns/count
		part := &table{Head: append([]string{t.Head[0]}, t.Head[1+from:1+to]...), Words: t.Words}
		for _, r := range t.Rows {
			r.Cells = r.Cells[min(from, len(r.Cells)):min(to, len(r.Cells))]
			part.Rows = append(part.Rows, r)
		}
		parts = append(parts, part)
	}
	return parts
}

// Dense reports whether cells lack the room for a bar beside the figure, so that it goes below.
func (t *table) Dense() bool { return len(t.Head) > 6 || t.Rows[0].Cells[0].Aside != "" }

// Plain reports whether a column, counted as in Head, holds figures with no bars.
func (t *table) Plain(column int) bool {
	return column > 0 && !slices.ContainsFunc(t.Rows, func(r row) bool { return column <= len(r.Cells) && r.Cells[column-1].Bar })
}

func (t *table) add(label string, cells ...cell) {
	t.Rows = append(t.Rows, row{Label: label, Cells: cells})
}

// addMeasures adds a row for each, with one rate for each recipe.
func (t *table) addMeasures(results []malgrain.RecipeResult, measures []report.Measure) {
	for _, m := range measures {
		cells := slice.Map(results, func(r malgrain.RecipeResult) cell { return rate(m.Of(r)) })
		t.Rows = append(t.Rows, row{Label: m.Name, Cells: cells, Summary: true})
	}
}

// wordTable takes the rows of a table for a terminal, headings first. It is nil if there are none.
func wordTable(rows [][]string) *table {
	if rows == nil {
		return nil
	}
	t := &table{Head: rows[0], Words: true}
	for _, r := range rows[1:] {
		t.add(r[0], slice.Map(r[1:], func(text string) cell {
			text, aside, _ := strings.Cut(text, " (")
			return cell{Text: text, Aside: strings.TrimSuffix(aside, ")")}
		})...)
	}
	return t
}

func byRecipe(results []malgrain.RecipeResult, head ...string) *table {
	for _, r := range results {
		head = append(head, r.Recipe)
	}
	return &table{Head: head}
}

// shownClasses returns every class in order or, of too many, those that the recipes got wrong most often.
func shownClasses(results ...malgrain.RecipeResult) (classes []int, note string) {
	wrong := make([]int, len(results[0].PerClass))
	for class := range wrong {
		classes = append(classes, class)
		for _, r := range results {
			wrong[class] += r.PerClass[class].Samples - r.Confusion[class][class]
		}
	}
	if len(classes) <= maxClasses {
		return classes, ""
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(wrong[b], wrong[a]) })
	return slices.Sorted(slices.Values(classes[:maxClasses])),
		fmt.Sprintf("Of %d classes, these are the %d with the most wrong guesses; --json has them all.", len(wrong), maxClasses)
}

func comparisonTable(e *malgrain.Evaluation) *table {
	t, first := &table{Head: []string{"Recipe", "Top-1", "Macro-F1"}}, e.Results[0]
	if first.Detection != nil {
		t.Head = append(t.Head, "TPR", "FPR", "AUC")
	}
	if first.Verdicts != nil {
		t.Head = append(t.Head, "Coverage")
	}
	t.Head = append(t.Head, "Features ms", "Train ms", "Predict ms")
	figure := func(value float64) cell { return cell{Text: fmt.Sprintf("%.3f", value)} }
	for _, r := range e.Results {
		cells := []cell{rate(r.Top1), rate(r.MacroF1)}
		if d := r.Detection; d != nil {
			cells = append(cells, rate(d.TPR), rate(d.FPR), figure(d.AUC))
		}
		if r.Verdicts != nil {
			cells = append(cells, rate(r.Verdicts.Coverage))
		}
		for _, ms := range []float64{r.Timing.FeaturesMS, r.Timing.TrainMS, r.Timing.PredictMS} {
			if cells = append(cells, noFigure); ms > 0 { // a table's features, and a saved model, were made earlier
				cells[len(cells)-1] = figure(ms)
			}
		}
		t.add(r.Recipe, cells...)
	}
	t.Rows = append(t.Rows, row{Label: "always the largest class", Cells: []cell{rate(first.Majority)}, Summary: true})
	return t
}

func recallTable(results []malgrain.RecipeResult) *table {
	t := byRecipe(results, "Class", "Tested")
	var classes []int
	classes, t.Note = shownClasses(results...)
	for _, class := range classes {
		cells := []cell{{Text: number(results[0].PerClass[class].Samples)}}
		for _, r := range results {
			cells = append(cells, recall(r.PerClass[class]))
		}
		t.add(results[0].PerClass[class].Label, cells...)
	}
	return t
}

func classTable(r malgrain.RecipeResult) *table {
	classes, note := shownClasses(r)
	t := &table{Head: []string{"Class", "Tested", "Recall", "Precision"}, Note: note}
	for _, class := range classes {
		score, precision := r.PerClass[class], noFigure
		if slices.ContainsFunc(r.Confusion, func(guesses []int) bool { return guesses[class] > 0 }) {
			precision = rate(score.Precision)
		}
		t.add(score.Label, cell{Text: number(score.Samples)}, recall(score), precision)
	}
	return t
}

func leftOutTable(scores *evaluation.LeftOutScores) *table {
	t := &table{Head: []string{"Family left out", "Samples", "Malicious", "Unknown", "Benign", "Wrongly named"}}
	t.addFirst(scores.Families, "most often called benign or named", func(o evaluation.Outcomes) float64 { return o.Benign + o.Named })
	return t
}

func savedTable(scores *evaluation.SavedScores) *table {
	t := &table{Head: []string{"Class", "Samples", "Malicious", "Unknown", "Benign", "Named"}}
	t.addFirst(scores.Classes, "largest", func(o evaluation.Outcomes) float64 { return float64(o.Samples) })
	return t
}

// addFirst adds the classes that rank highest.
func (t *table) addFirst(classes map[string]evaluation.Outcomes, ranking string, rank func(evaluation.Outcomes) float64) {
	labels := slices.SortedFunc(maps.Keys(classes), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(classes[b]), rank(classes[a])), strings.Compare(a, b))
	})
	if len(labels) > maxClasses {
		t.Note = fmt.Sprintf("Of %d classes, these are the %d %s; --json has them all.", len(labels), maxClasses, ranking)
	}
	for _, label := range firstOf(labels, maxClasses) {
		t.addOutcomes(label, classes[label])
	}
}

func editTable(scores *evaluation.EditScores) *table {
	t := &table{Head: []string{"Edit", "Samples", "Malicious", "Unknown", "Benign", "Named"}}
	var tried []evaluation.EditOutcome
	tried, t.Note = report.Edits(scores)
	for _, edit := range tried {
		t.addOutcomes(edit.Edit, edit.Outcomes)
	}
	return t
}

func (t *table) addOutcomes(label string, o evaluation.Outcomes) {
	t.add(label, cell{Text: number(o.Samples)}, rate(o.Malicious), rate(o.Unknown), rate(o.Benign), rate(o.Named))
}

// detectionTable is the paper's Table 3, or nil.
func detectionTable(results []malgrain.RecipeResult) *table {
	if len(results) == 0 {
		return nil
	}
	t := byRecipe(results, "Measure")
	t.addMeasures(results, report.DetectionMeasures)
	return t
}

// familyTable is the paper's Table 4, or nil.
func familyTable(results []malgrain.RecipeResult) *table {
	if len(results) == 0 {
		return nil
	}
	t := byRecipe(results, "Family")
	classes, note := shownClasses(results...)
	t.Note = report.Equation3Caveat(results) + " " + note
	for _, class := range classes {
		var cells []cell
		for _, r := range results {
			c := rate(r.PerClass[class].Equation3)
			c.Aside = recall(r.PerClass[class]).Text
			cells = append(cells, c)
		}
		t.add(results[0].PerClass[class].Label, cells...)
	}
	t.addMeasures(results, report.FamilyMeasures)
	return t
}
