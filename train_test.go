package malgrain_test

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/learn"
	"github.com/malgrain/malgrain/plot"
)

func TestTrainLeavesOutWhatItCannotRead(t *testing.T) {
	dir := generate(t, map[string]int{"Alpha": 3, "Clean": 3})
	for _, name := range []string{"Alpha/empty", "Alpha/.DS_Store", "README.md", "__MACOSX/Alpha/._x"} {
		writeFile(t, filepath.Join(dir, name), nil)
	}
	var notes []string
	var options malgrain.TrainOptions
	options.Note = func(note string) { notes = append(notes, note) }
	model := must(malgrain.Train(t.Context(), dir, options))
	if info := model.Info(); model.Index().Len() != 6 || len(info.Classes) != 2 || info.Benign != "Clean" {
		t.Errorf("%+v", info)
	}
	requireLine(t, notes, "empty: left out")
	requireLine(t, notes, `the benign class is "Clean"`)
	requireLine(t, notes, "too few benign samples to support a false positive rate of 0.01")
}

func TestTheBenignClassIsNeverGuessed(t *testing.T) {
	for _, label := range []string{"Other", "Safe", "0"} {
		dir := generate(t, map[string]int{"1": 3, label: 3})
		options := malgrain.LearnOptions{Options: malgrain.Options{Progress: func(string, int, int) { t.Error("read before asking") }}}
		_, err := malgrain.Train(t.Context(), dir, malgrain.TrainOptions{LearnOptions: options})
		requireError(t, err, "the benign class is not clear: none of the classes (")
		for given, want := range map[string]string{strings.ToLower(label): label, malgrain.NoBenign: ""} {
			model := must(malgrain.Train(t.Context(), dir, malgrain.TrainOptions{Recipe: "sfta-nb", LearnOptions: malgrain.LearnOptions{Benign: given}}))
			if got := model.Info().Benign; got != want {
				t.Errorf("given %q: got %q", given, got)
			}
		}
		for _, paper := range []bool{false, true} {
			var notes []string
			options.Options = malgrain.Options{Note: func(note string) { notes = append(notes, note) }}
			e := must(malgrain.Evaluate(t.Context(), dir, malgrain.EvaluateOptions{LearnOptions: options, Recipes: []string{"sfta-nb"}, Folds: 2, Quick: true, Paper: paper}))
			if (e.Benign != "") != (paper && label == "Other") {
				t.Errorf("%s, paper %v: the benign class is %q", label, paper, e.Benign)
			} else if e.Benign == "" {
				requireLine(t, notes, "all are taken as malware")
			}
		}
	}
}

func TestMalwareWithNoFamilyIsFoundButNeverNamed(t *testing.T) {
	var labels strings.Builder
	for sample := range must(malgrain.Collect(t.Context(), []string{dataset}, malgrain.CollectOptions{})).Samples {
		fmt.Fprintf(&labels, "%x\t%s\n", md5.Sum(must(os.ReadFile(sample.Path))), strings.Replace(sample.Label, "Alpha", "SINGLETON:"+sample.Name, 1))
	}
	var options malgrain.TrainOptions
	options.Labels.Path = writeFile(t, filepath.Join(t.TempDir(), "avclass.labels"), []byte(labels.String()))
	scanner := trainScanner(t, dataset, options)
	for class, family := range map[string]string{"Alpha": "", "Beta": "Beta"} {
		if r := scanner.Scan(t.Context(), "new", newFile(class)); r.Verdict != malgrain.Malicious || r.Family != family {
			t.Errorf("%s: %+v", class, r)
		}
	}
}

func TestAColumnAddedToATableIsMentioned(t *testing.T) {
	stored := must(os.ReadFile(filepath.Join("cmd", "malgrain", "testdata", "stored", "1", "table.parquet")))
	table := writeFile(t, filepath.Join(t.TempDir(), "t.parquet"), bytes.ReplaceAll(stored, []byte("caveat"), []byte("weight")))
	var notes []string
	options := malgrain.TrainOptions{Recipe: "sfta-nb"}
	options.Note = func(note string) { notes = append(notes, note) }
	must(malgrain.Train(t.Context(), table, options))
	requireLine(t, notes, "passed over columns that malgrain did not write: weight")
}

