package evaluation

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
	"github.com/malgrain/malgrain/texture"
)

const (
	// maxExamples fill a page.
	maxExamples = 40
	exampleSide = 160
)

// reading returns o with the input and the layout under which the corpus was read.
func (c study) reading(o describe.Options) describe.Options {
	o.Layout = c.Layout
	o.WholeFiles = c.WholeFiles
	o.Input = input.Plots
	if c.FromRawFiles {
		o.Input = input.Bytes
	}
	return o
}

// examples draws the first sample of each of the first classes.
func (c study) examples(ctx context.Context, o describe.Options) []result.Example {
	drawer := &describe.Describer{Options: o}
	var examples []result.Example
	for class, label := range c.Labels {
		first := slices.Index(c.Classes, class)
		if first < 0 || len(examples) == maxExamples {
			continue
		}
		example := result.Example{Label: label}
		draw := func(p plot.Picture) error {
			// The lower bits go first: a tiny file is enlarged, and its blends would show them.
			inert := p.Inert()
			resized := plot.Resize(inert, exampleSide, exampleSide).Inert()
			pixels := slices.Clone(resized.Rows(new([]byte), 0, exampleSide)) // p is valid only during this call
			example.Borders = texture.BorderFigures(ctx, inert, exampleSide, exampleSide)
			var err error
			example.Picture, err = plot.NewPicture(exampleSide, exampleSide, resized.Channels, pixels)
			return err
		}
		_, err := drawer.ReadOne(ctx, c.Entries[first].Item, func(s *source.Sample) error { return drawer.WithPicture(ctx, s, draw) })
		if err == nil { // a file that has gone since costs only its place in a figure
			examples = append(examples, example)
		}
	}
	return examples
}
