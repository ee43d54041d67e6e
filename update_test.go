package malgrain_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/specimen"
)

func TestAnUpdateGivesTheModelOfTrainingAfresh(t *testing.T) {
	dir := generate(t, map[string]int{"Beta": 8, "benign": 8})
	writeFile(t, filepath.Join(dir, "benign", "tiny"), []byte("a file with a caveat"))
	writeFile(t, filepath.Join(dir, "Beta", "copy"), must(os.ReadFile(filepath.Join(dir, "Beta", "000.bin"))))
	options := malgrain.TrainOptions{LearnOptions: malgrain.LearnOptions{Seed: 7, MaxFPR: 0.2}}
	model := must(malgrain.Train(t.Context(), dir, options))
	update := func(what string, paths []string, label string) {
		t.Helper()
		model = must(malgrain.Update(t.Context(), model, paths, malgrain.UpdateOptions{Label: label}))
		if got, want := model.Info(), must(malgrain.Train(t.Context(), dir, options)).Info(); got.Hash != want.Hash {
			t.Fatalf("%s: got %+v, want %+v", what, got, want)
		}
	}
	update("the same samples", []string{dir}, "")

	must(0, specimen.WriteDataset(dir, []string{"Alpha"}, 5, 1))
	update("a new family", []string{filepath.Join(dir, "Alpha")}, "Alpha")

	moved := filepath.Join(dir, "Alpha", "wrong")
	must(0, os.Rename(filepath.Join(dir, "benign", "003.bin"), moved))
	update("a corrected label", []string{moved}, "Alpha")

	more := generate(t, map[string]int{"Gamma": 3, "Delta": 3})
	must(0, os.CopyFS(dir, os.DirFS(more)))
	update("a data set", []string{more}, "")
}

func TestAnUpdateKeepsGroups(t *testing.T) {
	labels := labelCSV(t, "path,label,group", func(class string, n int) string { return class + "," + class + string(rune('a'+n%3)) })
	model := must(malgrain.Train(t.Context(), labels, malgrain.TrainOptions{Recipe: "sfta-gda"}))
	updated := must(malgrain.Update(t.Context(), model, []string{filepath.Join(dataset, "Alpha")}, malgrain.UpdateOptions{Label: "Alpha"}))
	if updated.Info().Hash != model.Info().Hash {
		t.Errorf("got %+v, want %+v", updated.Info(), model.Info())
	}
}

func TestEveryCopyOfASampleTakesItsNewLabel(t *testing.T) {
	dir := generate(t, map[string]int{"Alpha": 2, "benign": 2})
	copied := writeFile(t, filepath.Join(dir, "Alpha", "copy"), must(os.ReadFile(filepath.Join(dir, "Alpha", "000.bin"))))
	model := must(malgrain.Train(t.Context(), dir, malgrain.TrainOptions{Recipe: "sfta-nb"}))
	got := must(malgrain.Update(t.Context(), model, []string{copied}, malgrain.UpdateOptions{Label: "benign"})).Info().Classes
	if !reflect.DeepEqual(got, []malgrain.Class{{Label: "Alpha", Samples: 1}, {Label: "benign", Samples: 4}}) {
		t.Errorf("got %+v", got)
	}
}

func TestFiveSamplesTeachAFamily(t *testing.T) {
	const others = 20
	taught := must(malgrain.Update(t.Context(), must(malgrain.LoadModel(modelPath)), []string{generate(t, map[string]int{"Delta": 5})}, malgrain.UpdateOptions{}))
	scanner, named := must(malgrain.NewScanner(taught, malgrain.ScanOptions{})), 0
	for i := range uint64(others) {
		if scanner.Scan(t.Context(), "new", specimen.New("Delta", 1<<40+i)).Family == "Delta" {
			named++
		}
	}
	if named < others*9/10 {
		t.Errorf("it named %d of %d", named, others)
	}
}

func TestUpdateNamesTheCause(t *testing.T) {
	model, file := must(malgrain.LoadModel(modelPath)), filepath.Join(dataset, "Alpha", "000.bin")
	stored := filepath.Join("cmd", "malgrain", "testdata", "stored", "1")
	small := must(malgrain.Train(t.Context(), generate(t, map[string]int{"Alpha": 2, "benign": 2}), malgrain.TrainOptions{Recipe: "sfta-nb"}))
	for wanted, c := range map[string]struct {
		model *malgrain.Model
		label string
		paths []string
	}{
		"an earlier release made it":           {must(malgrain.LoadModel(filepath.Join(stored, "default.mg"))), "Alpha", []string{file}},
		`"clean" would be a family of malware`: {model, "clean", []string{file}},
		"no new sample could be read":          {model, "Alpha", []string{"missing"}},
		"the samples have no label":            {model, "", []string{file, file}},
		"made from whole files":                {small, "", []string{filepath.Join(stored, "table.parquet")}},
	} {
		_, err := malgrain.Update(t.Context(), c.model, c.paths, malgrain.UpdateOptions{Label: c.label})
		requireError(t, err, wanted)
	}
}

func TestACompactModelScansAlikeAndTellsLess(t *testing.T) {
	whole, compact := must(malgrain.LoadModel(modelPath)), must(malgrain.Train(t.Context(), dataset, malgrain.TrainOptions{Compact: true}))
	if bytes.Contains(must(compact.MarshalBinary()), []byte("000.bin")) {
		t.Error("it holds a file's name")
	}
	scan := func(model *malgrain.Model) malgrain.Result {
		return must(malgrain.NewScanner(model, malgrain.ScanOptions{})).Scan(t.Context(), "new", newFile("Beta"))
	}
	if got, want := scan(compact), scan(whole); got.Family != "Beta" || !reflect.DeepEqual(got.Candidates, want.Candidates) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	_, err := malgrain.Update(t.Context(), compact, []string{dataset}, malgrain.UpdateOptions{})
	requireError(t, err, "it is compact")

	sent := must(whole.MarshalForScans())
	if got, want := scan(must(malgrain.ParseModel(sent))), scan(whole); !reflect.DeepEqual(got, want) || len(sent) >= len(must(whole.MarshalBinary())) {
		t.Errorf("a copy of %d bytes gave %+v, not %+v", len(sent), got, want)
	}
}
