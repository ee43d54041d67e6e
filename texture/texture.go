// Package texture describes a picture as a vector of numbers.
//
// Some descriptors read the picture in grey, with x running right and y down. GIST, LBP, DWT, GLCM and HOG
// have no single agreed form, so their settings are chosen among the usual ones. Time is linear in the
// number of pixels, and memory depends on the width alone.
//
// The others read the stream, which is the picture's samples row by row, with RGB interleaved. A nibble is a byte's
// upper four bits, which an inert plot keeps. Entropy is that of the nibbles, so it runs from 0 to 4 bits.
// Whatever lies beyond a small picture counts as 0.
package texture

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/plot"
)

// A descriptor is one way to describe a picture.
type descriptor struct {
	name string
	// version rises whenever the values change, so that a stored model or
	// table is never mixed with values that it was not made from.
	version int
	// columns names the values. It is a function to keep start-up free of the work.
	columns func() []string
	// describe sets every element of dst to a finite value. It reads the
	// picture in strips, and may return early once ctx is done.
	describe func(ctx context.Context, dst []float64, p plot.Picture)
}

// A Set is a list of descriptors whose values are joined into one vector.
// It is safe for concurrent use.
type Set struct {
	parts   []descriptor
	ends    []int // where each part's values end
	columns []string
}

// Names lists the descriptors that Parse knows.
func Names() []string { return namesOf(registry) }

func namesOf(descriptors []descriptor) []string {
	return slice.Map(descriptors, func(d descriptor) string { return d.name })
}

// Parse reads descriptor names joined by "+", such as "sfta+gabor".
// Letter case, spaces around a name and repeats make no difference.
func Parse(names string) (*Set, error) {
	s := &Set{}
	for name := range strings.SplitSeq(strings.ToLower(names), "+") {
		name = strings.TrimSpace(name)
		named := func(d descriptor) bool { return d.name == name }
		at := slices.IndexFunc(registry, named)
		if at < 0 {
			return nil, fmt.Errorf("unknown descriptor %q: choose from %s", name, strings.Join(Names(), ", "))
		}
		if !slices.ContainsFunc(s.parts, named) {
			s.parts = append(s.parts, registry[at])
			s.columns = append(s.columns, registry[at].columns()...)
			s.ends = append(s.ends, len(s.columns))
		}
	}
	return s, nil
}

// String returns the set in the form that Parse reads.
func (s *Set) String() string { return strings.Join(namesOf(s.parts), "+") }

// Len returns the number of values.
func (s *Set) Len() int { return len(s.columns) }

// Columns names each value.
func (s *Set) Columns() []string { return slices.Clone(s.columns) }

// A Part is one descriptor's place in a Set's vector.
type Part struct {
	Name       string
	Version    int
	Start, End int // the values are vector[Start:End]
}

// Parts lists the set's descriptors in order.
func (s *Set) Parts() []Part {
	parts, start := make([]Part, len(s.parts)), 0
	for i, d := range s.parts {
		parts[i] = Part{Name: d.name, Version: d.version, Start: start, End: s.ends[i]}
		start = s.ends[i]
	}
	return parts
}

// DescribeTo fills dst, which must hold Len values. It fails only if ctx ends first.
func (s *Set) DescribeTo(ctx context.Context, dst []float64, p plot.Picture) error {
	start := 0
	for i, d := range s.parts {
		d.describe(ctx, dst[start:s.ends[i]], p)
		start = s.ends[i]
	}
	return ctx.Err()
}
