package report

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/result"
)

// A writeUp is a document in the making.
type writeUp struct {
	*result.Evaluation
	sections    []Section
	pathShown   func(path string) string
	figureNames map[string]bool
}

// NewDocument writes an evaluation up, with the summary first. pathShown says how to name a sample's file.
func NewDocument(e *result.Evaluation, pathShown func(path string) string) Document {
	w := &writeUp{Evaluation: e, pathShown: pathShown, figureNames: map[string]bool{}}
	w.add(Section{Lines: []string{w.dataSentence(), w.methodSentence()}})
	w.addSummary()
	w.addIntervals()
	w.addPairedTests()
	w.addCaveats()
	w.addPaperTables()
	w.addDrift()
	w.addROC()
	w.addRecalls()
	for _, r := range e.Results {
		w.addDetails(r)
	}
	w.addPublished()
	w.addData()
	w.addDescriptors()
	return Document{Title: "Evaluation of " + e.Dataset, Sections: w.sections}
}

// Comparison returns, for a terminal, the table that has a line for each recipe.
func Comparison(e *malgrain.Evaluation) string {
	w := &writeUp{Evaluation: (*result.Evaluation)(e), figureNames: map[string]bool{}}
	w.addSummary()
	return Document{Sections: w.sections}.Text()
}

func (w *writeUp) add(s Section) { w.sections = append(w.sections, s) }

var unfitForAName = regexp.MustCompile(`[^a-z0-9]+`)

// figure gives a chart a name that suits a file on any system, and that no other has.
func (w *writeUp) figure(name, title string, c chart.Chart) chart.Figure {
	const maxName = 80
	stem := unfitForAName.ReplaceAllString(strings.ToLower(name), "-")
	stem = strings.Trim(stem[:min(len(stem), maxName)], "-")
	name = stem
	for n := 2; w.figureNames[name]; n++ {
		name = stem + "-" + strconv.Itoa(n)
	}
	w.figureNames[name] = true
	return chart.Figure{Name: name, Title: Safe(title), Chart: c}
}

// detailsFrom keeps each recipe's details off a terminal and off paper, where they would bury the tables that were asked for.
func (w *writeUp) detailsFrom() Medium {
	if w.Paper != nil || w.Published != nil {
		return Page
	}
	return Terminal
}

func (w *writeUp) addDetails(r result.RecipeResult) {
	w.addPeriods(r)
	w.addVerdicts(r)
	w.addEdits(r)
	w.addClasses(r)
	w.addConfusion(r)
	w.addCalibration(r)
	w.addMistakes(r)
}

func (w *writeUp) dataSentence() string {
	classes := len(w.Classes)
	if w.Model != "" { // whose own classes are among those
		classes = len(w.Results[0].Saved.Classes)
	}
	sentence := fmt.Sprintf("%s: %s in %s", w.Dataset, Count(w.Samples, "sample"), Classes(classes))
	if w.Benign != "" {
		sentence += fmt.Sprintf("; the benign class is %q", w.Benign)
	}
	if w.Skipped > 0 {
		sentence += fmt.Sprintf("; %s could not be read", Count(w.Skipped, "file"))
	}
	if w.Unwrapped > 0 {
		sentence += fmt.Sprintf("; unwrapped %s that held a single file", Count(w.Unwrapped, "sample"))
	}
	return sentence + "."
}

func (w *writeUp) methodSentence() string {
	if w.Model != "" {
		return fmt.Sprintf("Each was scanned with the saved model %.12s.", w.Model)
	}
	if w.Repeats <= 1 {
		return fmt.Sprintf("Split: %s; seed %d.", w.splitWords(), w.Seed)
	}
	lastSeed := w.Seed + uint64(w.Repeats-1)
	return fmt.Sprintf("Split: %s; %d repeats with seeds %d to %d, so the tables count each sample %[2]d times.", w.splitWords(), w.Repeats, w.Seed, lastSeed)
}

func (w *writeUp) splitWords() string {
	switch {
	case w.Split == result.SplitGrouped && w.Duplicates.Unsought, w.Split == result.SplitStratified:
		return fmt.Sprintf("%d stratified folds", w.Folds)
	case w.Split == result.SplitGrouped:
		return fmt.Sprintf("%d folds that keep copies together", w.Folds)
	case w.Split == result.SplitDate:
		return "by date"
	case w.Folds > 1:
		return fmt.Sprintf("the data set's own %d folds", w.Folds)
	}
	return fmt.Sprintf("the data set's own, with %d samples held out", w.Tested)
}

