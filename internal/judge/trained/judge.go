package trained

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// A Judge is a model, and its way of describing files.
type Judge struct {
	model     *Model
	describer *describe.Describer
}

// NewJudge implements [judge.Model].
func (m *Model) NewJudge(o describe.Options) (judge.ModelJudge, error) {
	describer, err := describe.New(o, m.Descriptors)
	if err != nil {
		return nil, err
	}
	return &Judge{model: m, describer: describer}, nil
}

// Name implements [judge.Judge].
func (*Judge) Name() string { return "trained model" }

// Covers implements [judge.Judge]. Data of no known format may be malware whose header was defaced, so the model looks at it too.
func (j *Judge) Covers(t result.FileType) bool {
	return t != result.Empty && (t == result.Data || j.wasTrainedOn(t))
}

// wasTrainedOn is true of every type where the types of the training files are not known, as for plots.
func (j *Judge) wasTrainedOn(t result.FileType) bool {
	return j.describer.Input == input.Plots || j.model.Types == nil || slices.Contains(j.model.Types, t)
}

// Judge implements [judge.Judge].
func (j *Judge) Judge(ctx context.Context, file *judge.File) (judge.Opinion, error) {
	a, _, err := j.assessForms(ctx, file)
	if err != nil && j.describer.Layout == nil && !plot.IsImage(file.Data) {
		err = fmt.Errorf("%w; the model: %w", err, describe.ErrNoLayout)
	}
	return a.Opinion, err
}

var records = sync.Pool{New: func() any { return new(describe.Record) }}

// assessForms returns the gravest assessment of any form of the file, and that form.
func (j *Judge) assessForms(ctx context.Context, file *judge.File) (Assessment, describe.Form, error) {
	forms, err := j.describer.Forms(ctx, file.Sample, file.Signature)
	if err != nil {
		return Assessment{}, describe.Form{}, err
	}
	record := records.Get().(*describe.Record)
	defer records.Put(record)

	var gravest Assessment
	var gravestForm describe.Form
	var plainScore *float64
	hasGravest := false
	for i, form := range forms {
		a, err := j.assess(ctx, record, file, form)
		if err != nil {
			return Assessment{}, describe.Form{}, err
		}
		if i == 0 {
			plainScore = a.PlainScore
		}
		// An overlay of random bytes makes harmless programs look malicious, so only a copy of known malware counts with its own.
		if form.HasFiller && !j.isKnownMalware(a, record) {
			continue
		}
		if !hasGravest || a.concern() > gravest.concern() {
			gravest = a
			gravestForm = form
			hasGravest = true
		}
		if gravest.Verdict == result.Malicious {
			break
		}
	}
	gravest.PlainScore = plainScore
	return gravest, gravestForm, nil
}

// concern orders the assessments of a file's forms. The model clears a file only if it knows, and clears, every one.
func (a Assessment) concern() int {
	switch {
	case a.Verdict == result.Benign && a.Caveat == "":
		return 0
	case a.Verdict == result.Benign:
		return 1
	case a.Abstains():
		return 2
	}
	return 2 + a.Verdict.Gravity()
}

// isKnownMalware reports a malicious near-copy of a training sample. A no may leave the file benign, so it takes an exact search.
func (j *Judge) isKnownMalware(a Assessment, record *describe.Record) bool {
	return a.Verdict == result.Malicious && j.model.isCopyOfMalware(j.model.exactIndex(), record)
}

// assess describes one form in record, and judges it.
func (j *Judge) assess(ctx context.Context, record *describe.Record, file *judge.File, form describe.Form) (Assessment, error) {
	err := j.describer.DescribeForm(ctx, record, file.Sample, form)
	if errors.Is(err, describe.ErrMisfit) {
		return Assessment{Opinion: judge.Opinion{Verdict: result.Unknown, Reason: judge.Misfit, Detail: err.Error()}}, nil
	}
	if err != nil {
		return Assessment{}, err
	}
	a := j.model.Assess(record.Values, record)
	if a.Verdict == result.Benign && !j.wasTrainedOn(file.Type) {
		a.Verdict = ""
		a.Reason = judge.Unfamiliar
		a.Score = nil
	}
	return a, nil
}
