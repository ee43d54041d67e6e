// Package render writes files' plots and views to a folder.
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/atomicfile"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/present/view"
	"github.com/malgrain/malgrain/internal/scan/survey"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// Options is malgrain.RenderOptions, which says what the fields mean.
type Options struct {
	describe.Options
	Inert bool
	View  view.View
}

// ErrPlotsAlready is the error for plots that would only be copied.
var ErrPlotsAlready = errors.New("these are plots already")

// Render is malgrain.Render.
func Render(ctx context.Context, paths []string, dir string, options Options) (iter.Seq[result.Rendered], error) {
	kind := cmp.Or(options.View, view.Plot)
	if !slices.Contains([]view.View{view.Plot, view.Entropy, view.Sections}, kind) {
		return nil, fmt.Errorf("unknown view %q: choose from plot, entropy, sections", kind)
	}
	layout := options.Layout
	if kind == view.Plot {
		options.Layout = nil // it describes the output, not the input
	}
	files, err := corpus.CollectFiles(ctx, paths, isOutputIn(dir), options.Options)
	if errors.Is(err, corpus.ErrNoFiles) && slices.ContainsFunc(paths, func(path string) bool { return atomicfile.IsWithin(dir, path) }) {
		return nil, fmt.Errorf("%w, but for any PNGs, which count as output in %s: choose another folder", err, dir)
	}
	if err != nil {
		return nil, err
	}
	target, vouched, err := options.targetLayout(files, layout)
	if err != nil {
		return nil, err
	}
	if files.Options.Input == input.Bytes {
		files.Options.Layout = &target
	}
	if vouched {
		err = claimFolder(dir, target)
	} else {
		err = claimWithoutLayout(dir)
	}
	if err != nil {
		return nil, err
	}
	artist := artist{Describer: &describe.Describer{Options: files.Options, ValuesOnly: true}, dir: dir, view: kind, layout: target}
	samples := withPlotNames(files.Samples, view.Suffix(kind))
	return func(yield func(result.Rendered) bool) {
		done := 0
		for out := range parallel.Ordered(ctx, options.Threads, samples, artist.render) {
			done++
			options.Report("drawing", done, files.Len)
			if !yield(out) {
				return
			}
		}
	}, nil
}

// An artist draws one view of each sample into a folder.
type artist struct {
	*describe.Describer
	dir    string
	view   view.View
	layout plot.Layout
}

// render takes a sample whose Name is that of its picture.
func (a artist) render(ctx context.Context, sample corpus.Sample) result.Rendered {
	path := filepath.Join(a.dir, filepath.FromSlash(sample.Name))
	heading := strings.TrimSuffix(sample.Name, view.Suffix(a.view))
	_, err := a.ReadOne(ctx, sample.Item, func(s *source.Sample) error {
		return a.WithPicture(ctx, s, func(p plot.Picture) error {
			if a.view == view.Plot {
				return a.writePlot(ctx, s, p, path)
			}
			mapped, _, err := survey.Of(ctx, a.Describer, s, p)
			if err != nil {
				return err
			}
			return writePicture(path, func(w io.Writer) error { return png.Encode(w, view.Draw(a.view, heading, mapped)) })
		})
	})
	return result.Rendered{Path: sample.Path, Plot: path, Err: err}
}

func (a artist) writePlot(ctx context.Context, s *source.Sample, p plot.Picture, path string) (err error) {
	if a.Input == input.Plots {
		p, err = redraw(ctx, s, p, a.layout)
	}
	if err != nil {
		return err
	}
	return writePicture(path, p.WritePNG)
}

// targetLayout returns the layout to draw under, and whether a layout.json may vouch that the files themselves would be drawn so.
func (o Options) targetLayout(files *corpus.Collection, asked *plot.Layout) (target plot.Layout, vouched bool, err error) {
	from := files.Options.Layout
	target = *cmp.Or(asked, from, describe.DefaultLayout())
	if o.Inert {
		target = target.Inert()
	}
	switch {
	case cmp.Or(o.View, view.Plot) != view.Plot:
		return target, false, nil
	case files.Options.Input == input.Bytes:
		return target, true, nil
	case from == nil && asked == nil:
		return target, false, ErrPlotsAlready
	case from == nil:
		o.Notef("these plots' own layout is not known, so the new ones get no %s", plot.LayoutFile)
		return target, false, nil
	case from.Resize != [2]int{}:
		return target, false, errors.New("these plots were resized, so they no longer show the bytes to draw afresh")
	}
	// What the old plots lack, the new ones lack too.
	if from.Inert() == *from {
		target = target.Inert()
	}
	if from.MaxBytes > 0 && (target.MaxBytes == 0 || from.MaxBytes < target.MaxBytes) {
		target.MaxBytes = from.MaxBytes
	}
	return target, true, nil
}

// redraw lays out the byte stream that a plot shows.
func redraw(ctx context.Context, s *source.Sample, p plot.Picture, layout plot.Layout) (plot.Picture, error) {
	if err := s.Reserve(ctx, int64(p.Len())); err != nil {
		return plot.Picture{}, err
	}
	return layout.Draw(p.Bytes(new([]byte), 0, p.Len()), int64(p.Len()))
}
