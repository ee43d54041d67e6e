package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

// A workbench is a folder in which commands run.
type workbench struct {
	*testing.T
	dir string
}

func (w workbench) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workbench) run(program string, args ...string) []byte {
	w.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir = w.dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.Fatalf("%s %q: %v\n%s%s", program, args, err, out, stderr.String())
	}
	return out
}

func (w workbench) malgrain(line string) []byte {
	w.Helper()
	return w.run("malgrain", strings.Fields(line)...)
}

func (w workbench) evaluate(line string) (e malgrain.Evaluation) {
	w.Helper()
	w.check(json.Unmarshal(w.malgrain("evaluate --json "+line), &e))
	return e
}

// MaleVis is RGB plots in train and val folders, and calls its benign class Other.
func TestFromAMaleVisShapedFolderThroughScikitLearnToAReport(t *testing.T) {
	python := testenv.Python(t, "sklearn, pandas")
	pdflatex := testenv.Program(t, "pdflatex")
	w := workbench{t, t.TempDir()}
	for seed, part := range []string{"train", "val"} {
		raw := filepath.Join(w.dir, "raw", part)
		w.check(specimen.WriteDataset(raw, []string{"Dinwod!rfn", "VBA_Hilium.A", "R&D #1", specimen.Benign}, 10, uint64(1+1000*seed)))
		w.check(os.Rename(filepath.Join(raw, specimen.Benign), filepath.Join(raw, "Other")))
	}
	w.malgrain("render raw --layout rgb224 -o plots")

	const sameRun = "plots --paper --recipe sfta-gda --quick --folds 4 --repeats 2 "
	w.malgrain("features plots --features sfta -o features.csv")
	w.malgrain("evaluate plots --benign Other --split stratified --recipe sfta-gda --quick --folds 4 --repeats 2 --predictions ours.csv")
	script, err := filepath.Abs(filepath.Join("testdata", "research", "mine.py"))
	w.check(err)
	w.run(python, script)

	e := w.evaluate(sameRun + "--compare-with mine.csv --report report.tex --figures figures")
	ours, theirs := e.Results[0], e.Results[1]
	if theirs.Recipe != "my-lda" || theirs.Confusion.Total() != 160 || theirs.Detection.AUC < 0.5 || len(e.PairedTests) != 1 {
		t.Errorf("%+v, %+v", theirs, e.PairedTests)
	}
	if gap := ours.Top1 - theirs.Top1; max(gap, -gap) > 0.03 {
		t.Errorf("GDA has a top-1 of %v here, and %v in scikit-learn", ours.Top1, theirs.Top1)
	}
	w.run(pdflatex, "-halt-on-error", "-interaction=nonstopmode", "report.tex")
	for _, file := range []string{"report.tex", "figures/roc.svg", "figures/summary.svg"} {
		content, err := os.ReadFile(filepath.Join(w.dir, file))
		if err != nil || !strings.Contains(string(content), "my-lda") {
			t.Errorf("%s lacks the imported recipe: %v", file, err)
		}
	}

	e = w.evaluate("own.csv --benign Other --recipe own-nb,sfta+own-gda --quick --folds 4")
	if e.Samples != 80 || e.Results[1].Top1 < 2*e.Results[1].Majority {
		t.Errorf("%d samples, and a top-1 of %v", e.Samples, e.Results[1].Top1)
	}
}
