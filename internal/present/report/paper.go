package report

import (
	"fmt"
	"slices"

	"github.com/malgrain/malgrain"
)

// A Measure is a row of a table that has a rate for each recipe.
type Measure struct {
	Name string
	Of   func(malgrain.RecipeResult) float64
}

// The rows of the paper's Table 3, and those below the families in its Table 4.
var (
	DetectionMeasures = []Measure{
		{"accuracy (top-1)", func(r malgrain.RecipeResult) float64 { return r.Top1 }},
		{"true positive rate", func(r malgrain.RecipeResult) float64 { return r.Detection.TPR }},
		{"false positive rate", func(r malgrain.RecipeResult) float64 { return r.Detection.FPR }},
		{"always the larger class", func(r malgrain.RecipeResult) float64 { return r.Majority }},
	}
	FamilyMeasures = []Measure{
		{"mean of Equation 3", meanEquation3},
		{"top-1", func(r malgrain.RecipeResult) float64 { return r.Top1 }},
		{"macro-F1", func(r malgrain.RecipeResult) float64 { return r.MacroF1 }},
		{"always the largest family", func(r malgrain.RecipeResult) float64 { return r.Majority }},
	}
)

// Equation3Caveat goes under Table 4.
func Equation3Caveat(families []malgrain.RecipeResult) string {
	return fmt.Sprintf("A model that names no family at all scores %s by Equation 3. Judge by top-1.", Percent(1-1/float64(len(families[0].PerClass))))
}

func (s *sheet) paper(e *malgrain.Evaluation) {
	tables := e.Paper
	s.heading("The paper's tables. Split: %s.", Split(e))
	s.heading("Table 3. Detection: a two-class model")
	if len(tables.Detection) == 0 {
		s.line("  It takes test samples of malware and of a benign class, which --benign names.")
	} else {
		s.table(withMeasures([][]string{across("", tables.Detection, recipeName)}, tables.Detection, DetectionMeasures))
	}

	s.heading("Table 4. Families, without the benign class: Equation 3, (TP + TN) / all, with recall in brackets")
	families := tables.Families
	if len(families) == 0 {
		s.line("  It takes two families or more.")
		return
	}
	rows := [][]string{across("family", families, recipeName)}
	for class, score := range families[0].PerClass {
		rows = append(rows, across(score.Label, families, func(r malgrain.RecipeResult) string {
			return fmt.Sprintf("%s %8s", Percent(r.PerClass[class].Equation3), "("+Percent(r.PerClass[class].Recall)+")")
		}))
	}
	s.table(withMeasures(rows, families, FamilyMeasures))
	s.line("  %s", Equation3Caveat(families))
}

// PublishedCaveat goes under the table from Published.
const PublishedCaveat = "The published figures are for other data and splits, and the paper's own is Equation 3, which is far higher than top-1."

// Published returns the paper's Table 5, headings first, with the top-1 that each method got here.
func Published(e *malgrain.Evaluation) [][]string {
	rows := [][]string{{"recipe", "top-1 here", "published", "on", "by"}}
	for _, p := range e.Published {
		here := "left out"
		if at := slices.IndexFunc(e.Results, func(r malgrain.RecipeResult) bool { return r.Recipe == p.Recipe }); at >= 0 {
			here = Percent(e.Results[at].Top1)
		}
		rows = append(rows, []string{p.Recipe, here, fmt.Sprintf("%.0f%%", 100*p.Accuracy), p.Dataset, p.Source})
	}
	return rows
}

// meanEquation3 returns the paper's "average accuracy": the mean of Equation 3 over the classes.
func meanEquation3(r malgrain.RecipeResult) float64 {
	sum := 0.0
	for _, class := range r.PerClass {
		sum += class.Equation3
	}
	return sum / float64(len(r.PerClass))
}

// across returns a table row with a cell for each recipe.
func across(title string, results []malgrain.RecipeResult, cell func(malgrain.RecipeResult) string) []string {
	row := []string{title}
	for _, r := range results {
		row = append(row, cell(r))
	}
	return row
}

func recipeName(r malgrain.RecipeResult) string { return r.Recipe }

func withMeasures(rows [][]string, results []malgrain.RecipeResult, measures []Measure) [][]string {
	for _, m := range measures {
		rows = append(rows, across(m.Name, results, func(r malgrain.RecipeResult) string { return Percent(m.Of(r)) }))
	}
	return rows
}