func (w *writeUp) addSummary() {
	if w.Results[0].Confusion.Total() == 0 { // a saved model that covers none of the samples
		return
	}
	t := newTable("recipe", "top-1", "macro-F1", "TPR", "FPR", "AUC", "features", "train", "predict")
	for _, r := range w.Results {
		rates := ratesOf(r)
		t.add(r.Recipe, rateCell(r.Top1), rateCell(r.MacroF1), rateCell(rates.TPR), rateCell(rates.FPR), areaCell(rates.AUC),
			timeCell(r.Timing.FeaturesMS), timeCell(r.Timing.TrainMS), timeCell(r.Timing.PredictMS))
	}
	t = t.withoutBlankColumns()
	const title = "Best guess, without abstaining"
	bars := t.only("top-1", "macro-F1", "TPR", "FPR").bars("Rate")
	t.addFooter("(largest class)", rateCell(w.Results[0].Majority))
	w.add(Section{
		Title: title + "; times are per sample",
		Guide: "Top-1 is the share of best guesses that are right. In macro-F1 every class counts the same. " +
			"TPR and FPR are the shares of malware and of benign files guessed to be any family. Every figure holds for data like this set only.",
		Table:   t,
		Figures: []chart.Figure{w.figure("summary", title, bars)},
	})
}

// ratesOf returns unknown rates for a result that has none.
func ratesOf(r result.RecipeResult) result.Rates {
	if r.Detection == nil {
		unknown := result.Rate(math.NaN())
		return result.Rates{TPR: unknown, FPR: unknown, AUC: unknown}
	}
	return r.Detection.Rates
}

// timeCell takes a unit in which the time shows.
func timeCell(ms float64) Cell {
	switch {
	case ms == 0: // the work was done elsewhere
		return textCell(noFigure)
	case ms < 0.001:
		return textCell("< 1 µs")
	case ms < 1:
		return textCell(fmt.Sprintf("%.0f µs", 1000*ms))
	}
	return textCell(fmt.Sprintf("%.1f ms", ms))
}

func (w *writeUp) addCaveats() {
	lines := w.copySentences()
	for _, note := range w.Notes {
		lines = append(lines, "Note: "+note+".")
	}
	w.add(Section{Title: "Before you quote these", Lines: append(lines, w.conflictLines()...)})
}

func (w *writeUp) copySentences() []string {
	d := w.Duplicates
	if d.Unsought {
		return nil // a note says so
	}
	inTraining := strconv.Itoa(int(d.InTraining))
	if d.InTraining == result.Unknowable {
		inTraining = "not knowable, as the model does not list its training samples"
	}
	lines := []string{fmt.Sprintf("Duplicates: %d exact and %d near. Test samples with a copy in training: %s.", d.Exact, d.Near, inTraining)}
	if d.CrossingGiven != nil && w.Split != result.SplitGiven {
		lines = append(lines, fmt.Sprintf("Test samples with a copy in training under the data set's own split: %d.", *d.CrossingGiven))
	}
	if d.InTraining <= 0 {
		return lines
	}
	warning := "Test samples with a copy in training are easy to get right, so expect lower scores on new files."
	if w.Model == "" {
		warning += " --split grouped keeps copies together."
	}
	return append(lines, warning)
}

func (w *writeUp) conflictLines() []string {
	const maxSets, maxCopies = 10, 8 // so that a badly labelled data set does not bury the scores
	conflicts := w.Duplicates.Conflicts
	if len(conflicts) == 0 {
		return nil
	}
	lines := []string{fmt.Sprintf("Sets of copies with conflicting labels: %d.", len(conflicts))}
	for _, copies := range firstOf(conflicts, maxSets) {
		names := slice.Map(firstOf(copies, maxCopies), func(c result.Reference) string { return w.pathShown(c.Path) + " (" + c.Label + ")" })
		if len(copies) > maxCopies {
			names = append(names, fmt.Sprintf("and %d more", len(copies)-maxCopies))
		}
		lines = append(lines, "  "+strings.Join(names, ", "))
	}
	if len(conflicts) > maxSets {
		lines = append(lines, fmt.Sprintf("  and %d more, which --json lists", len(conflicts)-maxSets))
	}
	return lines
}

func firstOf[T any](all []T, n int) []T { return all[:min(len(all), n)] }

// byRecipe returns a table with the headings, and then a column for each result.
func byRecipe(results []result.RecipeResult, head ...string) *Table {
	for _, r := range results {
		head = append(head, r.Recipe)
	}
	return newTable(head...)
}
