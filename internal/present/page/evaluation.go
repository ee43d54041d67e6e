package page

import (
	"html/template"
	"io"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/result"
)

// Evaluation writes the page for an evaluation. It shows the samples' pictures if those were kept.
func Evaluation(w io.Writer, e *result.Evaluation) error {
	document := report.NewDocument(e, report.FileName)
	p := evaluationPage{Title: document.Title, Dataset: e.Dataset}
	for _, s := range document.In(report.Page) {
		p.Sections = append(p.Sections, sectionView{Section: s, Views: slice.Map(s.Figures, newFigureView)})
	}
	return write(w, "evaluation.html", p)
}

type evaluationPage struct {
	Title, Dataset string
	Sections       []sectionView
}

type sectionView struct {
	report.Section
	Views []figureView
}

// A figureView has either a drawing or a gallery, whose tiles a page can wrap to its width.
type figureView struct {
	Title   string
	Drawing template.HTML
	Gallery chart.Gallery
}

func newFigureView(f chart.Figure) figureView {
	if gallery, isGallery := f.Chart.(chart.Gallery); isGallery {
		return figureView{Title: f.Title, Gallery: gallery}
	}
	return figureView{Title: f.Title, Drawing: template.HTML(f.Element())} // package chart escapes all text
}
