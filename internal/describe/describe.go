// Package describe turns a sample into its record. Training, scanning and every other job take this one way.
package describe

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/filetype"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// A Record is all that is kept of a sample once its bytes are gone.
type Record struct {
	SHA256 [sha256.Size]byte
	Size   int64
	// Type is that of a raw file. A table does not keep it.
	Type result.FileType
	// Exact holds the features as computed, and Values as classifiers take them: rounded and masked.
	Exact     []float64
	Values    []float32
	Signature likeness.Signature
	Thumbnail Thumbnail
	// Caveat is the gravest that applies, or "". Warnings words each one, and what else a user should know.
	Caveat   result.Caveat
	Warnings []string
	// Wrapper names the packer, installer or archive, for the caveat Wrapped. A table does not keep it.
	Wrapper string
	// ShowsProgram marks a PE file that was drawn with its magic number unblurred. A table does not keep it.
	ShowsProgram bool
	// Unwrapped marks a sample that was the only file in its item.
	Unwrapped bool
	// Image marks a sample that was read as bytes, but may be a plot.
	Image bool
}

// A Describer makes records. It is safe for concurrent use.
type Describer struct {
	Options  // with Input decided, and Layout nil only for plots of unknown layout
	Features Features
	// ValuesOnly leaves out the hash, the signature and the caveats.
	ValuesOnly bool
	// NoSignature leaves out only that.
	NoSignature bool
	Thumbnails  bool
	// Spent, if it has an element for each descriptor, sums the nanoseconds that each takes.
	Spent []atomic.Int64
}

// New takes options whose Input is decided.
func New(o Options, features Features) (*Describer, error) {
	if name := features.raw(); name != "" && o.Input == input.Plots {
		return nil, fmt.Errorf("the descriptor %s needs raw files, not plots", name)
	}
	return &Describer{Options: o, Features: features}, nil
}

// ErrMisfit is the error for a plot that the layout cannot have drawn.
var ErrMisfit = errors.New("does not fit the layout")

// Describe describes a sample in the form that training sees.
func (d *Describer) Describe(ctx context.Context, r *Record, s *source.Sample) error {
	f, err := d.Form(ctx, s)
	if err != nil {
		return err
	}
	err = d.DescribeForm(ctx, r, s, f)
	if d.Input == input.Bytes && !d.ValuesOnly {
		r.Type = filetype.Of(s.Data)
	}
	return err
}

// DescribeForm fills r, whose memory it reuses. An empty sample gives plot.ErrEmpty. After ErrMisfit, r is whole all the same.
func (d *Describer) DescribeForm(ctx context.Context, r *Record, s *source.Sample, f Form) error {
	n := d.Features.Len()
	*r = Record{SHA256: s.SHA256, Size: s.Size, Exact: slices.Grow(r.Exact[:0], n)[:n], Values: slices.Grow(r.Values[:0], n)[:n]}
	return d.withPicture(ctx, s, f, func(p plot.Picture) error {
		if !d.ValuesOnly && !d.NoSignature {
			r.Signature = likeness.Of(ctx, p)
		}
		if !d.ValuesOnly {
			d.addCaveats(r, s, f, p)
		}
		if d.Thumbnails {
			r.Thumbnail = NewThumbnail(p)
		}
		if err := d.addValues(ctx, r, f.File, p); err != nil {
			return err
		}
		return d.checkFit(p)
	})
}

func (d *Describer) addValues(ctx context.Context, r *Record, file []byte, p plot.Picture) (err error) {
	for i, part := range d.Features {
		start := time.Now()
		if dst := r.Exact[part.Start:part.End]; part.ofBytes != nil {
			err = part.ofBytes(ctx, dst, file)
		} else {
			err = part.ofPicture(ctx, dst, p)
		}
		if err != nil {
			return err
		}
		if d.Spent != nil {
			d.Spent[i].Add(int64(time.Since(start)))
		}
	}
	for i, v := range r.Exact {
		r.Values[i] = float32(v)
	}
	d.Features.Mask(r.Values, d.Method())
	return ctx.Err()
}

var decoders = sync.Pool{New: func() any { return new(plot.Decoder) }}

// WithPicture calls use with the whole sample's picture, which is valid only during the call.
func (d *Describer) WithPicture(ctx context.Context, s *source.Sample, use func(plot.Picture) error) error {
	return d.withPicture(ctx, s, Form{Data: s.Data, Size: s.Size}, use)
}

func (d *Describer) withPicture(ctx context.Context, s *source.Sample, f Form, use func(plot.Picture) error) (err error) {
	defer Catch(&err)
	var picture plot.Picture
	switch {
	case s.Size == 0:
		return plot.ErrEmpty
	case d.Input == input.Bytes:
		picture, err = d.Layout.Draw(f.Data, f.Size)
	default:
		decoder := decoders.Get().(*plot.Decoder)
		defer decoders.Put(decoder)
		if err := s.Reserve(ctx, plot.DecodedSize(s.Data)); err != nil {
			return err
		}
		picture, err = decoder.Decode(s.Data)
	}
	if err != nil {
		return err
	}
	return use(picture)
}

// Catch is deferred to turn a panic into an error: one hostile file must not end a run or a server.
func Catch(err *error) {
	if problem := recover(); problem != nil {
		*err = PanicError(problem)
	}
}

// PanicError words what recover returned.
func PanicError(problem any) error {
	return fmt.Errorf("internal error, please report it: %v", problem)
}

// checkFit reports a plot that the layout cannot have drawn.
func (d *Describer) checkFit(p plot.Picture) error {
	l := d.Layout
	if l == nil || d.Input == input.Bytes {
		return nil
	}
	fits := l.Width == 0 || l.Width == p.Width
	if l.Resize != [2]int{} {
		fits = l.Resize == [2]int{p.Width, p.Height}
	}
	if !fits || p.Channels > l.Channels {
		return fmt.Errorf("a %dx%d plot of %d channels %w %v", p.Width, p.Height, p.Channels, ErrMisfit, l)
	}
	return nil
}
