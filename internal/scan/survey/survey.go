// Package survey maps where things lie in a file: its plot, its entropy and its sections.
package survey

import (
	"cmp"
	"context"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/entropy"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

const (
	surveyWidth, surveyHeight = 512, 768

	maxEntropyBands = 512
	minEntropyStep  = 256
	// minEntropyWindow lets random bytes come close to 8 bits, which fewer cannot.
	minEntropyWindow = 1024
)

// Of maps a sample whose picture is p. It also returns the inert twin of p, at full size and for as long as p is valid.
func Of(ctx context.Context, d *describe.Describer, s *source.Sample, p plot.Picture) (_ *result.Survey, inert plot.Picture, err error) {
	v := &result.Survey{Width: p.Width, Height: p.Height, Partial: d.IsPartial(s.Size, p), EntropyBits: 8}
	var stream []byte // the bytes that the picture shows
	if d.Input == input.Bytes {
		// A program is read whole, but drawn only so far.
		stream = s.Data[:min(int64(len(s.Data)), cmp.Or(d.Layout.MaxBytes, s.Size))]
		// The lower bits go before any resizing: a plot that was enlarged would still tell of them.
		layout := d.Layout.Inert()
		layout.Resize = [2]int{}
		inert, err = layout.Draw(stream, s.Size)
		if err != nil {
			return nil, inert, err
		}
		v.Offsets = true
		v.Span = int64(inert.Width * inert.Height * layout.Channels)
		v.Unread = s.Size - int64(len(stream))
		if d.Layout.Resize != [2]int{} {
			inert = plot.Resize(inert, p.Width, p.Height)
		}
	} else {
		if err := s.Reserve(ctx, int64(p.Len())); err != nil {
			return nil, inert, err
		}
		stream = p.Bytes(new([]byte), 0, p.Len())
		inert = p.Inert()
		v.Offsets = d.HasOffsets(p)
		v.Span = int64(p.Len())
		if v.Offsets && d.Layout.Bits == 4 {
			v.EntropyBits = 4
		}
	}
	v.Read = int64(len(stream))
	v.Plot = plot.Resize(inert, min(p.Width, surveyWidth), min(p.Height, surveyHeight)).Inert()
	addEntropy(ctx, v, stream)

	var rowPadding int64 // the most that can fill the last row of a plot that came drawn
	if d.Input == input.Plots {
		rowPadding = int64(p.Width*p.Channels) - 1
	}
	addSections(v, stream, rowPadding)
	return v, inert, ctx.Err()
}

func addEntropy(ctx context.Context, v *result.Survey, stream []byte) {
	v.EntropyStep = max(minEntropyStep, (v.Read+maxEntropyBands-1)/maxEntropyBands)
	window := min(max(v.EntropyStep, minEntropyWindow), v.Read)
	for at := int64(0); at < v.Read && ctx.Err() == nil; at += v.EntropyStep {
		centred := at - (window-v.EntropyStep)/2
		start := min(max(centred, 0), v.Read-window)
		v.Entropy = append(v.Entropy, entropy.Of(stream[start:][:window]))
	}
}

func addSections(v *result.Survey, stream []byte, rowPadding int64) {
	program := pe.Parse(stream)
	if program == nil || !v.Offsets {
		return
	}
	for _, part := range program.Parts(v.Read + v.Unread) {
		isRowPadding := part.Kind == pe.Overlay && part.End-part.Start <= rowPadding
		if !isRowPadding {
			v.Sections = append(v.Sections, result.Part{Name: part.Name, Kind: string(part.Kind), Start: part.Start, End: part.End})
		}
	}
}
