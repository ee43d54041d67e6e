package malgrain_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/plot"
)

func render(t *testing.T, dir string, layout *plot.Layout, paths ...string) []malgrain.Rendered {
	return slices.Collect(must(malgrain.Render(t.Context(), paths, dir, malgrain.RenderOptions{Options: malgrain.Options{Layout: layout}})))
}

func TestAFileAndItsPlotGiveTheSameFeatures(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		layout := &plot.Layout{
			Channels: rapid.SampledFrom([]int{1, 3}).Draw(rt, "channels"),
			Width:    rapid.SampledFrom([]int{0, 1, 37, 256}).Draw(rt, "width"),
			Bits:     rapid.SampledFrom([]int{0, 4}).Draw(rt, "bits"),
			MaxBytes: rapid.SampledFrom([]int64{0, 1000}).Draw(rt, "max_bytes"),
			Resize:   rapid.SampledFrom([][2]int{{}, {40, 33}}).Draw(rt, "resize"),
		}
		file := writeFile(t, filepath.Join(t.TempDir(), "file"), newFile("Alpha")[:rapid.IntRange(1, 15_000).Draw(rt, "size")])
		features := func(path string, input malgrain.Input) malgrain.Row {
			options := malgrain.ExtractOptions{Options: malgrain.Options{Input: input, Layout: layout}, Features: "default+sfta+gabor", Identify: true}
			return must(malgrain.NewExtractor(options)).Extract(t.Context(), malgrain.Sample{Item: malgrain.Item{Path: path}})
		}
		raw, drawn := features(file, malgrain.Bytes), features(render(t, t.TempDir(), layout, file)[0].Plot, malgrain.Plots)
		if raw.Err != nil || !slices.Equal(raw.Values, drawn.Values) || *raw.Signature != *drawn.Signature {
			rt.Fatalf("they differ; errors %v and %v", raw.Err, drawn.Err)
		}
	})
}

func TestAModelTrainedOnPlotsScansRawFiles(t *testing.T) {
	plots, layout := t.TempDir(), &plot.Layout{Channels: 1, Width: 256, Bits: 4}
	render(t, plots, layout, dataset)
	var onBytes malgrain.TrainOptions
	onBytes.Layout = layout
	got := trainScanner(t, plots, malgrain.TrainOptions{}).Scan(t.Context(), "new", newFile("Beta"))
	wholeFiles := onBytes
	wholeFiles.WholeFiles = true
	want := trainScanner(t, dataset, wholeFiles).Scan(t.Context(), "new", newFile("Beta"))
	if got.Family != "Beta" || !reflect.DeepEqual(got.Candidates, want.Candidates) {
		t.Errorf("got %+v, want %+v", got, want)
	}

	must(0, os.Remove(filepath.Join(plots, plot.LayoutFile)))
	model := must(malgrain.Train(t.Context(), plots, malgrain.TrainOptions{}))
	r := must(malgrain.NewScanner(model, malgrain.ScanOptions{})).Scan(t.Context(), "new", newFile("Beta"))
	if requireLine(t, []string{r.Reason}, "how its plots were drawn"); r.Verdict != malgrain.Error {
		t.Errorf("without a layout: %+v", r)
	}
	r = must(malgrain.NewScanner(model, malgrain.ScanOptions{Options: onBytes.Options})).Scan(t.Context(), "new", newFile("Beta"))
	if r.Family != "Beta" {
		t.Errorf("with the layout supplied: %+v", r)
	}
}

func TestRenderLosesNothing(t *testing.T) {
	dir := t.TempDir()
	a, b := writeFile(t, filepath.Join(dir, "a", "x"), []byte("first")), writeFile(t, filepath.Join(dir, "b", "X"), []byte("second"))
	out := filepath.Join(dir, "plots")
	if drawn := render(t, out, nil, a, b); filepath.Base(drawn[0].Plot) != "x.png" || filepath.Base(drawn[1].Plot) != "X-2.png" {
		t.Errorf("namesakes: %v", drawn)
	}
	if drawn := render(t, out, nil, dir); len(drawn) != 2 {
		t.Errorf("it drew its own output: %v", drawn)
	}
	_, err := malgrain.Render(t.Context(), []string{a}, out, malgrain.RenderOptions{Inert: true})
	requireError(t, err, "choose another folder")
}

func TestRedrawnPlotsKeepATrueLayout(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	render(t, first, &plot.Layout{Channels: 1, Bits: 4, MaxBytes: 5000}, filepath.Join(dataset, "Alpha"), filepath.Join(dataset, "Beta"))
	if drawn := render(t, second, new(must(plot.LoadLayout("rgb224"))), first); drawn[0].Plot != filepath.Join(second, "Alpha", "000.bin.png") {
		t.Errorf("the class folder is lost: %s", drawn[0].Plot)
	}
	if got := must(plot.LoadLayout(filepath.Join(second, plot.LayoutFile))); got.Bits != 4 || got.MaxBytes != 5000 || got.Channels != 3 {
		t.Errorf("the layout is %v", got)
	}
	_, err := malgrain.Render(t.Context(), []string{second}, t.TempDir(), malgrain.RenderOptions{})
	requireError(t, err, "were resized")
}
