package render

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/present/view"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// content has every byte value, and fills 64 rows of 16.
func content() []byte {
	data := make([]byte, 1024)
	for i := range data {
		data[i] = byte(i)
	}
	return data
}

// withFiles moves the test to a new folder that holds content under each path.
func withFiles(t *testing.T, paths ...string) {
	t.Chdir(t.TempDir())
	for _, path := range paths {
		must(0, os.MkdirAll(filepath.Dir(path), 0o777))
		must(0, os.WriteFile(path, content(), 0o666))
	}
}

func ofWidth(width int) Options {
	return Options{Options: describe.Options{Layout: &plot.Layout{Channels: 1, Width: width}}}
}

func render(t *testing.T, dir string, o Options, paths ...string) []result.Rendered {
	return slices.Collect(must(Render(t.Context(), paths, dir, o)))
}

func pixelsOf(path string) []byte {
	picture := must(plot.Decode(must(os.ReadFile(path))))
	return picture.Bytes(new([]byte), 0, picture.Len())
}

func TestAPlotHoldsItsFileAndAnInertOneDoesNot(t *testing.T) {
	withFiles(t, "in/sub/a")
	options := ofWidth(16)
	render(t, "whole", options, "in")
	if !bytes.Equal(pixelsOf("whole/sub/a.png"), content()) || must(plot.LoadLayout("whole/layout.json")) != *options.Layout {
		t.Error("the plot or its layout is not the file's")
	}
	options.Inert = true
	render(t, "inert", options, "in")
	for i, pixel := range pixelsOf("inert/sub/a.png") {
		if pixel != byte(i)>>4*0x11 {
			t.Fatalf("pixel %d is %#x", i, pixel)
		}
	}
}

func TestPlotsAreDrawnAfreshAndStayInert(t *testing.T) {
	withFiles(t, "in/a")
	inert := ofWidth(16)
	inert.Inert = true
	render(t, "first", inert, "in")
	render(t, "second", ofWidth(32), "first")
	if want := ofWidth(32).Layout.Inert(); must(plot.LoadLayout("second/layout.json")) != want {
		t.Errorf("the new layout is not %v", want)
	}
	if !bytes.Equal(pixelsOf("second/a.png"), pixelsOf("first/a.png")) {
		t.Error("the plots show different bytes")
	}
	must(0, os.Remove("first/layout.json"))
	if _, err := Render(t.Context(), []string{"first"}, "third", Options{}); !errors.Is(err, ErrPlotsAlready) {
		t.Errorf("plots with no layout give %v", err)
	}
}

func TestNamesThatWouldCollideGetNumbers(t *testing.T) {
	withFiles(t, "one/a", "two/A", "three/a-2")
	var got []string
	for _, out := range render(t, "out", Options{}, "one/a", "two/A", "three/a-2") {
		got = append(got, filepath.Base(out.Plot))
	}
	if want := []string{"a.png", "A-2.png", "a-2-2.png"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARunNeitherReadsItsOutputNorReplacesASample(t *testing.T) {
	withFiles(t, "in/a", "in/b", "in/out/b.png")
	for range 2 {
		drawn := render(t, "in/out", Options{}, "in")
		if len(drawn) != 2 || drawn[0].Err != nil || drawn[1].Err == nil {
			t.Fatalf("got %v", drawn)
		}
	}
	if !bytes.Equal(must(os.ReadFile("in/out/b.png")), content()) {
		t.Error("a sample was replaced")
	}
}

func TestAFolderKeepsOneLayout(t *testing.T) {
	withFiles(t, "a")
	render(t, "out", ofWidth(16), "a")
	for name, options := range map[string]Options{"another layout": ofWidth(32), "a view": {View: view.Entropy}} {
		_, err := Render(t.Context(), []string{"a"}, "out", options)
		if err == nil || !strings.Contains(err.Error(), "choose another folder") {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
