package describe

import (
	"cmp"
	"fmt"

	"github.com/malgrain/malgrain/internal/entropy"
	"github.com/malgrain/malgrain/internal/pe"
	"github.com/malgrain/malgrain/internal/source"
	"github.com/malgrain/malgrain/internal/unwrap"
	"github.com/malgrain/malgrain/plot"
)

// A Caveat is a reason why a sample's picture is not the whole story. It rules out the verdict Benign.
type Caveat string

// The caveats, gravest first.
const (
	PartlyRead Caveat = "partly read"
	Truncated  Caveat = "truncated"
	NotOpened  Caveat = "not opened"
	Tiny       Caveat = "tiny"
)

// tinySize is the size below which a file has too little texture to go by.
const tinySize = 4096

// ImageWarning is for a record whose Image is set.
const ImageWarning = "image: it was read as bytes; if it is a plot, set the input to plots"

func (d *Describer) addCaveats(r *Record, s *source.Sample, p plot.Picture) {
	add := func(caveat Caveat, detail string) {
		r.Caveat, r.Warnings = cmp.Or(r.Caveat, caveat), append(r.Warnings, string(caveat)+": "+detail)
	}
	if d.IsPartial(s.Size, p) {
		add(PartlyRead, fmt.Sprintf("only the first %d bytes were judged", d.Layout.MaxBytes))
	}
	if d.Input == Bytes {
		var appended []byte
		if f := pe.Parse(s.Data); f != nil {
			if appended = s.Data[min(f.ImageEnd(), int64(len(s.Data))):]; f.ImageEnd() > s.Size {
				add(Truncated, "its PE sections reach past its end")
			}
		}
		if format := unwrap.Unopened(s.Data, appended); format != "" && !s.Archive {
			add(NotOpened, "the files in its "+format+" archive were not judged")
		}
	}
	if d.Input == Bytes && s.Size < tinySize || d.Input == Plots && d.plotsKeepSize() && p.Len() < tinySize {
		add(Tiny, "under 4 KiB, with little texture to go by")
	}
	if d.Input == Bytes && entropy.LooksPacked(s.Data) {
		r.Warnings = append(r.Warnings, "packed: mostly compressed or encrypted, which hides what is inside")
	}
	if r.Image = d.Input == Bytes && plot.IsImage(s.Data); r.Image {
		r.Warnings = append(r.Warnings, ImageWarning)
	}
}

// plotsKeepSize reports whether a plot is known to have about as many samples as its file had bytes.
func (d *Describer) plotsKeepSize() bool { return d.Layout != nil && d.Layout.Resize == [2]int{} }

// IsPartial reports whether a picture may show only the start of its file, which has size bytes.
func (d *Describer) IsPartial(size int64, p plot.Picture) bool {
	switch {
	case d.Layout == nil || d.Layout.MaxBytes == 0:
		return false
	case d.Input == Bytes:
		return size > d.Layout.MaxBytes
	}
	// A plot does not say how long its file was, but a full one was almost surely cut.
	return d.plotsKeepSize() && int64(p.Len()) >= d.Layout.MaxBytes
}

// Doubt says why a sample that looks benign is not called so.
func Doubt(c Caveat) string {
	if c == Tiny {
		return "too small to judge (under 4 KiB)"
	}
	return "it looks benign, but is " + string(c)
}
