package describe

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/source"
)

// inFlight bounds the bytes of samples that the whole process holds at once.
var inFlight = source.NewBudget(1 << 30)

// Unpacking says how archives are opened.
type Unpacking struct {
	Passwords     []string
	MaxMemberSize int64
}

// NewReader returns one that gives all of a sample and of every file inside it, with their hashes.
func NewReader(kind input.Kind, u Unpacking) *source.Reader {
	return &source.Reader{
		Budget:       inFlight,
		Hash:         true,
		Archives:     true,
		WrappersOnly: kind == input.Plots,
		Passwords:    u.Passwords,
		MaxMember:    u.MaxMemberSize,
	}
}

// Reader returns one that keeps only as much of each file as d needs.
func (d *Describer) Reader(u Unpacking) *source.Reader {
	r := NewReader(d.Input, u)
	r.Hash = !d.ValuesOnly
	if d.Input == input.Bytes && d.Features.raw() == "" {
		r.Keep = d.Layout.MaxBytes
	}
	return r
}

var errSeveralFiles = errors.New("an archive of several files is not one sample: unpack it")

// DescribeItem is Describe for an item of a data set.
func (d *Describer) DescribeItem(ctx context.Context, r *Record, item source.Item) error {
	unwrapped, err := d.ReadOne(ctx, item, func(s *source.Sample) error {
		if s.IsContainer() { // a scan would never judge its own bytes
			return errSeveralFiles
		}
		return d.Describe(ctx, r, s)
	})
	r.Unwrapped = unwrapped
	return err
}

// ReadOne calls use with the file that an item stands for: its [source.Tree.Sole], or else the item itself.
// A first member cannot be known to be the only one, so use may be called twice. The last call counts.
func (d *Describer) ReadOne(ctx context.Context, item source.Item, use func(*source.Sample) error) (unwrapped bool, err error) {
	reader := d.Reader(Unpacking{})
	reader.Archives = d.Input == input.Bytes && !d.WholeFiles
	reader.WrappersOnly = true
	var unread error
	files := 0
	source.ReadTree(ctx, reader, item, nil, func(s *source.Sample) (_ struct{}) {
		switch {
		case s.Depth == 0 && (s.Err != nil || unread != nil):
			err = cmp.Or(s.Err, unread)
		case s.Depth == 0:
			unwrapped = s.IsWrapper() && files == 1
			if !unwrapped {
				err = use(s)
			}
		case s.Err != nil:
			unread = cmp.Or(unread, fmt.Errorf("%s: %w", s.Path[len(item.Path)+len("!/"):], s.Err))
		case s.IsContentOf(item.Path) && !s.IsWrapper():
			files++
			if files == 1 {
				err = use(s)
			}
		}
		return
	})
	return unwrapped, err
}
