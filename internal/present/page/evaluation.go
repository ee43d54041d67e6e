package page

import (
	"cmp"
	"io"
	"slices"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/train/evaluation"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

const (
	maxConflicts, maxCopies = 20, 8
	// A page shows maxMistakes samples, and at most maxAlikeMistakes with the same truth and guess.
	maxMistakes, maxAlikeMistakes = 12, 4
)

// Evaluation writes the page for an evaluation. It shows the samples' thumbnails if those were kept.
func Evaluation(w io.Writer, e *malgrain.Evaluation) error {
	p := evaluationPage{Evaluation: e, Method: report.Method(e), Leak: report.LeakWarning(e), HeldOut: report.Split(e), Comparison: comparisonTable(e)}
	for _, copies := range firstOf(e.Duplicates.Conflicts, maxConflicts) {
		p.Conflicts = append(p.Conflicts, conflict{firstOf(copies, maxCopies), max(len(copies)-maxCopies, 0)})
	}
	for _, r := range e.Results {
		p.Recipes = append(p.Recipes, newRecipeView(e, r))
	}
	slices.SortStableFunc(p.Recipes, func(a, b recipeView) int { return cmp.Compare(b.Top1, a.Top1) })
	if len(e.Results) > 1 {
		p.Recalls = recallTable(e.Results)
	}
	if len(e.Results) > 1 && e.Results[0].Detection != nil {
		p.ROC = rocChart(e, slice.Map(p.Recipes, func(v recipeView) malgrain.RecipeResult { return v.RecipeResult })...)
	}
	if e.Published != nil {
		p.Table5 = wordTable(report.Published(e))
		p.Table5.Note = report.PublishedCaveat
	}
	if e.Repeats > 0 {
		p.Means, p.Tests = wordTable(report.Intervals(e)), wordTable(report.PairedTests(e))
	}
	if e.Paper != nil {
		p.Table3, p.Table4 = detectionTable(e.Paper.Detection), familyTable(e.Paper.Families)
	}
	return write(w, "evaluation.html", p)
}

type evaluationPage struct {
	*malgrain.Evaluation
	Method        []string
	Leak, HeldOut string
	Conflicts     []conflict
	Recipes       []recipeView // best first

	Comparison, Means, Tests, Recalls, Table3, Table4, Table5 *table
	ROC                                                       *chart
}

// A conflict is a set of copies with different labels.
type conflict struct {
	Copies []result.Reference
	More   int
}

type recipeView struct {
	malgrain.RecipeResult
	Outcomes                           []outcomeBar
	Classes, LeftOuts, ByClass, Edited *table
	HeatMap                            heatMap
	ROC, Calibration                   *chart
	Mistakes                           []mistake
	Wrong                              int
}

// An outcomeBar shows the verdicts on one kind of sample.
type outcomeBar struct {
	Title string
	evaluation.Outcomes
}

type mistake struct {
	malgrain.Prediction
	Picture plot.Picture
}

func newRecipeView(e *malgrain.Evaluation, r malgrain.RecipeResult) recipeView {
	v := recipeView{RecipeResult: r, Classes: classTable(r), HeatMap: newHeatMap(r)}
	if r.Detection != nil {
		v.ROC = rocChart(e, r)
	}
	if r.Verdicts != nil {
		v.Calibration = calibrationChart(r.Verdicts.Calibration)
		v.Outcomes = []outcomeBar{{"Malware", r.Verdicts.Malware}, {"Benign files", r.Verdicts.Benign}}
	}
	if r.LeftOut != nil {
		v.Outcomes = append(v.Outcomes, outcomeBar{"A family left out of training", r.LeftOut.Outcomes})
		v.LeftOuts = leftOutTable(r.LeftOut)
	}
	if r.Saved != nil {
		v.ByClass = savedTable(r.Saved)
	}
	if r.Edits != nil {
		v.Edited = editTable(r.Edits)
	}
	v.Outcomes = slices.DeleteFunc(v.Outcomes, func(o outcomeBar) bool { return o.Samples == 0 })

	wrong := slices.DeleteFunc(slices.Clone(r.Predictions), func(p malgrain.Prediction) bool { return p.Right() || p.Guess == "" })
	slices.SortStableFunc(wrong, func(a, b malgrain.Prediction) int { return cmp.Compare(b.Probability, a.Probability) })
	alike, seen := map[[2]string]int{}, map[string]bool{}
	for _, p := range wrong {
		if e.Repeats > 1 && seen[p.Path] {
			continue
		}
		kind := [2]string{p.Label, p.Guess}
		v.Wrong, seen[p.Path] = v.Wrong+1, true
		if alike[kind]++; alike[kind] <= maxAlikeMistakes && len(v.Mistakes) < maxMistakes {
			m := mistake{Prediction: p}
			m.Picture, _ = p.Thumbnail()
			v.Mistakes = append(v.Mistakes, m)
		}
	}
	return v
}

func firstOf[T any](all []T, n int) []T { return all[:min(len(all), n)] }
