package describe

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"

	"github.com/malgrain/malgrain/internal/base/entropy"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/plot"
)

// A Caveat is a reason why a sample's picture is not the whole story. It rules out the verdict benign.
// Feature tables store these words.
type Caveat string

// The caveats, gravest first.
const (
	Wrapped     Caveat = "wrapped" // its looks are no evidence of malware either
	PartlyRead  Caveat = "partly read"
	Truncated   Caveat = "truncated"
	NotOpened   Caveat = "not opened"
	Packed      Caveat = "packed"
	Unexplained Caveat = "unexplained"
	Tiny        Caveat = "tiny"
)

// ImageWarning is for a record whose Image is set.
const ImageWarning = "image: it was read as bytes; if it is a plot, set the input to plots"

func (d *Describer) addCaveats(r *Record, s *source.Sample, f Form, p plot.Picture) {
	warn := func(caveat Caveat, detail string) { r.Warnings = append(r.Warnings, string(caveat)+": "+detail) }
	add := func(caveat Caveat, detail string) {
		r.Caveat = cmp.Or(r.Caveat, caveat)
		warn(caveat, detail)
	}
	r.ShowsProgram = f.program != nil && d.plotsKeepSize()
	if r.Wrapper = f.Wrapper; f.Wrapper != "" {
		r.Caveat = Wrapped // which the verdict's reason tells of
	}
	if d.IsPartial(f.Size, p) && f.Wrapper == "" {
		add(PartlyRead, fmt.Sprintf("only the first %d bytes were judged", d.Layout.MaxBytes))
	}
	if f.program != nil && f.program.ImageEnd() > s.Size {
		add(Truncated, "its PE sections reach past its end")
	} else if f.program != nil && f.program.IsCutInCertificate(s.Size) {
		add(Truncated, "it ends inside its certificate")
	}
	if s.Unopened != "" {
		add(NotOpened, "not all that "+s.Unopened+" wraps in it was judged")
	}
	if f.packer != "" && f.Wrapper == "" {
		add(Packed, "by "+f.packer+", which hides what is inside")
	} else if d.Input == Bytes && f.Wrapper == "" && entropy.LooksPacked(f.Data) {
		const detail = "mostly compressed or encrypted, which hides what is inside"
		if f.program != nil || bytes.HasPrefix(f.Data, []byte(elf.ELFMAG)) {
			add(Packed, detail)
		} else { // as all files of some formats are
			warn(Packed, detail)
		}
	}
	if s.Unexplained >= sizeable && f.Wrapper == "" && !s.Package {
		add(Unexplained, fmt.Sprintf("%d bytes in it belong to no program or member", s.Unexplained))
	}
	if d.Input == Bytes && f.Size < sizeable || d.Input == Plots && d.plotsKeepSize() && p.Len() < sizeable {
		add(Tiny, "under 4 KiB, with little texture to go by")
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
	switch c {
	case Tiny:
		return "too small to judge (under 4 KiB)"
	case NotOpened:
		return "it looks benign, but holds files that were not judged"
	case Unexplained:
		return "it looks benign, but has data attached that nothing explains"
	}
	return "it looks benign, but is " + string(c)
}
