package malgrain_test

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/specimen"
)

var classes = []string{"Alpha", "Beta", "Gamma", specimen.Benign}

// A generated data set, and a default model of it. No test changes them.
var dataset, modelPath string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "malgrain")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	dataset, modelPath = filepath.Join(dir, "dataset"), filepath.Join(dir, "model.mg")
	if err := specimen.WriteDataset(dataset, classes, 20, 1); err != nil {
		log.Panic(err)
	}
	model, err := malgrain.Train(context.Background(), dataset, malgrain.TrainOptions{})
	if err != nil {
		log.Panic(err)
	}
	if err := model.Save(modelPath); err != nil {
		log.Panic(err)
	}
	m.Run()
}

func newFile(class string) []byte { return specimen.New(class, 1<<40) }

// must returns value, and ends the test by a panic if there is an error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t testing.TB, path string, content []byte) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// generate writes a data set with the given number of files in each class, and returns its folder.
func generate(t testing.TB, sizes map[string]int) string {
	t.Helper()
	dir := t.TempDir()
	for class, size := range sizes {
		if err := specimen.WriteDataset(dir, []string{class}, size, 1); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func requireError(t testing.TB, err error, wanted string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), wanted) {
		t.Errorf("got the error %v, want one that says %q", err, wanted)
	}
}

func requireLine(t testing.TB, lines []string, wanted string) {
	t.Helper()
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, wanted) }) {
		t.Errorf("nothing says %q in %q", wanted, lines)
	}
}
