package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/train/evaluation"
)

// mostConflictsShown keeps a badly labelled data set from burying the scores.
const mostConflictsShown = 10

// Evaluation returns an evaluation as text: the method, each recipe's details, and last the comparison.
func Evaluation(e *malgrain.Evaluation) string {
	var s sheet
	for _, line := range Method(e) {
		s.line("%s", line)
	}
	for _, conflict := range e.Duplicates.Conflicts[:min(len(e.Duplicates.Conflicts), mostConflictsShown)] {
		var copies []string
		for _, sample := range conflict {
			copies = append(copies, fmt.Sprintf("%s (%s)", sample.Path, sample.Label))
		}
		s.line("  %s", strings.Join(copies, ", "))
	}
	if more := len(e.Duplicates.Conflicts) - mostConflictsShown; more > 0 {
		s.line("  and %d more, which --json lists", more)
	}
	if warning := LeakWarning(e); warning != "" {
		s.line("%s", warning)
	}
	if e.Paper == nil {
		for _, r := range e.Results {
			s.classes(r)
			s.verdicts(r)
			s.edits(r)
		}
	}
	s.WriteString("\n" + Comparison(e))
	if e.Published != nil {
		s.heading("Beside the paper's Table 5")
		s.table(Published(e))
		s.line("  %s", PublishedCaveat)
	}
	if e.Repeats > 0 {
		s.intervals(e)
	}
	if e.Paper != nil {
		s.paper(e)
	}
	return s.String()
}

// Method says, a sentence a line, what was measured and what a reader should know. Conflicting labels come last.
func Method(e *malgrain.Evaluation) []string {
	classes := len(e.Classes)
	if e.Model != "" { // whose own classes are among those
		classes = len(e.Results[0].Saved.Classes)
	}
	data := fmt.Sprintf("%s: %s in %d classes", e.Dataset, Count(e.Samples, "sample"), classes)
	if classes == 1 {
		data = strings.TrimSuffix(data, "es")
	}
	if e.Benign != "" {
		data += fmt.Sprintf("; the benign class is %q", e.Benign)
	}
	if e.Skipped > 0 {
		data += fmt.Sprintf("; %s could not be read", Count(e.Skipped, "file"))
	}
	if e.Unwrapped > 0 {
		data += fmt.Sprintf("; unwrapped %s that held a single file", Count(e.Unwrapped, "sample"))
	}
	seeds := fmt.Sprintf("seed %d", e.Seed)
	if e.Repeats > 1 {
		seeds = fmt.Sprintf("%d repeats with seeds %d to %d, so the tables count each sample %[1]d times", e.Repeats, e.Seed, e.Seed+uint64(e.Repeats-1))
	}
	how := fmt.Sprintf("Split: %s; %s.", Split(e), seeds)
	if e.Model != "" {
		how = fmt.Sprintf("Each was scanned with the saved model %.12s.", e.Model)
	}
	d := e.Duplicates
	copies := strconv.Itoa(int(d.InTraining))
	if d.InTraining == evaluation.Unknowable {
		copies = "not knowable, as the model does not list its training samples"
	}
	lines := []string{
		data + ".",
		how,
		fmt.Sprintf("Duplicates: %d exact and %d near. Test samples with a copy in training: %s.", d.Exact, d.Near, copies),
	}
	if d.CrossingGiven != nil && e.Split != malgrain.SplitGiven {
		lines = append(lines, fmt.Sprintf("Test samples with a copy in training under the data set's own split: %d.", *d.CrossingGiven))
	}
	for _, note := range e.Notes {
		lines = append(lines, "Note: "+note+".")
	}
	if len(d.Conflicts) > 0 {
		lines = append(lines, fmt.Sprintf("Sets of copies with conflicting labels: %d.", len(d.Conflicts)))
	}
	return lines
}

// Split says how samples were held out.
func Split(e *malgrain.Evaluation) string {
	return map[malgrain.Split]string{
		malgrain.SplitGrouped:    fmt.Sprintf("%d folds that keep copies together", e.Folds),
		malgrain.SplitStratified: fmt.Sprintf("%d stratified folds", e.Folds),
		malgrain.SplitGiven:      fmt.Sprintf("the data set's own, with %d samples held out", e.Tested),
		malgrain.SplitDate:       "by date",
	}[e.Split]
}

// LeakWarning is empty unless a test sample had a copy in training.
func LeakWarning(e *malgrain.Evaluation) string {
	if e.Duplicates.InTraining <= 0 {
		return ""
	}
	warning := "Test samples with a copy in training are easy to get right, so expect lower scores on new files."
	if e.Model == "" {
		warning += " --split grouped keeps copies together."
	}
	return warning
}

