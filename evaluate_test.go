package malgrain_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/result"
)

// labelCSV writes a label CSV for the shared data set, with the cells that cells gives after each path.
func labelCSV(t *testing.T, header string, cells func(class string, n int) string) string {
	lines := []string{header}
	for _, class := range classes {
		for n := range 20 {
			lines = append(lines, fmt.Sprintf("%s,%s", filepath.Join(dataset, class, fmt.Sprintf("%03d.bin", n)), cells(class, n)))
		}
	}
	return writeFile(t, filepath.Join(t.TempDir(), "labels.csv"), []byte(strings.Join(lines, "\n")))
}

func TestMeaninglessLabelsScoreLikeGuessing(t *testing.T) {
	labels := labelCSV(t, "path,label", func(_ string, n int) string { return classes[n%4] })
	r := must(malgrain.Evaluate(t.Context(), labels, malgrain.EvaluateOptions{Folds: 4})).Results[0]
	if r.Top1 > 0.45 || r.Verdicts.Malware.Named > 0 || r.Verdicts.Coverage > 0.2 {
		t.Errorf("top-1 %v, verdicts %+v", r.Top1, r.Verdicts)
	}
}

func TestNothingIsFittedOnTheTestSet(t *testing.T) {
	var firsts []malgrain.Prediction
	for _, others := range []string{"Alpha", "Gamma"} {
		dir := t.TempDir()
		must(0, specimen.WriteDataset(filepath.Join(dir, "train"), classes, 8, 1))
		writeFile(t, filepath.Join(dir, "val", "Alpha", "first"), newFile("Alpha"))
		for seed := range uint64(9) {
			writeFile(t, filepath.Join(dir, "val", "Beta", fmt.Sprint(seed)), specimen.New(others, 1000+seed))
		}
		e := must(malgrain.Evaluate(t.Context(), dir, malgrain.EvaluateOptions{}))
		if e.Split != malgrain.SplitGiven || e.Tested != 10 {
			t.Fatalf("split %s with %d tested", e.Split, e.Tested)
		}
		firsts = append(firsts, e.Results[0].Predictions[0])
	}
	if firsts[0].Probability != firsts[1].Probability || firsts[0].Verdict != firsts[1].Verdict {
		t.Errorf("other test samples changed a prediction: %+v", firsts)
	}
}

func TestCopiesAreFoundAndShareAFold(t *testing.T) {
	dir := generate(t, map[string]int{"Alpha": 12, "Beta": 12, "Lone": 1})
	original := must(os.ReadFile(filepath.Join(dir, "Alpha", "000.bin")))
	writeFile(t, filepath.Join(dir, "Alpha", "000-exact"), original)
	original[len(original)/2]++
	writeFile(t, filepath.Join(dir, "Beta", "000-near"), original)

	e := must(malgrain.Evaluate(t.Context(), dir, malgrain.EvaluateOptions{Recipes: []string{"sfta-gda"}}))
	if d := e.Duplicates; d.Exact != 1 || d.Near != 1 || d.InTraining != 0 || len(d.Conflicts) != 1 || len(d.Conflicts[0]) != 3 {
		t.Errorf("%+v", d)
	}
	requireLine(t, e.Notes, "fewer samples than the 10 folds, so some folds test none of them: Lone")
	e = must(malgrain.Evaluate(t.Context(), dir, malgrain.EvaluateOptions{Recipes: []string{"sfta-gda"}, Split: malgrain.SplitStratified}))
	if e.Duplicates.InTraining == 0 {
		t.Error("stratified folds parted no copies")
	}
}

