package report

import (
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
)

// A Document is an evaluation's tables and charts, defined once for every format.
// Its text is raw: each format makes it safe. That in its figures is safe already.
type Document struct {
	Title    string
	Sections []Section
}

// A Medium is where a document is shown. Each has room for all that those before it show.
type Medium int

// The media.
const (
	Terminal Medium = iota
	Print           // Markdown and LaTeX
	Page
	Folder // of figures
)

// A Section is shown in the order of its fields. Any of them may be empty.
type Section struct {
	// From is the first medium that shows it.
	From  Medium
	Title string
	// Guide says how to read it. A terminal leaves it out.
	Guide string
	Lines []string
	Table *Table
	// Figures are shown where they can be. ReplaceTable says that they then make the table needless.
	Figures      []chart.Figure
	ReplaceTable bool
	Notes        []string
}

func (s Section) isOnlyFigures() bool { return s.Table == nil && len(s.Lines) == 0 }

// textAbove returns the paragraphs above the table.
func (s Section) textAbove() []string {
	if s.Guide == "" {
		return s.Lines
	}
	return append([]string{s.Guide}, s.Lines...)
}

// In returns the sections that a medium shows.
func (d Document) In(m Medium) []Section {
	return slice.Filter(d.Sections, func(s Section) bool { return s.From <= m })
}

// Figures lists the figures of all sections.
func (d Document) Figures() []chart.Figure {
	var figures []chart.Figure
	for _, s := range d.Sections {
		figures = append(figures, s.Figures...)
	}
	return figures
}

// Text returns the document for a terminal.
func (d Document) Text() string {
	var s sheet
	for _, section := range d.In(Terminal) {
		indent := ""
		if section.Title != "" {
			s.heading("%s", section.Title)
			indent = "  "
		}
		for _, line := range section.Lines {
			s.line("%s%s", indent, line)
		}
		if section.Table != nil {
			s.table(section.Table.texts())
		}
		for _, note := range section.Notes {
			s.line("%s%s", indent, note)
		}
	}
	return strings.TrimPrefix(s.String(), "\n")
}
