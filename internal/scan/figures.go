package scan

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/ember"
	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/scan/survey"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
	"github.com/malgrain/malgrain/texture"
)

const figureWidth, figureHeight = 160, 224

// illustrate draws a file, and gathers the supporters' evidence. A file with no picture gets nothing: its Result says why.
func (s *Scanner) illustrate(ctx context.Context, file *judge.File, supporters []model) (*result.Figures, error) {
	drawer := &describe.Describer{Options: s.Options}
	uses := func(string) bool { return len(s.models) == 0 }
	isTrained := func(m model) bool { return !m.info.Pretrained }
	if at := slices.IndexFunc(supporters, isTrained); at >= 0 {
		drawer.Options = supporters[at].options
		uses = func(descriptor string) bool { return supporters[at].info.Versions[descriptor] > 0 }
	}
	if drawer.Input == input.Bytes && drawer.Layout == nil {
		drawer.Layout = describe.DefaultLayout()
	}

	var f *result.Figures
	err := drawer.WithPicture(ctx, file.Sample, func(p plot.Picture) error {
		f = new(result.Figures)
		mapped, inert, err := survey.Of(ctx, drawer, file.Sample, p)
		if err != nil {
			return err
		}
		f.Survey = mapped
		if uses("sfta") {
			f.Borders = texture.BorderFigures(ctx, inert, figureWidth, figureHeight)
		}
		if uses("gabor") {
			f.Responses = texture.GaborFigures(ctx, inert, figureWidth, figureHeight)
		}
		return nil
	})
	if f == nil {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if drawer.Input == input.Bytes && file.IsWhole() {
		f.Facts = new(facts.Of(ctx, file.Data))
	}
	for _, m := range supporters {
		if err := m.Explain(ctx, file, &f.Evidence); err != nil {
			return nil, err
		}
	}
	nameSections(f)
	for i, reason := range f.Reasons {
		f.Reasons[i].Text = ember.Words(reason, file.Data)
	}
	return f, nil
}

// nameSections gives each region the parts of the PE file that it touches.
func nameSections(f *result.Figures) {
	for i := range f.Regions {
		region := &f.Regions[i]
		for _, part := range f.Survey.Sections {
			if part.Start < region.End && region.Start < part.End {
				region.Sections = append(region.Sections, part.Name)
			}
		}
	}
}