func TestGroupsAndDates(t *testing.T) {
	labels := labelCSV(t, "path,label,group,date", func(class string, n int) string { return fmt.Sprintf("%s,g%d,2020-01-%02d", class, n/4, n+1) })
	number := func(p malgrain.Prediction) (n int) {
		must(fmt.Sscanf(filepath.Base(p.Path), "%d.bin", &n))
		return n
	}
	predict := func(split malgrain.Split) []malgrain.Prediction {
		options := malgrain.EvaluateOptions{Recipes: []string{"sfta-nb"}, Split: split, Quick: true}
		return must(malgrain.Evaluate(t.Context(), labels, options)).Results[0].Predictions
	}
	for _, split := range []malgrain.Split{malgrain.SplitGrouped, malgrain.SplitStratified} {
		placed := map[[2]int]bool{}
		for _, p := range predict(split) {
			placed[[2]int{number(p) / 4, p.Fold}] = true
		}
		if len(placed) != 5 {
			t.Errorf("%s: groups and their folds: %v", split, placed)
		}
	}
	newest := predict(malgrain.SplitDate)
	if len(newest) != 16 || slices.ContainsFunc(newest, func(p malgrain.Prediction) bool { return number(p) < 16 }) {
		t.Errorf("tested on %v", newest)
	}
}

func TestPaperTables(t *testing.T) {
	tables := must(malgrain.Evaluate(t.Context(), dataset, malgrain.EvaluateOptions{Paper: true})).Paper
	for i, families := range tables.Families {
		mean := 0.0
		for _, class := range families.PerClass {
			mean += class.Equation3 / 3
		}
		// Each wrong guess costs two families one count each.
		if want := 1 - 2*(1-families.Top1)/3; families.Confusion.Total() != 60 || math.Abs(mean-want) > 1e-12 {
			t.Errorf("%s: %d samples, mean of Equation 3 %v, want %v", families.Recipe, families.Confusion.Total(), mean, want)
		}
		if detection := tables.Detection[i]; len(detection.Confusion) != 2 || detection.Majority != 0.75 {
			t.Errorf("%s: %v", detection.Recipe, detection.Confusion)
		}
	}
	if len(tables.Families) != 4 {
		t.Errorf("%d columns", len(tables.Families))
	}
}

func TestALeftOutFamilyIsSeldomNamed(t *testing.T) {
	left := must(malgrain.Evaluate(t.Context(), dataset, malgrain.EvaluateOptions{Folds: 2})).Results[0].LeftOut
	if left.Samples != 60 || len(left.Families) != 3 || left.Named > 0.1 {
		t.Errorf("%+v", left)
	}
}

func TestThePapersTablesFollowTheSplit(t *testing.T) {
	// Only copies tell these labels apart.
	dir := t.TempDir()
	for n := range 90 {
		writeFile(t, filepath.Join(dir, []string{"A", "B", "benign"}[n%3], fmt.Sprint(n)), specimen.New(fmt.Sprint("File", n%18), 1))
	}
	top1 := func(split malgrain.Split) (detection, families float64) {
		tables := must(malgrain.Evaluate(t.Context(), dir, malgrain.EvaluateOptions{Paper: true, Split: split, Folds: 3})).Paper
		return tables.Detection[2].Top1, tables.Families[2].Top1
	}
	if detection, families := top1(""); min(detection, families) < 0.8 {
		t.Errorf("stratified folds give %v and %v", detection, families)
	}
	if detection, families := top1(malgrain.SplitGrouped); max(detection, families) > 0.7 {
		t.Errorf("grouped folds give %v and %v", detection, families)
	}
	labels := labelCSV(t, "path,label,date", func(class string, n int) string { return fmt.Sprintf("%s,2020-01-%02d", class, n+1) })
	tables := must(malgrain.Evaluate(t.Context(), labels, malgrain.EvaluateOptions{Paper: true, Split: malgrain.SplitDate})).Paper
	if detection, families := tables.Detection[0].Confusion.Total(), tables.Families[0].Confusion.Total(); detection != 16 || families != 12 {
		t.Errorf("a split by date tests %d and %d samples", detection, families)
	}
}

