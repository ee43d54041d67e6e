package trained

import (
	"context"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

const (
	lookAlikesShown = 5
	// farthestLookAlike is the distance past which a neighbour's class is often not the sample's.
	farthestLookAlike = 0.7
)

// An explainer finds the evidence for an assessment of one form of a file.
type explainer struct {
	*Judge
	file       *judge.File
	form       describe.Form
	assessment Assessment
	evidence   *result.Evidence
}

// Explain implements [judge.ModelJudge]. Of several trained models, the first to be asked gives the evidence.
func (j *Judge) Explain(ctx context.Context, file *judge.File, evidence *result.Evidence) error {
	if evidence.Thumbnail.Len() > 0 {
		return nil
	}
	a, form, err := j.assessForms(ctx, file)
	if err != nil || a.Reason == judge.Wrapped || a.Reason == judge.Misfit {
		return err
	}
	e := explainer{Judge: j, file: file, form: form, assessment: a, evidence: evidence}
	evidence.LeftOut = form.LeftOut(file.Sample)
	if err := e.addNearest(ctx); err != nil {
		return err
	}
	if a.Caveat == result.Tiny && !a.Verdict.IsFlagged() {
		return nil
	}
	return j.describer.WithPicture(ctx, file.Sample, func(p plot.Picture) error { return e.addRegions(ctx, p) })
}

func (e explainer) addNearest(ctx context.Context) error {
	var record describe.Record
	d := describe.Describer{Options: e.describer.Options, Thumbnails: true}
	if err := d.DescribeForm(ctx, &record, e.file.Sample, e.form); err != nil {
		return err
	}
	e.evidence.Thumbnail, _ = record.Thumbnail.Picture()
	for _, neighbour := range likeness.Nearest(&record.Signature, e.model.Index.Signatures(), lookAlikesShown, 1) {
		alike, err := e.model.LookAlike(neighbour)
		if err != nil {
			return err
		}
		isOfNamedFamily := alike.Label == e.assessment.Family // which is near by its own radius
		if alike.Distance > farthestLookAlike && !isOfNamedFamily {
			continue
		}
		if alike.Label == e.model.ModelInfo.Benign {
			alike.Opposes = e.assessment.Verdict.IsFlagged()
		} else {
			alike.Opposes = e.assessment.Verdict == result.Benign
		}
		e.evidence.Nearest = append(e.evidence.Nearest, alike)
	}
	return nil
}
