package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/pe"
	"github.com/malgrain/malgrain/internal/view"
)

// The plot's height in lines of text follows its shape, as far as it stays readable.
const minMapLines, squareMapLines, maxMapLines = 9, 24, 32

// A fileMap is a survey laid out as the plot, the entropy strip and the sections, side by side.
type fileMap struct {
	*view.Survey
	Lines int
	// Aspect is the width of a small figure of the plot, over its height.
	Aspect float64
	// Outline is the entropy strip as an SVG polygon in the unit square.
	Outline string
	Parts   []part
}

// A part is a section, and where it lies on the plot. Its Height is 0 if it was not read.
type part struct {
	pe.Part
	Colour      int
	Size        int64
	Top, Height float64
	Labelled    bool
	Cut         bool // some of it was not read
}

func newFileMap(v *view.Survey) *fileMap {
	m := &fileMap{Survey: v, Lines: min(max(squareMapLines*v.Height/v.Width, minMapLines), maxMapLines)}
	m.Aspect = squareMapLines / float64(m.Lines)
	place := func(offset int64) float64 { return float64(min(offset, v.Read)) / float64(v.Span) }

	var outline strings.Builder
	for i, bits := range v.Entropy {
		start := int64(i) * v.EntropyStep
		fmt.Fprintf(&outline, " %.3f,%.4f %.3[1]f,%.4[3]f", bits/float64(v.EntropyBits), place(start), place(start+v.EntropyStep))
	}
	m.Outline = fmt.Sprintf("0,0%s 0,%.4f", &outline, place(v.Read))

	for _, s := range v.Sections {
		height := place(s.End) - place(s.Start)
		m.Parts = append(m.Parts, part{
			Part: s, Colour: slices.Index(pe.Kinds(), s.Kind), Size: s.End - s.Start,
			Top: place(s.Start), Height: height, Labelled: height*float64(m.Lines) >= 0.95, Cut: s.End > v.Read,
		})
	}
	return m
}

// Axis returns as many marks as the plot has room for.
func (m *fileMap) Axis() []view.Mark { return m.Marks(m.Lines / 3) }

// ReadShare returns how much of the file was read.
func (m *fileMap) ReadShare() float64 { return float64(m.Read) / float64(m.Read+m.Unread) }

// Shrunk reports whether the page shows fewer pixels than the plot has.
func (m *fileMap) Shrunk() bool { return m.Plot.Width < m.Width || m.Plot.Height < m.Height }