func TestImagesAreNoDataSetOfBytes(t *testing.T) {
	var image bytes.Buffer
	must(0, must(plot.NewPicture(64, 64, 1, randomBytes(64*64))).WritePNG(&image))
	dir, asBytes := generate(t, map[string]int{"Alpha": 1}), malgrain.Options{Input: malgrain.Bytes}
	for i := range 10 {
		writeFile(t, filepath.Join(dir, classes[i%4], strconv.Itoa(i)), image.Bytes())
	}
	_, err := malgrain.Train(t.Context(), dir, malgrain.TrainOptions{LearnOptions: malgrain.LearnOptions{Options: asBytes}})
	requireError(t, err, "nearly all the samples are images")
	_, err = malgrain.Collect(t.Context(), []string{dir}, malgrain.CollectOptions{})
	requireError(t, err, "nearly all the samples are images")

	for i := range 2 { // programs that are only named like images
		writeFile(t, filepath.Join(dir, "Alpha", strconv.Itoa(i)+".png"), newFile("Alpha"))
	}
	must(malgrain.Collect(t.Context(), []string{dir}, malgrain.CollectOptions{Options: asBytes}))
}

func TestTheSmallestDataSetsGiveCautiousModels(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"Alpha/1", "Alpha/2", "Alpha/3"} {
		writeFile(t, filepath.Join(dir, name), newFile("Alpha"))
	}
	writeFile(t, filepath.Join(dir, "benign/1"), []byte{0})
	for _, classifier := range learn.Names() {
		scanner := trainScanner(t, dir, malgrain.TrainOptions{Recipe: "sfta-" + classifier})
		if r := scanner.Scan(t.Context(), "new", newFile("Beta")); r.Verdict != malgrain.Unknown {
			t.Errorf("%s: %+v", classifier, r)
		}
	}
}

func TestMaxFPRMovesTheOperatingPoint(t *testing.T) {
	previous := 0.0
	for _, rate := range []float64{0.04, 0.01, 0.0001} {
		var options malgrain.TrainOptions
		options.MaxFPR = rate
		threshold := must(malgrain.Train(t.Context(), dataset, options)).Info().Thresholds.MaliciousAbove
		if threshold <= previous {
			t.Errorf("the rate %v gives the threshold %v, after %v", rate, threshold, previous)
		}
		previous = threshold
	}
}

func TestTrainNamesTheCause(t *testing.T) {
	mixed := generate(t, map[string]int{"Alpha": 1, "Beta": 1})
	writeFile(t, filepath.Join(mixed, "Beta", "plot.png"), []byte("x"))
	for wanted, c := range map[string]struct{ dataset, recipe, benign string }{
		"FEATURES-CLASSIFIER": {dataset: dataset, recipe: "sfta"},
		"unknown descriptor":  {dataset: dataset, recipe: "sift-gda"},
		"unknown classifier":  {dataset: dataset, recipe: "sfta-oracle"},
		"no class is named":   {dataset: dataset, benign: "Delta"},
		"two classes":         {dataset: generate(t, map[string]int{"Alpha": 2})},
		"class is not clear":  {dataset: generate(t, map[string]int{"Clean": 1, "goodware": 1})},
		"of two kinds":        {dataset: mixed},
	} {
		_, err := malgrain.Train(t.Context(), c.dataset, malgrain.TrainOptions{Recipe: c.recipe, LearnOptions: malgrain.LearnOptions{Benign: c.benign}})
		requireError(t, err, wanted)
	}
}

