package describe

import (
	"context"

	"github.com/malgrain/malgrain/internal/file/packer"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
)

// sizeable is the fewest bytes that matter: a smaller file has too little texture to go by, and a smaller overlay sways no verdict.
const sizeable = 4096

// A Form is a sample as it is described: whole, or a program without what is attached to it.
type Form struct {
	Data []byte // the first bytes at least, as in a source.Sample
	Size int64
	// File is what the descriptors of raw bytes read.
	File []byte
	// Wrapper names the packer, installer or archive that the form shows in place of its content, if it does.
	Wrapper string
	// CopiesOnly marks a form whose looks are no evidence, but which may be a near-copy of a training sample.
	CopiesOnly bool

	program  *pe.File  // of the whole file
	filler   []pe.Span // what Form left out of it, if Form looked
	isPacked bool      // the Wrapper holds the program in its sections, not in its overlay
	packer   string    // one whose looks count, unlike a Wrapper's
}

func (f Form) with(data []byte) Form {
	f.Data, f.Size = data, int64(len(data))
	return f
}

// whole returns the sample as it is.
func (d *Describer) whole(s *source.Sample) Form {
	f := Form{Data: s.Data, Size: s.Size, File: s.Data}
	if d.Input == Plots {
		return f
	}
	if f.program = pe.Parse(s.Data); f.program != nil {
		if name, kind := packer.Of(f.program, s.Data); kind == packer.Telling {
			f.packer = name
		} else {
			f.Wrapper, f.isPacked = name, kind == packer.Packer
		}
	}
	if s.Packer || f.program == nil && s.Unopened != "" && s.Unopened == s.Format && !s.Package {
		f.Wrapper = s.Format
	}
	return f
}

// Form returns the sample as training sees it. A wrapper stays whole, since all that it wraps share its stub.
func (d *Describer) Form(ctx context.Context, s *source.Sample) (_ Form, err error) {
	defer catch(&err)
	f := d.whole(s)
	if d.WholeFiles || f.program == nil || f.Wrapper != "" {
		return f, nil
	}
	f.filler = f.program.Filler()
	return f.without(ctx, s, f.filler)
}

func (f Form) without(ctx context.Context, s *source.Sample, spans []pe.Span) (Form, error) {
	if len(spans) > 0 && spans[0].Start < f.program.End() { // it takes a copy
		if err := s.Reserve(ctx, int64(len(s.Data))); err != nil {
			return f, err
		}
	}
	return f.with(f.program.Without(spans)), nil
}

// Forms returns each form that a scan judges, training's own first.
func (d *Describer) Forms(ctx context.Context, s *source.Sample) (_ []Form, err error) {
	defer catch(&err)
	first, err := d.Form(ctx, s)
	forms := []Form{first}
	if err != nil || first.program == nil || first.Wrapper != "" && (!first.isPacked || s.Archive) {
		return forms, err
	}
	add := func(spans []pe.Span) error {
		f, err := first.without(ctx, s, spans)
		f.File = f.Data
		forms = append(forms, f)
		return err
	}
	filler, amount := first.filler, int64(0)
	if d.WholeFiles || first.Wrapper != "" { // Form has not looked
		filler = first.program.Filler()
	}
	for _, span := range filler {
		amount += span.End - span.Start
	}
	if first.Wrapper != "" {
		if amount >= sizeable { // without it, this may be a near-copy
			err = add(filler)
		}
		return forms, err
	}
	if raw := d.Features.raw() != ""; amount >= sizeable && (d.WholeFiles || raw) { // the first form saw the filler
		forms[0].CopiesOnly = !raw
		err = add(filler)
	}
	if start := first.program.Addition(); start > 0 && s.Size-start >= sizeable && err == nil {
		err = add(append(filler, pe.Span{Start: start, End: int64(len(s.Data))}))
	}
	return forms, err
}
