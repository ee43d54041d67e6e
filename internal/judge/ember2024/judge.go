package ember2024

import (
	"cmp"
	"context"
	"sync"

	"github.com/malgrain/malgrain/ember"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

// featuresShown is how many of the weightiest features Explain gives.
const featuresShown = 10

// pdfDoubtFrom is the score that nine in ten malicious PDFs reach, by others' figures. A quarter of short harmless PDFs
// score between the lower threshold and this. There the model abstains, and leaves the file to the judge of structure.
const pdfDoubtFrom = 0.9

// A Judge is a model, and its way of describing files.
type Judge struct {
	*Model
	describer *describe.Describer
}

// NewJudge implements [judge.Model].
func (m *Model) NewJudge(o describe.Options) (judge.ModelJudge, error) {
	describer, err := describe.New(o, m.features)
	if err != nil {
		return nil, err
	}
	describer.NoSignature = true
	return &Judge{Model: m, describer: describer}, nil
}

// Name implements [judge.Judge].
func (*Judge) Name() string { return "EMBER2024" }

// Covers implements [judge.Judge].
func (j *Judge) Covers(t result.FileType) bool { return t == j.release.Type }

// Judge implements [judge.Judge].
func (j *Judge) Judge(ctx context.Context, file *judge.File) (judge.Opinion, error) {
	opinion, _, err := j.scoreForms(ctx, file)
	return opinion, err
}

var records = sync.Pool{New: func() any { return new(describe.Record) }}

// scoreForms judges the file by the form of it that scores highest, which it also returns.
func (j *Judge) scoreForms(ctx context.Context, file *judge.File) (judge.Opinion, describe.Form, error) {
	var highest describe.Form
	trees, err := j.trees()
	if err != nil {
		return judge.Opinion{}, highest, err
	}
	forms, err := j.describer.Forms(ctx, file.Sample, file.Signature)
	if err != nil {
		return judge.Opinion{}, highest, err
	}
	record := records.Get().(*describe.Record)
	defer records.Put(record)

	var o judge.Opinion
	for _, form := range forms {
		if err := j.describer.DescribeForm(ctx, record, file.Sample, form); err != nil {
			return judge.Opinion{}, highest, err
		}
		if file.Type == result.PE && !ember.IsPE(record.Values) { // the authors' parser would refuse it
			return judge.Abstain(judge.Unfamiliar), highest, nil
		}
		score := trees.Score(record.Values)
		o.PlainScore = cmp.Or(o.PlainScore, &score)
		if o.Score == nil || score > *o.Score {
			o.Score = &score
			highest = form
		}
		if o.Caveat == "" && record.Caveat != result.Tiny { // the model reads headers and strings, and needs no texture
			o.Caveat = record.Caveat
			o.Warnings = record.Warnings
		}
	}
	o.Thresholds = thresholdsFor(file, highest)
	o.Detail = highest.Wrapper
	return withVerdict(o), highest, nil
}

// withVerdict holds an opinion's score against its thresholds.
// The model was trained on packed files too, so a high score on one means something. A low one does not.
func withVerdict(o judge.Opinion) judge.Opinion {
	score, t := *o.Score, o.Thresholds
	isWrapped := o.Caveat == result.Wrapped
	switch {
	case score > t.MaliciousAbove:
		o.Verdict, o.Reason = result.Malicious, judge.HighScore
	case score > t.SuspiciousAbove && isWrapped:
		o.Verdict, o.Reason = result.Suspicious, judge.HighScoreIfPacked
	case score > t.SuspiciousAbove:
		o.Verdict, o.Reason = result.Suspicious, judge.UnusualScore
	case isWrapped:
		o.Verdict, o.Reason = result.Unknown, judge.Wrapped
		o.Score = nil
	case score >= t.BenignBelow && score < pdfDoubtFrom && Kind(t.Kind) == PDF:
		o.Verdict, o.Reason = "", judge.MiddlingScore
	case score >= t.BenignBelow:
		o.Verdict, o.Reason = result.Unknown, judge.MiddlingScore
	default:
		o.Verdict, o.Reason = result.Benign, judge.LowScore
	}
	return o
}

// Explain implements [judge.ModelJudge].
func (j *Judge) Explain(ctx context.Context, file *judge.File, evidence *result.Evidence) error {
	opinion, form, err := j.scoreForms(ctx, file)
	if err != nil || opinion.Score == nil {
		return err
	}
	var record describe.Record
	if err := j.describer.DescribeForm(ctx, &record, file.Sample, form); err != nil {
		return err
	}
	trees, err := j.trees()
	if err != nil {
		return err
	}
	reasons := trees.Reasons(record.Values)
	evidence.Reasons = append(evidence.Reasons, reasons[:min(len(reasons), featuresShown)]...)
	if evidence.Occlusion == nil { // otherwise the gaps are those of the model that gave the regions
		evidence.LeftOut = form.LeftOut(file.Sample)
	}
	return nil
}
