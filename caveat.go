package malgrain

import (
	"fmt"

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

// caveats returns the gravest that applies to a sample, or "", and a warning for each that does.
func (in *intake) caveats(s *source.Sample, p plot.Picture) (gravest Caveat, warnings []string) {
	add := func(caveat Caveat, detail string) {
		if warnings = append(warnings, string(caveat)+": "+detail); gravest == "" {
			gravest = caveat
		}
	}
	if in.partial(s.Size, p) {
		add(PartlyRead, fmt.Sprintf("only the first %d bytes were judged", in.layout.MaxBytes))
	}
	if in.input == Bytes {
		end := programEnd(s.Data)
		if end > s.Size {
			add(Truncated, "its PE sections reach past its end")
		}
		if in.reader.Archives && !s.Archive {
			var appended []byte
			if end > 0 {
				appended = s.Data[min(end, int64(len(s.Data))):]
			}
			if format := unwrap.Unopened(s.Data, appended); format != "" {
				add(NotOpened, "the files in its "+format+" archive were not judged")
			}
		}
	}
	if in.input == Bytes && s.Size < tinySize || in.input == Plots && in.plotsKeepSize() && p.Len() < tinySize {
		add(Tiny, "under 4 KiB, with little texture to go by")
	}
	return gravest, warnings
}

// programEnd returns where a PE file's sections claim to end, or 0 for any other file.
func programEnd(head []byte) (end int64) {
	if f := pe.Parse(head); f != nil {
		end = f.ImageEnd()
	}
	return end
}

// plotsKeepSize reports whether a plot is known to have about as many samples as its file had bytes.
func (in *intake) plotsKeepSize() bool { return in.layout != nil && in.layout.Resize == [2]int{} }

// partial reports whether a picture may show only the start of its file, which has size bytes.
func (in *intake) partial(size int64, p plot.Picture) bool {
	switch {
	case in.layout == nil || in.layout.MaxBytes == 0:
		return false
	case in.input == Bytes:
		return size > in.layout.MaxBytes
	}
	// A plot does not say how long its file was, but a full one was almost surely cut.
	return in.plotsKeepSize() && int64(p.Len()) >= in.layout.MaxBytes
}