// Comparison returns the table that has a line for each recipe.
func Comparison(e *malgrain.Evaluation) string {
	rows := [][]string{{"recipe", "top-1", "macro-F1", "TPR", "FPR", "AUC", "features ms", "train ms", "predict ms"}}
	for _, r := range e.Results {
		detection := []string{"-", "-", "-"}
		if d := r.Detection; d != nil {
			detection = []string{Percent(d.TPR), Percent(d.FPR), fmt.Sprintf("%.3f", d.AUC)}
		}
		row := append([]string{r.Recipe, Percent(r.Top1), Percent(r.MacroF1)}, detection...)
		for _, ms := range []float64{r.Timing.FeaturesMS, r.Timing.TrainMS, r.Timing.PredictMS} {
			if row = append(row, "-"); ms > 0 {
				row[len(row)-1] = fmt.Sprintf("%.3f", ms)
			}
		}
		rows = append(rows, row)
	}
	var s sheet
	s.line("Best guess, without abstaining; times are per sample")
	s.table(append(rows, []string{"(largest class)", Percent(e.Results[0].Majority)}))
	return s.String()
}

func (s *sheet) classes(r malgrain.RecipeResult) {
	s.heading("%s: each class, and how its samples were guessed (columns are numbered as rows)", r.Recipe)
	rows := [][]string{{"class", "samples", "precision", "recall", ""}}
	for truth, class := range r.PerClass {
		rows[0] = append(rows[0], "#"+strconv.Itoa(truth+1))
		row := []string{fmt.Sprintf("#%d %s", truth+1, class.Label), strconv.Itoa(class.Samples), Percent(class.Precision), Percent(class.Recall), ""}
		for _, count := range r.Confusion[truth] {
			if row = append(row, "."); count > 0 {
				row[len(row)-1] = strconv.Itoa(count)
			}
		}
		rows = append(rows, row)
	}
	s.table(rows)
}

func (s *sheet) verdicts(r malgrain.RecipeResult) {
	v := r.Verdicts
	if v == nil {
		return
	}
	s.heading("%s: what scan would say, abstaining where it is not sure", r.Recipe)
	rows := outcomeRows("truth").with("malware", v.Malware).with("benign", v.Benign)
	if r.LeftOut != nil {
		rows = rows.with("a family left out of training", r.LeftOut.Outcomes)
	}
	if r.Saved != nil {
		for _, label := range slices.Sorted(maps.Keys(r.Saved.Classes)) {
			rows = rows.with("class "+label, r.Saved.Classes[label])
		}
	}
	s.table(rows)
	summary := "Coverage " + Percent(v.Coverage)
	if v.Coverage > 0 {
		summary += " at precision " + Percent(v.Precision)
	}
	if v.Malware.Named+v.Benign.Named > 0 {
		summary += "; " + Percent(v.FamilyPrecision) + " of family names are right"
	}
	s.line("  %s; calibration error %s.", summary, Percent(v.CalibrationError))
	if r.Saved != nil && r.Saved.FamilySamples > 0 {
		s.line("  Of the %d samples of families that the model knows, the best guess is right for %s.", r.Saved.FamilySamples, Percent(r.Saved.FamilyTop1))
	}
}

func (s *sheet) edits(r malgrain.RecipeResult) {
	if r.Edits == nil {
		return
	}
	s.heading("%s: scans of the files, and of the malware that was found, once it is edited", r.Recipe)
	rows := outcomeRows("edit")
	tried, note := Edits(r.Edits)
	for _, edit := range tried {
		rows = rows.with(edit.Edit, edit.Outcomes)
	}
	if s.table(rows); note != "" {
		s.line("  %s", note)
	}
}

// Edits lists the outcomes without an edit, and then with each that suited a sample. The note names the rest.
func Edits(scores *evaluation.EditScores) (tried []evaluation.EditOutcome, note string) {
	tried = append([]evaluation.EditOutcome{{Edit: "none: benign", Outcomes: scores.Benign}, {Edit: "none: malware", Outcomes: scores.Malware}}, scores.Edited...)
	var untried []string
	for _, edit := range scores.Edited {
		if edit.Samples == 0 {
			untried = append(untried, edit.Edit)
		}
	}
	if len(untried) > 0 {
		note = "No sample suited these edits: " + strings.Join(untried, "; ") + "."
	}
	return slices.DeleteFunc(tried, func(edit evaluation.EditOutcome) bool { return edit.Samples == 0 }), note
}

// outcomes is a table with a row of verdicts for each kind of sample.
type outcomes [][]string

func outcomeRows(kind string) outcomes {
	return outcomes{{kind, "samples", "malicious", "suspicious", "unknown", "benign", "named"}}
}

func (rows outcomes) with(name string, o evaluation.Outcomes) outcomes {
	if o.Samples == 0 {
		return rows
	}
	return append(rows, []string{name, strconv.Itoa(o.Samples), Percent(o.Malicious), Percent(o.Suspicious), Percent(o.Unknown), Percent(o.Benign), Percent(o.Named)})
}
