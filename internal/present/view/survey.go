package view

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/entropy"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/plot"
)

const (
	surveyWidth, surveyHeight = 512, 768

	maxEntropyBands = 512
	minEntropyStep  = 256
	// minEntropyWindow lets random bytes come close to 8 bits, which fewer cannot.
	minEntropyWindow = 1024
)

// A Survey shows where things lie in a sample. Its size is bounded, and no program can be rebuilt from it.
type Survey struct {
	// Plot is the sample's plot at four bits a byte, shrunk if it is large.
	Plot plot.Picture
	// Width and Height are the plot's before it was shrunk.
	Width, Height int

	// Span is how many bytes lie between the plot's top and bottom, and Read is that without the last row's padding.
	Span, Read int64
	// Offsets says that those are bytes of the file. They are not for a plot that came resized, or with no layout.
	Offsets bool
	// Partial says that the file goes on, or for a plot may go on, past the layout's MaxBytes.
	Partial bool
	// Unread is by how many bytes, if that is known.
	Unread int64

	// Entropy holds bits a byte, out of EntropyBits, at each EntropyStep bytes.
	Entropy     []float64
	EntropyStep int64
	EntropyBits int
	// Sections is empty unless a PE file's headers could be read.
	Sections []pe.Part
}

// A Mark labels a place on a plot, from 0 at its top to 1 at its bottom.
type Mark struct {
	Label string
	At    float64
}

// Marks returns up to count round file offsets or, where those are not known, row numbers.
func (v *Survey) Marks(count int) (marks []Mark) {
	span, format := v.Span, "0x%X"
	if !v.Offsets {
		span, format = int64(v.Height), "%d"
	}
	step := int64(1) << bits.Len64(uint64((span-1)/int64(min(max(count, 1), v.Height))))
	for at := int64(0); at < span; at += step {
		marks = append(marks, Mark{fmt.Sprintf(format, at), float64(at) / float64(span)})
	}
	return marks
}

// Of maps a sample whose picture is p. It also returns the inert twin of p, at full size and for as long as p is valid.
func Of(ctx context.Context, d *describe.Describer, s *source.Sample, p plot.Picture) (*Survey, plot.Picture, error) {
	v := &Survey{Width: p.Width, Height: p.Height, Partial: d.IsPartial(s.Size, p), EntropyBits: 8}
	inert, stream, size := p.Inert(), s.Data, s.Size
	if d.Input == input.Bytes {
		if most := d.Layout.MaxBytes; most > 0 { // a program is read whole, but drawn only so far
			stream = stream[:min(int64(len(stream)), most)]
		}
		// The lower bits go before any resizing: a plot that was enlarged would still tell of them.
		layout := d.Layout.Inert()
		resize := layout.Resize
		layout.Resize = [2]int{}
		var err error
		if inert, err = layout.Draw(stream, size); err != nil {
			return nil, p, err
		}
		v.Offsets, v.Span = true, int64(inert.Width*inert.Height*layout.Channels)
		if resize != [2]int{} {
			inert = plot.Resize(inert, p.Width, p.Height)
		}
	} else {
		if err := s.Reserve(ctx, int64(p.Len())); err != nil {
			return nil, p, err
		}
		stream, size, v.Span = p.Bytes(new([]byte), 0, p.Len()), int64(p.Len()), int64(p.Len())
		v.Offsets = d.HasOffsets(p)
		if v.Offsets && d.Layout.Bits == 4 {
			v.EntropyBits = 4
		}
	}

	v.Read, v.Unread = int64(len(stream)), size-int64(len(stream))
	v.Plot = plot.Resize(inert, min(p.Width, surveyWidth), min(p.Height, surveyHeight)).Inert()
	v.measureEntropy(ctx, stream)
	if f := pe.Parse(stream); f != nil && v.Offsets {
		v.Sections = f.Parts(size)
	}
	// A plot's padding is no overlay.
	if last := len(v.Sections) - 1; d.Input == input.Plots && last > 0 && v.Sections[last].Kind == pe.Overlay &&
		size-v.Sections[last].Start < int64(p.Width*p.Channels) {
		v.Sections = v.Sections[:last]
	}
	return v, inert, ctx.Err()
}

func (v *Survey) measureEntropy(ctx context.Context, stream []byte) {
	v.EntropyStep = max(minEntropyStep, (v.Read+maxEntropyBands-1)/maxEntropyBands)
	window := min(max(v.EntropyStep, minEntropyWindow), v.Read)
	for at := int64(0); at < v.Read && ctx.Err() == nil; at += v.EntropyStep {
		start := min(max(at-(window-v.EntropyStep)/2, 0), v.Read-window)
		v.Entropy = append(v.Entropy, entropy.Of(stream[start:][:window]))
	}
}
