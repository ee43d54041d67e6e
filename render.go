package malgrain

import (
	"context"
	"iter"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/present/render"
	"github.com/malgrain/malgrain/internal/present/view"
	"github.com/malgrain/malgrain/result"
)

// RenderOptions configures Render.
type RenderOptions struct {
	Options
	// Inert keeps only the upper four bits of each byte, so that no program can be rebuilt from a plot.
	Inert bool
	// View is, if empty, PlotView.
	View View
}

// A View is a way to draw a file. Only PlotView is for models. The others are for people: they are
// inert, have axes and a legend, and are named so that they are never read as a data set's plots.
type View string

// The views.
const (
	PlotView     View = "plot"
	EntropyView  View = "entropy"
	SectionsView View = "sections"
)

// Rendered is the outcome of drawing one file. Package result lists its fields.
type Rendered = result.Rendered

// Render draws each file under paths as a PNG in dir, keeping the folders below each path, and
// writes the layout to dir's layout.json. The work is done as the results are ranged over.
// A plot given as input is taken as the byte stream that it shows, and drawn afresh.
// A view other than PlotView gets no layout.json, and shows such a plot as it is.
func Render(ctx context.Context, paths []string, dir string, options RenderOptions) (iter.Seq[Rendered], error) {
	return render.Render(ctx, paths, dir, render.Options{Options: describe.Options(options.Options), Inert: options.Inert, View: view.View(options.View)})
}