func TestTrainStopsWhenCancelled(t *testing.T) {
	for _, stage := range []string{"reading", "fitting"} {
		ctx, cancel := context.WithCancel(t.Context())
		var options malgrain.TrainOptions
		options.Progress = func(now string, _, _ int) {
			if now == stage {
				cancel()
			}
		}
		if _, err := malgrain.Train(ctx, dataset, options); !errors.Is(err, context.Canceled) {
			t.Errorf("while %s: %v", stage, err)
		}
		cancel()
	}
}

func TestAGroupThatIsAWholeClassStillGivesVerdicts(t *testing.T) {
	labels := labelCSV(t, "path,label,group", func(class string, _ int) string { return class + "," + class })
	if r := trainScanner(t, labels, malgrain.TrainOptions{}).Scan(t.Context(), "new", newFile("Alpha")); r.Family != "Alpha" {
		t.Errorf("%+v", r)
	}
}

func TestAModelThatIsSeldomSureSaysSo(t *testing.T) {
	labels := labelCSV(t, "path,label", func(_ string, n int) string { return classes[n%4] })
	requireLine(t, must(malgrain.Train(t.Context(), labels, malgrain.TrainOptions{})).Info().Limits(), "mostly say unknown")
}

func TestTrainNeverMistakesASplit(t *testing.T) {
	for wanted, files := range map[string][]string{
		"only samples that are held out": {"train/Alpha/empty", "val/Alpha/1", "val/benign/2"},
		"parts of a split":               {"Train_set/Alpha/1", "Train_set/Beta/2", "Test_set/Alpha/3", "Test_set/Beta/4"},
	} {
		dir := t.TempDir()
		for _, name := range files {
			writeFile(t, filepath.Join(dir, name), []byte(strings.TrimSuffix(filepath.Base(name), "empty")))
		}
		_, err := malgrain.Train(t.Context(), dir, malgrain.TrainOptions{})
		requireError(t, err, wanted)
	}
}

func TestTrainTakesSamplesFromMemory(t *testing.T) {
	var options malgrain.TrainOptions
	for sample := range must(malgrain.Collect(t.Context(), []string{dataset}, malgrain.CollectOptions{})).Samples {
		item := malgrain.Item{Path: "not on disk", Data: must(os.ReadFile(sample.Path))}
		options.Samples = append(options.Samples, malgrain.Sample{Item: item, Name: sample.Name, Label: sample.Label})
	}
	if got, want := must(malgrain.Train(t.Context(), "", options)).Info(), must(malgrain.LoadModel(modelPath)).Info(); got.Hash != want.Hash {
		t.Errorf("got %+v, want %+v", got, want)
	}
	options.Samples[3].Label = ""
	_, err := malgrain.Train(t.Context(), "", options)
	requireError(t, err, "sample 3 (not on disk) has no label")
}

func TestEveryJobRefusesAPlotThatDoesNotFitTheLayout(t *testing.T) {
	plots := t.TempDir()
	render(t, plots, new(must(plot.LoadLayout("rgb224"))), generate(t, map[string]int{"Alpha": 2, "benign": 2}))
	var png bytes.Buffer
	must(0, must(plot.NewPicture(256, 300, 1, randomBytes(256*300))).WritePNG(&png))
	misfit := malgrain.Sample{Item: malgrain.Item{Path: writeFile(t, filepath.Join(plots, "Alpha", "odd.png"), png.Bytes())}}

	model := must(malgrain.Train(t.Context(), plots, malgrain.TrainOptions{}))
	index, _, err := malgrain.NewIndex(t.Context(), []string{plots}, malgrain.IndexOptions{})
	if model.Index().Len() != 4 || must(index, err).Len() != 4 {
		t.Errorf("the model has %d samples, and the index %d", model.Index().Len(), index.Len())
	}
	asPlots := malgrain.Options{Input: malgrain.Plots}
	requireError(t, must(malgrain.NewExtractor(must(model.ExtractOptions(asPlots)))).Extract(t.Context(), misfit).Err, "does not fit the layout")
	requireLine(t, []string{must(malgrain.NewScanner(model, malgrain.ScanOptions{Options: asPlots})).ScanItem(t.Context(), misfit.Item).Reason}, "does not fit the layout")
}
