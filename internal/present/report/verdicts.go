package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/result"
)

func newOutcomeTable(kind string) *Table {
	return newTable(kind, "samples", "malicious", "suspicious", "unknown", "benign", "named")
}

func (t *Table) addOutcomes(label string, o result.Outcomes) {
	if o.Samples > 0 {
		t.add(label, countCell(o.Samples), rateCell(o.Malicious), rateCell(o.Suspicious), rateCell(o.Unknown), rateCell(o.Benign), rateCell(o.Named))
	}
}

func outcomeBars(t *Table) chart.Bars {
	bars := t.only("malicious", "suspicious", "unknown", "benign").bars("Share of the samples")
	bars.Stacked = []string{chart.Vermilion, chart.Orange, chart.Grey, chart.Blue}
	return bars
}

func (w *writeUp) addVerdicts(r result.RecipeResult) {
	v := r.Verdicts
	if v == nil {
		return
	}
	t := newOutcomeTable("truth")
	t.addOutcomes("malware", v.Malware)
	t.addOutcomes("benign", v.Benign)
	notes := []string{coverageSentence(v)}
	if r.LeftOut != nil {
		t.addOutcomes("a family left out of training", r.LeftOut.Outcomes)
	}
	if r.LeftOut != nil && r.Saved == nil {
		notes = append(notes, "The last row leaves each family out of the whole data set in turn, old samples and new, so it is the same under every split.")
	}
	if r.Saved != nil && r.Saved.FamilySamples > 0 {
		notes = append(notes, fmt.Sprintf("Of the %d samples of families that the model knows, the best guess is right for %s.", r.Saved.FamilySamples, Percent(float64(r.Saved.FamilyTop1))))
	}
	title := r.Recipe + ": what scan would say, abstaining where it is not sure"
	w.add(Section{
		From:    w.detailsFrom(),
		Title:   title,
		Guide:   "Coverage is the share of samples with a verdict other than unknown. Suspicious counts as right for malware, and as wrong for a benign file.",
		Table:   t,
		Figures: []chart.Figure{w.figure("verdicts-"+r.Recipe, title, outcomeBars(t))},
		Notes:   notes,
	})
	if r.Saved != nil {
		w.addOutcomesByClass(Terminal, r.Recipe+": verdicts on each class", r.Saved.Classes)
	} else if r.LeftOut != nil {
		w.addOutcomesByClass(Page, r.Recipe+": verdicts on each family when it is left out, where any name is wrong", r.LeftOut.Families)
	}
}

func coverageSentence(v *result.VerdictScores) string {
	sentence := "Coverage " + Percent(v.Coverage)
	if v.Precision.IsKnown() {
		sentence += " at precision " + Percent(float64(v.Precision))
	}
	if v.FamilyPrecision.IsKnown() {
		sentence += "; " + Percent(float64(v.FamilyPrecision)) + " of family names are right"
	}
	if len(v.Calibration) > 0 {
		sentence += "; calibration error " + Percent(v.CalibrationError)
	}
	return sentence + "."
}

func (w *writeUp) addOutcomesByClass(from Medium, title string, outcomes map[string]result.Outcomes) {
	classOf := func(label string) result.Class { return result.Class{Label: label, Samples: outcomes[label].Samples} }
	classes, notes := largestClasses(slice.Map(slices.Sorted(maps.Keys(outcomes)), classOf))
	t := newOutcomeTable("class")
	for _, class := range classes {
		t.addOutcomes(class.Label, outcomes[class.Label])
	}
	w.add(Section{From: from, Title: title, Table: t, Notes: notes})
}

func (w *writeUp) addEdits(r result.RecipeResult) {
	if r.Edits == nil {
		return
	}
	s := Section{
		Title: r.Recipe + ": scans of the files, and of the malware that was flagged, once it is edited",
		Guide: "Each test file was scanned as it is. Malware that was found malicious or suspicious was then edited in memory, and scanned again.",
		Table: newOutcomeTable("edit"),
	}
	s.Table.addOutcomes("none: benign", r.Edits.Benign)
	s.Table.addOutcomes("none: malware", r.Edits.Malware)
	var untried []string
	for _, edit := range r.Edits.Edited {
		s.Table.addOutcomes(edit.Edit, edit.Outcomes)
		if edit.Samples == 0 {
			untried = append(untried, edit.Edit)
		}
	}
	if len(untried) > 0 {
		s.Notes = []string{"No sample suited these edits: " + strings.Join(untried, "; ") + "."}
	}
	s.Figures = []chart.Figure{w.figure("edits-"+r.Recipe, s.Title, outcomeBars(s.Table))}
	w.add(s)
}
