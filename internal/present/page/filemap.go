package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/result"
)

// The plot's height in lines of text follows its shape, as far as it stays readable.
const minMapLines, squareMapLines, maxMapLines = 9, 24, 32

// A gap is drawn if it takes at least one in maxGapsShown of the plot's height.
const maxGapsShown = 1000

// A fileMap is a survey laid out as the plot with its regions, the entropy strip and the sections, side by side.
type fileMap struct {
	*result.Survey
	Lines int
	// Aspect is the width of a small figure of the plot, over its height.
	Aspect float64
	// Outline is the entropy strip as an SVG polygon in the unit square.
	Outline string
	Parts   []part
	Regions []region
	// Gaps holds what was left out, as far as the plot shows it.
	Gaps []band
}

// A band is a stretch of the plot's height, which is 1.
type band struct{ Top, Height float64 }

type region struct {
	result.Region
	band
	Rank int
	// Size is in bytes, and Last is the last byte or row.
	Size, Last int64
}

// A part is a section, and where it lies on the plot. Its Height is 0 if it was not read.
type part struct {
	result.Part
	band
	Colour   int
	Size     int64
	Entropy  string // empty for what is no section
	Labelled bool
	Cut      bool // some of it was not read
}

func newFileMap(e *result.Explanation) *fileMap {
	v := e.Survey
	m := &fileMap{Survey: v, Lines: min(max(squareMapLines*v.Height/v.Width, minMapLines), maxMapLines)}
	m.Aspect = squareMapLines / float64(m.Lines)
	place := func(offset int64) float64 { return float64(min(offset, v.Read)) / float64(v.Span) }
	between := func(start, end int64) band { return band{place(start), place(end) - place(start)} }

	var outline strings.Builder
	for i, bits := range v.Entropy {
		start := int64(i) * v.EntropyStep
		fmt.Fprintf(&outline, " %.3f,%.4f %.3[1]f,%.4[3]f", bits/float64(v.EntropyBits), place(start), place(start+v.EntropyStep))
	}
	m.Outline = fmt.Sprintf("0,0%s 0,%.4f", &outline, place(v.Read))

	entropies := map[int64]string{}
	if e.Facts != nil {
		for _, s := range e.Facts.Sections {
			if s.Size > 0 {
				entropies[s.Offset] = fmt.Sprintf("%.2f", s.Entropy)
			}
		}
	}
	for _, s := range v.Sections {
		b := between(s.Start, s.End)
		m.Parts = append(m.Parts, part{
			Part:     s,
			band:     b,
			Colour:   slices.Index(result.PartKinds(), s.Kind),
			Size:     s.End - s.Start,
			Entropy:  entropies[s.Start],
			Labelled: b.Height*float64(m.Lines) >= 0.95, // a line of text fits
			Cut:      s.End > v.Read,
		})
	}
	for i, r := range e.Regions {
		b := between(r.Start, r.End)
		if !v.Offsets {
			b = band{float64(r.Start) / float64(v.Height), float64(r.End-r.Start) / float64(v.Height)}
		}
		m.Regions = append(m.Regions, region{Region: r, band: b, Rank: i + 1, Size: r.End - r.Start, Last: r.End - 1})
	}
	for _, gap := range e.LeftOut {
		b := between(gap.Start, gap.End)
		if b.Height*maxGapsShown >= 1 {
			m.Gaps = append(m.Gaps, b)
		}
	}
	return m
}

// Axis returns as many marks as the plot has room for.
func (m *fileMap) Axis() []result.Mark { return m.Marks(m.Lines / 3) }

// ReadShare returns how much of the file was read.
func (m *fileMap) ReadShare() float64 { return float64(m.Read) / float64(m.Read+m.Unread) }

// Shrunk reports whether the page shows fewer pixels than the plot has.
func (m *fileMap) Shrunk() bool { return m.Plot.Width < m.Width || m.Plot.Height < m.Height }
