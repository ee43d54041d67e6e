package malgrain_test

import (
	"math"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/plot"
)

// These tests hold the figures in docs/accuracy.md to their targets, on real plots that are not part of the project.

// meanScores returns each recipe's top-1 and macro-F1 in percent, by stratified folds, over seeds 1 to 3.
func meanScores(t *testing.T, dataset string, folds int, recipes ...string) (top1, macroF1 []float64) {
	top1, macroF1 = make([]float64, len(recipes)), make([]float64, len(recipes))
	options := malgrain.EvaluateOptions{Recipes: recipes, Split: malgrain.SplitStratified, Folds: folds, Quick: true}
	for options.Seed = 1; options.Seed <= 3; options.Seed++ {
		for i, r := range must(malgrain.Evaluate(t.Context(), dataset, options)).Results {
			top1[i] += 100 * r.Top1 / 3
			macroF1[i] += 100 * r.MacroF1 / 3
		}
	}
	t.Logf("%v: top-1 %.2f, macro-F1 %.2f", recipes, top1, macroF1)
	return top1, macroF1
}

func realData(t *testing.T, name string) string {
	if testing.Short() {
		t.Skip("slow")
	}
	return testenv.Shared(t, "data/"+name)
}

func TestThePapersRecipesScoreAsInScikitLearn(t *testing.T) {
	top1, _ := meanScores(t, realData(t, "windows"), 10, "sfta-gda", "sfta-nb", "gabor-gda", "gabor-nb")
	for i, want := range []float64{75.3, 61.5, 64.6, 57.8} {
		if math.Abs(top1[i]-want) > 2 {
			t.Errorf("recipe %d scores %.1f, want %.1f within 2", i, top1[i], want)
		}
	}
}

func TestTheDefaultRecipesAccuracy(t *testing.T) {
	rgb := t.TempDir()
	render(t, rgb, new(must(plot.LoadLayout("rgb224"))), realData(t, "windows"))
	for _, c := range []struct {
		dataset       string
		folds         int
		top1, macroF1 float64
	}{
		{realData(t, "windows"), 10, 90.5, 81},
		{rgb, 10, 87, 72},
		{realData(t, "android"), 10, 99.4, 99},
		{realData(t, "malimg64"), 5, 94, 94},
	} {
		if top1, macroF1 := meanScores(t, c.dataset, c.folds, malgrain.DefaultRecipe); top1[0] < c.top1 || macroF1[0] < c.macroF1 {
			t.Errorf("%s: want top-1 %v and macro-F1 %v", c.dataset, c.top1, c.macroF1)
		}
	}
}

func TestUnfamiliarFilesAreSeldomMisjudged(t *testing.T) {
	var options malgrain.TrainOptions
	options.Seed = 1
	model := must(malgrain.Train(t.Context(), realData(t, "windows"), options))
	share := func(t *testing.T, dir string, input malgrain.Input, counts func(malgrain.Result) bool) float64 {
		scanner := must(malgrain.NewScanner(model, malgrain.ScanOptions{Options: malgrain.Options{Input: input}}))
		var counted, scanned float64
		for r := range scanner.ScanAll(t.Context(), malgrain.Walk(t.Context(), dir)) {
			if r.Verdict != malgrain.Error {
				scanned++
			}
			if counts(r) {
				counted++
			}
		}
		if scanned < 50 {
			t.Fatalf("only %v files were scanned in %s", scanned, dir)
		}
		return counted / scanned
	}
	t.Run("families", func(t *testing.T) {
		benign := share(t, realData(t, "windows-unseen"), malgrain.Plots, func(r malgrain.Result) bool { return r.Verdict == malgrain.Benign })
		named := share(t, realData(t, "windows-unseen"), malgrain.Plots, func(r malgrain.Result) bool { return r.Family != "" })
		if benign > 0.02 || named > 0.15 {
			t.Errorf("%.3f are benign and %.3f named", benign, named)
		}
	})
	t.Run("benign programs", func(t *testing.T) {
		flagged := share(t, testenv.Programs(t), malgrain.Bytes, func(r malgrain.Result) bool { return r.Verdict == malgrain.Malicious })
		if flagged > 0.01 {
			t.Errorf("%.3f are malicious", flagged)
		}
	})
}
