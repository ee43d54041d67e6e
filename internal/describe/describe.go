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

	"github.com/malgrain/malgrain/internal/source"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/plot"
)

// A Record is all that is kept of a sample once its bytes are gone.
type Record struct {
	SHA256 [sha256.Size]byte
	Size   int64
	// Exact holds the features as computed, and Values at the precision that classifiers take.
	Exact     []float64
	Values    []float32
	Signature likeness.Signature
	Thumbnail Thumbnail
	// Caveat is the gravest that applies, or "". Warnings words each one, and what else a user should know.
	Caveat   Caveat
	Warnings []string
	// Image marks a sample that was read as bytes, but may be a plot.
	Image bool
}

// A Describer makes records. It is safe for concurrent use.
type Describer struct {
	Input    Input
	Layout   *plot.Layout // nil for plots of unknown layout
	Features Features
	// ValuesOnly leaves out the hash, the signature and the caveats.
	ValuesOnly bool
	Thumbnails bool
	// Spent, if it has an element for each descriptor, sums the nanoseconds that each takes.
	Spent []atomic.Int64
}

// New takes options whose Input is decided.
func New(o Options, features Features) (*Describer, error) {
	if name := features.raw(); name != "" && o.Input == Plots {
		return nil, fmt.Errorf("the descriptor %s needs raw files, not plots", name)
	}
	return &Describer{Input: o.Input, Layout: o.Layout, Features: features}, nil
}

// inFlight bounds the bytes of samples that the whole process holds at once.
var inFlight = source.NewBudget(1 << 30)

// Reader returns one that keeps as much of a sample as d needs, and opens no archive.
func (d *Describer) Reader() *source.Reader {
	r := &source.Reader{Budget: inFlight, Hash: !d.ValuesOnly}
	if d.Input == Bytes && d.Features.raw() == "" {
		r.Keep = d.Layout.MaxBytes
	}
	return r
}

// Unpacking says how archives are opened.
type Unpacking struct {
	Passwords     []string
	MaxMemberSize int64
}

// Unpacker returns a Reader that opens archives.
func (d *Describer) Unpacker(u Unpacking) *source.Reader {
	r := d.Reader()
	r.Archives, r.Passwords, r.MaxMember = true, u.Passwords, u.MaxMemberSize
	return r
}

// DescribeItem is Describe for an item that stands for one sample.
func (d *Describer) DescribeItem(ctx context.Context, r *Record, item source.Item) error {
	return d.ReadOne(ctx, item, func(s *source.Sample) error { return d.Describe(ctx, r, s) })
}

// ReadOne calls use with the one sample that an item stands for.
func (d *Describer) ReadOne(ctx context.Context, item source.Item, use func(*source.Sample) error) error {
	return source.ReadTree(ctx, d.Reader(), item, nil, func(s *source.Sample) error {
		if s.Err != nil {
			return s.Err
		}
		return use(s)
	}).Value
}

// ErrMisfit is the error for a plot that the layout cannot have drawn.
var ErrMisfit = errors.New("does not fit the layout")

// Describe fills r, whose memory it reuses. An empty sample gives plot.ErrEmpty. After ErrMisfit, r is whole all the same.
func (d *Describer) Describe(ctx context.Context, r *Record, s *source.Sample) error {
	n := d.Features.Len()
	*r = Record{SHA256: s.SHA256, Size: s.Size, Exact: slices.Grow(r.Exact[:0], n)[:n], Values: slices.Grow(r.Values[:0], n)[:n]}
	return d.WithPicture(ctx, s, func(p plot.Picture) error {
		if !d.ValuesOnly {
			r.Signature = likeness.Of(ctx, p)
			d.addCaveats(r, s, p)
		}
		if d.Thumbnails {
			r.Thumbnail = NewThumbnail(p)
		}
		if err := d.addValues(ctx, r, s.Data, p); err != nil {
			return err
		}
		return d.CheckFit(p)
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
	return ctx.Err()
}

var decoders = sync.Pool{New: func() any { return new(plot.Decoder) }}

// WithPicture calls use with the sample's picture, which is valid only during the call.
func (d *Describer) WithPicture(ctx context.Context, s *source.Sample, use func(plot.Picture) error) (err error) {
	defer func() { // one hostile file must not end a run or a server
		if problem := recover(); problem != nil {
			err = fmt.Errorf("internal error, please report it: %v", problem)
		}
	}()
	var picture plot.Picture
	switch {
	case s.Size == 0:
		return plot.ErrEmpty
	case d.Input == Bytes:
		picture, err = d.Layout.Draw(s.Data, s.Size)
	default:
		decoder := decoders.Get().(*plot.Decoder)
		defer decoders.Put(decoder)
		if err = s.Reserve(ctx, plot.DecodedSize(s.Data)); err == nil {
			picture, err = decoder.Decode(s.Data)
		}
	}
	if err != nil {
		return err
	}
	return use(picture)
}

// CheckFit reports a plot that the layout cannot have drawn.
func (d *Describer) CheckFit(p plot.Picture) error {
	l := d.Layout
	if l == nil || d.Input == Bytes {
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
