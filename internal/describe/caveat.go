package describe

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/entropy"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// ImageWarning is for a record whose Image is set.
const ImageWarning = "image: it was read as bytes; if it is a plot, set the input to plots"

// CaveatOf returns the gravest caveat that the opening of a sample gave, and its warning. It holds whoever judges the sample.
func CaveatOf(s *source.Sample) (result.Caveat, []string) {
	var r Record
	if s.StartOnly {
		r.addCaveat(result.PartlyRead, "it is past the limit of size, so only its start was judged")
	}
	r.addUnopened(s)
	r.addUnexplained(s)
	return r.Caveat, r.Warnings
}

func (r *Record) addUnopened(s *source.Sample) {
	if s.Unopened != "" {
		r.addCaveat(result.NotOpened, "not all that "+s.Unopened+" wraps in it was judged")
	}
}

func (r *Record) addUnexplained(s *source.Sample) {
	if hasUnexplainedBytes(s) {
		r.addCaveat(result.Unexplained, fmt.Sprintf("%d bytes in it belong to no program or member", s.Unexplained))
	}
}

// hasUnexplainedBytes lets a program pass with a small overlay, as linkers and signing tools leave many.
func hasUnexplainedBytes(s *source.Sample) bool {
	if s.Type == result.PE {
		return s.Unexplained >= sizeable && !s.Packer
	}
	return s.Unexplained > 0
}

func (r *Record) addCaveat(caveat result.Caveat, detail string) {
	r.Caveat = cmp.Or(r.Caveat, caveat)
	r.Warnings = append(r.Warnings, string(caveat)+": "+detail)
}

// addCaveats adds them gravest first.
func (d *Describer) addCaveats(r *Record, s *source.Sample, f Form, p plot.Picture) {
	isWrapped := f.Wrapper != ""
	if isWrapped {
		r.Wrapper = f.Wrapper
		r.Caveat = result.Wrapped // with no warning, as the verdict's reason tells of it
	}
	if !isWrapped && d.IsPartial(f.Size, p) {
		r.addCaveat(result.PartlyRead, fmt.Sprintf("only the first %d bytes were judged", d.Layout.MaxBytes))
	}
	if f.program != nil && f.program.ImageEnd() > s.Size {
		r.addCaveat(result.Truncated, "its PE sections reach past its end")
	} else if f.program != nil && f.program.IsCutInCertificate(s.Size) {
		r.addCaveat(result.Truncated, "it ends inside its certificate")
	}
	r.addUnopened(s)
	if !isWrapped && f.packer != "" {
		r.addCaveat(result.Packed, "by "+f.packer+", which hides what is inside")
	} else if !isWrapped && d.isProgram(f) && entropy.LooksPacked(f.Data) { // all files of some other formats are compressed
		r.addCaveat(result.Packed, "mostly compressed or encrypted, which hides what is inside")
	}
	if !isWrapped {
		r.addUnexplained(s)
	}
	if d.isTiny(f, p) {
		r.addCaveat(result.Tiny, "under 4 KiB, with little texture to go by")
	}
	r.ShowsProgram = f.program != nil && d.plotsKeepSize()
	r.Image = d.Input == input.Bytes && plot.IsImage(s.Data)
	if r.Image {
		r.Warnings = append(r.Warnings, ImageWarning)
	}
}

func (d *Describer) isProgram(f Form) bool {
	return d.Input == input.Bytes && (f.program != nil || bytes.HasPrefix(f.Data, []byte(elf.ELFMAG)))
}

func (d *Describer) isTiny(f Form, p plot.Picture) bool {
	if d.Input == input.Bytes {
		return f.Size < sizeable
	}
	return d.plotsKeepSize() && p.Len() < sizeable
}

// plotsKeepSize reports whether a plot is known to have about as many samples as its file had bytes.
func (d *Describer) plotsKeepSize() bool { return d.Layout != nil && d.Layout.Resize == [2]int{} }

// HasOffsets reports whether a place in a picture tells an offset in its file.
func (d *Describer) HasOffsets(p plot.Picture) bool {
	return d.Input == input.Bytes || d.plotsKeepSize() && d.Layout.Channels == p.Channels && d.checkFit(p) == nil
}

// IsPartial reports whether a picture may show only the start of its file, which has size bytes.
func (d *Describer) IsPartial(size int64, p plot.Picture) bool {
	switch {
	case d.Layout == nil || d.Layout.MaxBytes == 0:
		return false
	case d.Input == input.Bytes:
		return size > d.Layout.MaxBytes
	}
	// A plot does not say how long its file was, but a full one was almost surely cut.
	return d.plotsKeepSize() && int64(p.Len()) >= d.Layout.MaxBytes
}
