package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/plot"
)

// isOutputIn picks out the plots in dir, so that a run never reads, or overwrites, its own output.
func isOutputIn(dir string) func(path string) bool {
	lastFolder, inside := "", false
	return func(path string) bool {
		folder := filepath.Dir(path)
		if folder != lastFolder {
			lastFolder = folder
			inside = atomicfile.IsWithin(dir, folder)
		}
		return inside && (corpus.HasExtension(path, ".png") || atomicfile.IsDraft(path))
	}
}

// withPlotNames changes each Name to that of its plot. Names that would collide, on any file system, get a number.
func withPlotNames(samples iter.Seq[corpus.Sample], suffix string) iter.Seq[corpus.Sample] {
	return func(yield func(corpus.Sample) bool) {
		taken := map[string]int{}
		for sample := range samples {
			stem := strings.TrimSuffix(sample.Name, ".png")
			if sample.Path == "-" {
				stem = "stdin"
			}
			key := strings.ToLower(stem)
			name := stem
			for taken[strings.ToLower(name)] > 0 {
				taken[key]++
				name = fmt.Sprintf("%s-%d", stem, taken[key])
			}
			taken[strings.ToLower(name)] = 1
			sample.Name = name + suffix
			if !yield(sample) {
				return
			}
		}
	}
}

// claimFolder makes dir a folder of plots of one layout. Mixing layouts would mislead every model trained there.
func claimFolder(dir string, layout plot.Layout) error {
	if err := layout.Check(); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	file := filepath.Join(dir, plot.LayoutFile)
	existing, err := plot.LoadLayout(file)
	if err == nil && existing != layout {
		return fmt.Errorf("%s holds plots of the layout %v, not %v: choose another folder", dir, existing, layout)
	}
	if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	encoded, err := json.Marshal(layout)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(file, append(encoded, '\n'))
}

// claimWithoutLayout makes dir, unless its layout.json would vouch for pictures that it does not describe.
func claimWithoutLayout(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, plot.LayoutFile)); err == nil {
		return fmt.Errorf("%s holds plots for a model, which these pictures would spoil: choose another folder", dir)
	}
	return os.MkdirAll(dir, 0o777)
}

// writePicture replaces nothing but a picture: a sample may be named like one.
func writePicture(path string, encode func(io.Writer) error) error {
	if head := source.Head(path, 4); len(head) > 0 && string(head) != "\x89PNG" {
		return fmt.Errorf("its picture would replace %s, which is no PNG: choose another folder", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(path, func(f *os.File) error { return encode(f) })
}