func TestEachRepeatIsARunWithTheNextSeed(t *testing.T) {
	labels := labelCSV(t, "path,label", func(class string, n int) string { return []string{class, class, classes[n%4]}[n%3] })
	options := malgrain.EvaluateOptions{Recipes: []string{"gabor-nb", "sfta-forest", "sfta-gda"}, Folds: 4, Repeats: 2, Quick: true}
	e := must(malgrain.Evaluate(t.Context(), labels, options))
	options.Repeats, options.Seed = 0, 1
	second := must(malgrain.Evaluate(t.Context(), labels, options))
	means := map[string]float64{}
	for n, r := range e.Results {
		for at, want := range second.Results[n].Folds {
			if got := r.Folds[4+at]; got.Repeat != 2 || got.Fold != 5+at || got.Tested != 20 || got.Top1 != want.Top1 || got.AUC != want.AUC {
				t.Errorf("%s: got %+v, want %+v", r.Recipe, got, want)
			}
		}
		if i := r.Intervals.Top1; math.Abs(i.Mean-r.Top1) > 1e-12 || i.Low >= i.Mean || i.High <= i.Mean || r.Confusion.Total() != 160 {
			t.Errorf("%s: top-1 %v of %d, interval %+v", r.Recipe, r.Top1, r.Confusion.Total(), i)
		}
		means[r.Recipe] = r.Top1
	}
	for _, test := range e.PairedTests {
		d := test.Difference
		if d.Mean < -1e-12 || math.Abs(d.Mean-means[test.Better]+means[test.Worse]) > 1e-12 || d.Low > 0 != (test.P < 0.05) || test.AdjustedP < test.P {
			t.Errorf("%+v", test)
		}
	}
	if len(e.PairedTests) != 3 {
		t.Errorf("%d pairs", len(e.PairedTests))
	}
}

func TestASavedModelIsScoredOnWhatAScanSays(t *testing.T) {
	dir, model := t.TempDir(), must(malgrain.LoadModel(modelPath))
	for n, folder := range []string{"ALPHA", "ALPHA", "Beta", "Delta", "clean", "clean"} {
		class := map[string]string{"ALPHA": "Alpha", "Beta": "Gamma", "Delta": "Delta", "clean": specimen.Benign}[folder] // Beta is mislabelled
		writeFile(t, filepath.Join(dir, folder, fmt.Sprint(n)), specimen.New(class, uint64(1<<40+n)))
	}
	trained := must(os.ReadFile(filepath.Join(dataset, "Alpha", "000.bin")))
	writeFile(t, filepath.Join(dir, "ALPHA", "exact"), trained)
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	must(must(w.Create("a")).Write(newFile(specimen.Benign)))
	must(must(w.Create("b")).Write(trained))
	must(0, w.Close())
	writeFile(t, filepath.Join(dir, "ALPHA", "two.zip"), archive.Bytes())
	trained[len(trained)/2]++
	writeFile(t, filepath.Join(dir, "ALPHA", "near"), trained)
	writeFile(t, filepath.Join(dir, "clean", "empty"), nil)

	e := must(malgrain.Evaluate(t.Context(), dir, malgrain.EvaluateOptions{Model: model}))
	r, scanner := e.Results[0], must(malgrain.NewScanner(model, malgrain.ScanOptions{}))
	for _, p := range r.Predictions {
		want := scanner.ScanFile(t.Context(), p.Path)
		if malice := want.MalwareProbability; p.Verdict != want.Verdict || p.Family != want.Family || math.IsNaN(p.Malice) != (malice == nil) || malice != nil && p.Malice != *malice {
			t.Errorf("got %+v, and a scan %+v", p, want)
		}
	}
	if e.Tested != 10 || e.Benign != "clean" || e.Duplicates.InTraining != 3 || r.Confusion.Total() != 9 || r.Detection.AUC != 1 {
		t.Errorf("%d tested, benign class %q, %+v, %v, %+v", e.Tested, e.Benign, e.Duplicates, r.Confusion, r.Detection)
	}
	if r.Saved.FamilySamples != 6 || r.Saved.FamilyTop1 != 5.0/6 || r.LeftOut.Samples != 1 || r.Verdicts.Benign.Samples != 3 {
		t.Errorf("%+v, %+v, %+v", r.Saved, r.LeftOut, r.Verdicts)
	}
	_, err := malgrain.Evaluate(t.Context(), dir, malgrain.EvaluateOptions{Model: model, Repeats: 2})
	requireError(t, err, "tested as it is")
}

