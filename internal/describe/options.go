package describe

import (
	"errors"
	"fmt"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// Errors that a change of Options mends.
var (
	ErrNoLayout    = errors.New("its layout is not known, so it takes plots only; to read raw files, say how its plots were drawn")
	ErrOtherLayout = errors.New("the layouts differ")
)

// Options is malgrain.Options, which says what the fields mean.
type Options struct {
	Input      input.Kind
	Layout     *plot.Layout
	WholeFiles bool
	Threads    int
	Note       func(message string)
	Progress   func(stage string, done, total int)
}

// DefaultLayout returns the preset nataraj.
func DefaultLayout() *plot.Layout { return &plot.Layout{Channels: 1} }

// Check reports a field that is out of range.
func (o Options) Check() error {
	if o.Input != "" && o.Input != input.Bytes && o.Input != input.Plots {
		return fmt.Errorf("input %q is neither %q nor %q", o.Input, input.Bytes, input.Plots)
	}
	if o.Layout != nil {
		return o.Layout.Check()
	}
	return nil
}

// Notef tells the user something.
func (o Options) Notef(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// Report tells how far a stage has come.
func (o Options) Report(stage string, done, total int) {
	if o.Progress != nil {
		o.Progress(stage, done, total)
	}
}

// Counter returns a function that reports one more of total steps each time that it is called.
func (o Options) Counter(stage string, total int) func() {
	done := 0
	o.Report(stage, done, total)
	return func() {
		done++
		o.Report(stage, done, total)
	}
}

// A Method is how the samples of a model or a table were drawn.
type Method struct {
	Layout     *plot.Layout // nil if not known
	WholeFiles bool         // as plots always are
}

// Method returns how samples are drawn under o.
func (o Options) Method() Method { return Method{o.Layout, o.WholeFiles || o.Input == input.Plots} }

// Inheriting returns the options for samples that must be comparable with those of owner, a model or a table.
func (o Options) Inheriting(owner string, m Method) (Options, error) {
	if err := o.Check(); err != nil {
		return o, err
	}
	if o.WholeFiles && !m.WholeFiles {
		return o, fmt.Errorf("%s was not made from whole files", owner)
	}
	o.WholeFiles = m.WholeFiles
	if layout := m.Layout; layout != nil {
		if o.Layout != nil && *o.Layout != *layout {
			return o, fmt.Errorf("%w: %s has the layout %v, not %v", ErrOtherLayout, owner, layout, o.Layout)
		}
		o.Layout = new(*layout)
	}
	switch {
	case o.Input == "" && o.Layout != nil:
		o.Input = input.Bytes
	case o.Input == "":
		o.Input = input.Plots
	case o.Input == input.Bytes && o.Layout == nil:
		return o, fmt.Errorf("%s: %w", owner, ErrNoLayout)
	}
	return o, nil
}

// MethodOf returns how a model's training samples were drawn.
func MethodOf(info result.ModelInfo) Method {
	return Method{Layout: info.Layout, WholeFiles: !info.Programs}
}

// For returns the options under which a model sees samples.
func (o Options) For(model result.ModelInfo) (Options, error) {
	if model.Pretrained {
		o.Layout = nil // it draws no picture, so a layout is meant for another model
	}
	return o.Inheriting("the model", MethodOf(model))
}
