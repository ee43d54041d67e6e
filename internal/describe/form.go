package describe

import (
	"context"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/packer"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/result"
)

// sizeable is the fewest bytes that matter: a smaller file has too little texture to go by, and a smaller overlay sways no verdict.
const sizeable = 4096

// A Form is a sample as it is described: whole, or a program without what its author can attach at no cost.
// A program's filler is its overlay and its padding. Its addition is a last section that no header refers to.
type Form struct {
	Data []byte // the first bytes at least, as in a source.Sample
	Size int64
	// File is what the descriptors of raw bytes read.
	File []byte
	// Wrapper names the packer, installer or archive that the form shows in place of its content, if it does.
	Wrapper string
	// HasFiller marks a picture that filler may have swayed. Another form shows the program without it.
	HasFiller bool

	program  *pe.File // of the whole file
	isPacked bool     // the Wrapper holds the program in its sections, not in its overlay
	packer   string   // one whose looks count, unlike a Wrapper's
}

// Program returns the headers of the whole file, or nil if it is no PE file.
func (f Form) Program() *pe.File { return f.program }

// whole returns the sample as it is, with data for its bytes.
func (d *Describer) whole(s *source.Sample, data []byte) Form {
	f := Form{Data: data, File: data, Size: s.Size}
	if s.StartOnly || len(data) < len(s.Data) {
		f.Size = int64(len(data))
	}
	if d.Input == input.Plots {
		return f
	}
	f.program = pe.Parse(data)
	name, kind := packer.Of(f.program, data)
	if kind == packer.Telling {
		f.packer = name
	} else {
		f.Wrapper = name
		f.isPacked = kind == packer.Packer
	}
	isClosedArchive := f.program == nil && s.Unopened != "" && s.Unopened == s.Format && !s.Package
	wasUnpacked := s.Packer && s.Archive && s.Format == name // an installer's data alone could be appended to any program
	if wasUnpacked || isClosedArchive {
		f.Wrapper = s.Format
	}
	return f
}

// trainsWithoutFiller is false of a wrapper, which stays whole since all that it wraps share its stub.
func (d *Describer) trainsWithoutFiller(whole Form) bool {
	return whole.program != nil && !d.WholeFiles && whole.Wrapper == ""
}

// Form returns the sample as training sees it.
func (d *Describer) Form(ctx context.Context, s *source.Sample) (_ Form, err error) {
	defer Catch(&err)
	whole := d.whole(s, s.Data)
	if !d.trainsWithoutFiller(whole) {
		return whole, nil
	}
	return whole.without(ctx, s, whole.program.Filler())
}

// without leaves spans out of the form's Data, but not out of its File.
func (f Form) without(ctx context.Context, s *source.Sample, spans []pe.Span) (Form, error) {
	takesCopy := len(spans) > 0 && spans[0].Start < f.program.End()
	if takesCopy {
		if err := s.Reserve(ctx, int64(len(s.Data))); err != nil {
			return f, err
		}
	}
	f.Data = f.program.Without(spans)
	f.Size = int64(len(f.Data))
	return f, nil
}

// Forms returns each form that a scan judges, training's own first.
// A signature that is not trusted is left out of them all, since anyone can copy or make one.
func (d *Describer) Forms(ctx context.Context, s *source.Sample, signature result.Signature) (_ []Form, err error) {
	defer Catch(&err)
	data := s.Data
	if signature == result.Broken || signature == result.Untrusted {
		if err := s.Reserve(ctx, int64(len(data))); err != nil {
			return nil, err
		}
		data = pe.Parse(data).WithoutCertificate()
	}
	whole := d.whole(s, data)
	// An installer's overlay is its content, and what a packer held is judged as a member.
	isOnlyWrapper := whole.Wrapper != "" && (!whole.isPacked || s.Archive)
	if whole.program == nil || isOnlyWrapper {
		return []Form{whole}, nil
	}

	filler := whole.program.Filler()
	first := whole
	if d.trainsWithoutFiller(whole) {
		first, err = whole.without(ctx, s, filler)
		if err != nil {
			return nil, err
		}
	}
	var cuts [][]pe.Span // what each further form leaves out
	readsRawBytes := d.Features.raw() != ""
	if totalLength(filler) >= sizeable && (!d.trainsWithoutFiller(whole) || readsRawBytes) {
		first.HasFiller = whole.Wrapper == "" && !readsRawBytes
		cuts = append(cuts, filler)
	}
	start := whole.program.Addition()
	hasSizeableAddition := start > 0 && whole.Size-start >= sizeable
	if hasSizeableAddition && whole.Wrapper == "" {
		cuts = append(cuts, append(filler, pe.Span{Start: start, End: whole.Size}))
	}

	forms := []Form{first}
	for _, spans := range cuts {
		form, err := whole.without(ctx, s, spans)
		if err != nil {
			return nil, err
		}
		form.File = form.Data
		forms = append(forms, form)
	}
	return forms, nil
}

func totalLength(spans []pe.Span) (total int64) {
	for _, span := range spans {
		total += span.End - span.Start
	}
	return total
}