func TestEmberIsScoredOnDetectionAlone(t *testing.T) {
	model := must(malgrain.LoadModel(testenv.Shared(t, "ember/EMBER2024_PE.model")))
	dir := generate(t, map[string]int{"Alpha": 2, "Beta": 2, specimen.Benign: 2})
	writeFile(t, filepath.Join(dir, specimen.Benign, "text"), []byte("no program"))
	e := must(malgrain.Evaluate(t.Context(), dir, malgrain.EvaluateOptions{Model: model, Edits: true}))
	if r := e.Results[0]; len(r.Confusion) != 2 || r.Confusion.Total() != 6 || r.Saved.Unscored != 1 || len(r.Saved.Classes) != 3 || r.LeftOut != nil || r.Detection == nil {
		t.Errorf("%+v", r)
	}
	if encoded := string(must(json.Marshal(e))); strings.Contains(encoded, "in_training") {
		t.Errorf("it counts copies in a training set that it does not know: %s", encoded)
	}
}

func TestMalwareOfNoFamilyCountsForDetectionOnly(t *testing.T) {
	labels := labelCSV(t, "path,label", func(class string, n int) string {
		if class != specimen.Benign && n < 4 {
			return result.NoFamily
		}
		return class
	})
	e := must(malgrain.Evaluate(t.Context(), labels, malgrain.EvaluateOptions{Recipes: []string{"default"}, Folds: 2, Paper: true}))
	r := e.Results[0]
	if none := r.PerClass[0]; none.Label != result.NoFamily || none.Recall != 1 || r.Verdicts.Malware.Samples != 60 {
		t.Errorf("%+v, %+v", r.PerClass, r.Verdicts)
	}
	if len(r.LeftOut.Families) != 3 || len(e.Paper.Families[0].PerClass) != 3 || e.Paper.Detection[0].Confusion.Total() != 80 {
		t.Errorf("%+v, %+v", r.LeftOut, e.Paper.Families[0].PerClass)
	}
}

func TestASavedModelGetsATPROnMalwareAlone(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, result.NoFamily, "a"), newFile("Alpha"))
	writeFile(t, filepath.Join(dir, "Beta", "b"), newFile("Beta"))
	options := malgrain.EvaluateOptions{Model: must(malgrain.LoadModel(modelPath))}
	e := must(malgrain.Evaluate(t.Context(), dir, options))
	if r := e.Results[0]; r.Top1 != 1 || r.Detection == nil || r.Detection.TPR != 1 || r.Detection.FPR.IsKnown() {
		t.Errorf("top-1 %v, %+v", r.Top1, r.Detection)
	}
	requireLine(t, e.Notes, "a guess of any malware counts as right")
	requireLine(t, e.Notes, "all are taken as malware")
}

func TestEditsGoWithThePapersTables(t *testing.T) {
	dir := generate(t, map[string]int{"Alpha": 4, specimen.Benign: 4})
	e := must(malgrain.Evaluate(t.Context(), dir, malgrain.EvaluateOptions{Paper: true, Edits: true, Folds: 2}))
	if edits := e.Results[0].Edits; edits == nil || edits.Malware.Samples != 4 {
		t.Errorf("%+v", edits)
	}
}

func TestTheRunsBehindThePapersTablesCanBeAudited(t *testing.T) {
	options := malgrain.EvaluateOptions{Paper: true, Folds: 2}
	saved := report.Predictions((*result.Evaluation)(must(malgrain.Evaluate(t.Context(), dataset, options))))
	options.CompareWith = []string{writeFile(t, filepath.Join(t.TempDir(), "audit.csv"), saved)}
	tables := must(malgrain.Evaluate(t.Context(), dataset, options)).Paper
	for _, table := range [][]malgrain.RecipeResult{tables.Detection, tables.Families} {
		if len(table) != 8 {
			t.Fatalf("%d columns", len(table))
		}
		for n, imported := range table[4:] {
			if !imported.Imported || !reflect.DeepEqual(imported.Confusion, table[n].Confusion) {
				t.Errorf("%s: got %v, want %v", imported.Recipe, imported.Confusion, table[n].Confusion)
			}
		}
	}
}
