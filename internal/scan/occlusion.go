package scan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/plot"
)

// regionGrain is the block of the default descriptors, and so the finest that they place anything.
const regionGrain = 256

// A Region is a part of a sample that swayed a model: bytes Start to End-1 of the file, or rows of a plot that has no offsets.
type Region struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Weight is by how much the natural log odds of what the region supports fall when it alone is set to zeros.
	Weight float64 `json:"weight"`
	// Without is the probability of that then.
	Without float64 `json:"probability_without"`
	// Sections names the parts of a PE file that it touches.
	Sections []string `json:"sections,omitempty"`
}

// Occlusion is what a model makes of a sample with parts of its picture blanked.
type Occlusion struct {
	// Model is the model's hash.
	Model string `json:"model"`
	// Supports is "malware", "benign" or, for a model with no benign class, the family. Probability is its, with nothing blanked.
	Supports    string  `json:"supports"`
	Probability float64 `json:"probability"`
	// InRows marks regions that count a plot's rows, not a file's bytes.
	InRows bool `json:"in_rows,omitempty"`
	// Uncalibrated marks weights that are in the classifier's own log odds, since no region moves the probability.
	Uncalibrated bool `json:"uncalibrated,omitempty"`
	// TooLarge marks a sample that was not searched.
	TooLarge bool `json:"too_large,omitempty"`
}

// An occluder scores a form with a span of it blanked.
type occluder struct {
	describer describe.Describer
	scorer    verdict.Scorer
	sample    *source.Sample
	// form's Data is a copy of intact.
	form   describe.Form
	intact []byte
	record describe.Record
	scores []float64
	err    error // the first
}

// newOccluder copies the size bytes that the vote's picture shows. p is the whole sample's picture.
func newOccluder(ctx context.Context, v *vote, sample *source.Sample, p plot.Picture, size int64) (*occluder, error) {
	if err := sample.Reserve(ctx, 2*size); err != nil {
		return nil, err
	}
	o := &occluder{describer: *v.voter.describer, scorer: v.voter.Judge.Scorer, sample: sample, form: v.form, scores: make([]float64, len(v.Probabilities))}
	if o.describer.ValuesOnly = true; o.describer.Input == describe.Plots { // its samples are drawn again, as bytes
		o.describer.Input, o.describer.Layout = describe.Bytes, &plot.Layout{Channels: p.Channels, Width: p.Width}
		o.form.Data, o.form.Size = p.Bytes(new([]byte), 0, p.Len()), size
	}
	o.intact = o.form.Data[:size]
	o.form.Data = slices.Clone(o.intact)
	return o, nil
}

// without returns each class's probability. They are valid until the next call, and mean nothing once err is set.
func (o *occluder) without(ctx context.Context, span pe.Span, c verdict.Calibration) []float64 {
	if o.err != nil {
		return o.scores
	}
	clear(o.form.Data[span.Start:span.End])
	if o.err = o.describer.DescribeForm(ctx, &o.record, o.sample, o.form); o.err == nil {
		o.scorer.PredictTo(o.scores, o.record.Values)
		c.Apply(o.scores)
	}
	copy(o.form.Data[span.Start:], o.intact[span.Start:span.End])
	return o.scores
}

// addRegions finds those behind a vote. p is the whole sample's picture, of which f has the survey.
func (f *Figures) addRegions(ctx context.Context, v *vote, sample *source.Sample, p plot.Picture) error {
	supports, isSupported := v.claim()
	f.Occlusion = &Occlusion{Model: v.voter.Info.Hash, Supports: supports, Probability: logistic(logOdds(v.Probabilities, isSupported)), InRows: !f.Survey.Offsets}
	search := regionSearch{size: int64(p.Len()), grain: regionGrain}
	if d := v.voter.describer; d.Input == describe.Bytes {
		search.size = min(v.form.Size, cmp.Or(d.Layout.MaxBytes, v.form.Size))
	} else if f.Occlusion.InRows {
		search.grain = int64(p.Width * p.Channels)
	}
	search.trials = int(min(maxTrials, maxTrialBytes/search.size))
	if f.Occlusion.TooLarge = search.trials < minTrials; f.Occlusion.TooLarge {
		return nil
	}
	o, err := newOccluder(ctx, v, sample, p, search.size)
	if err != nil {
		return err
	}
	searchUnder := func(c verdict.Calibration) []pe.Span {
		whole := logOdds(o.without(ctx, pe.Span{}, c), isSupported)
		search.weigh = func(span pe.Span) float64 { return whole - logOdds(o.without(ctx, span, c), isSupported) }
		return search.run()
	}
	calibration := v.voter.Judge.Rules.Policy.Calibration
	spans := searchUnder(calibration)
	if len(spans) == 0 { // calibration caps how sure a classifier can be, which hides all that moves a rash one
		spans = searchUnder(verdict.Calibration{Power: 1})
		f.Occlusion.Uncalibrated = len(spans) > 0
	}
	for _, span := range spans {
		r := Region{Start: inFile(span.Start, f.LeftOut), End: inFile(span.End-1, f.LeftOut) + 1, Weight: search.weights[span]}
		if r.Without = logistic(logOdds(o.without(ctx, span, calibration), isSupported)); f.Occlusion.InRows {
			r.Start, r.End = r.Start/search.grain, r.End/search.grain
		}
		for _, part := range f.Survey.Sections {
			if part.Start < r.End && r.Start < part.End {
				r.Sections = append(r.Sections, part.Name)
			}
		}
		f.Regions = append(f.Regions, r)
	}
	return o.err
}

// claim returns what a vote's evidence is for, and the classes that make it up.
// Mixed evidence is taken as for malware, since that is what an analyst must look into.
func (v *vote) claim() (name string, includes func(class int) bool) {
	j := v.voter.Judge
	switch best := verdict.Best(v.Probabilities); {
	case j.Benign < 0:
		return j.Classes[best].Label, func(class int) bool { return class == best }
	case v.Malice < j.Rules.Policy.BenignBelow:
		return "benign", func(class int) bool { return class == j.Benign }
	}
	return "malware", func(class int) bool { return class != j.Benign }
}

func logOdds(probabilities []float64, includes func(class int) bool) float64 {
	const least = 1e-300 // keeps certainty finite
	in, out := least, least
	for class, p := range probabilities {
		if includes(class) {
			in += p
		} else {
			out += p
		}
	}
	return math.Log(in / out)
}

func logistic(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }
