package report

import (
	"fmt"
	"slices"

	"github.com/malgrain/malgrain"
)

func (s *sheet) paper(e *malgrain.Evaluation) {
	tables := e.Paper
	s.heading("The paper's tables. Split: %s.", Split(e))
	s.heading("Table 3. Detection: a two-class model")
	if len(tables.Detection) == 0 {
		s.line("  It takes test samples of malware and of a benign class, which --benign names.")
	} else {
		s.table([][]string{
			across("", tables.Detection, func(r malgrain.RecipeResult) string { return r.Recipe }),
			percents("accuracy (top-1)", tables.Detection, func(r malgrain.RecipeResult) float64 { return r.Top1 }),
			percents("true positive rate", tables.Detection, func(r malgrain.RecipeResult) float64 { return r.Detection.TPR }),
			percents("false positive rate", tables.Detection, func(r malgrain.RecipeResult) float64 { return r.Detection.FPR }),
			percents("always the larger class", tables.Detection, func(r malgrain.RecipeResult) float64 { return r.Majority }),
		})
	}

	s.heading("Table 4. Families, without the benign class: Equation 3, (TP + TN) / all, with recall in brackets")
	families := tables.Families
	if len(families) == 0 {
		s.line("  It takes two families or more.")
		return
	}
	rows := [][]string{across("family", families, func(r malgrain.RecipeResult) string { return r.Recipe })}
	for class, score := range families[0].PerClass {
		rows = append(rows, across(score.Label, families, func(r malgrain.RecipeResult) string {
			return fmt.Sprintf("%s %8s", Percent(r.PerClass[class].Equation3), "("+Percent(r.PerClass[class].Recall)+")")
		}))
	}
	s.table(append(rows,
		percents("mean of Equation 3", families, MeanEquation3),
		percents("top-1", families, func(r malgrain.RecipeResult) float64 { return r.Top1 }),
		percents("macro-F1", families, func(r malgrain.RecipeResult) float64 { return r.MacroF1 }),
		percents("always the largest family", families, func(r malgrain.RecipeResult) float64 { return r.Majority }),
	))
	s.line("  A model that names no family at all scores %s by Equation 3. Judge by top-1.", Percent(1-1/float64(len(families[0].PerClass))))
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

// MeanEquation3 returns the paper's "average accuracy": the mean of Equation 3 over the classes.
func MeanEquation3(r malgrain.RecipeResult) float64 {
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

func percents(title string, results []malgrain.RecipeResult, fraction func(malgrain.RecipeResult) float64) []string {
	return across(title, results, func(r malgrain.RecipeResult) string { return Percent(fraction(r)) })
}
