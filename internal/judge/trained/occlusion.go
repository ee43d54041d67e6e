package trained

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// regionGrain is the block of the default descriptors, and so the finest that they place anything.
const regionGrain = 256

// addRegions finds the parts of the file that most support the assessment. p is the whole file's picture.
func (e explainer) addRegions(ctx context.Context, p plot.Picture) error {
	supports, isSupported := e.claim()
	occlusion := &result.Occlusion{
		Model:       e.model.Hash,
		Supports:    supports,
		Probability: logistic(logOdds(e.assessment.Probabilities, isSupported)),
		InRows:      !e.describer.HasOffsets(p),
	}
	e.evidence.Occlusion = occlusion

	search := regionSearch{size: int64(p.Len()), grain: regionGrain}
	if e.describer.Input == input.Bytes {
		search.size = min(e.form.Size, cmp.Or(e.describer.Layout.MaxBytes, e.form.Size))
	} else if occlusion.InRows {
		search.grain = int64(p.Width * p.Channels)
	}
	search.trials = int(min(maxTrials, maxTrialBytes/search.size))
	if search.trials < minTrials {
		occlusion.TooLarge = true
		return nil
	}
	o, err := e.newOccluder(ctx, p, search.size)
	if err != nil {
		return err
	}
	oddsWithout := func(span pe.Span, c Calibration) float64 { return logOdds(o.without(ctx, span, c), isSupported) }
	searchUnder := func(c Calibration) []pe.Span {
		whole := oddsWithout(pe.Span{}, c)
		search.weigh = func(span pe.Span) float64 { return whole - oddsWithout(span, c) }
		return search.run()
	}
	calibration := e.model.Rules.Policy.Calibration
	spans := searchUnder(calibration)
	if len(spans) == 0 { // calibration caps how sure a classifier can be, which hides all that moves a rash one
		spans = searchUnder(Calibration{Power: 1})
		occlusion.Uncalibrated = len(spans) > 0
	}
	for _, span := range spans {
		region := result.Region{
			Start:   offsetInFile(span.Start, e.evidence.LeftOut),
			End:     offsetInFile(span.End-1, e.evidence.LeftOut) + 1,
			Weight:  search.weights[span],
			Without: logistic(oddsWithout(span, calibration)),
		}
		if occlusion.InRows {
			region.Start /= search.grain
			region.End /= search.grain
		}
		e.evidence.Regions = append(e.evidence.Regions, region)
	}
	return o.err
}

// offsetInFile returns where the byte at an offset of a form lies in its file.
func offsetInFile(offset int64, gaps []result.Gap) int64 {
	for _, gap := range gaps {
		if gap.Start <= offset {
			offset += gap.End - gap.Start
		}
	}
	return offset
}

// claim returns what the evidence is for, and the classes that make that up.
// Mixed evidence is taken as for malware, since that is what an analyst must look into.
func (e explainer) claim() (name string, includes func(class int) bool) {
	m, probabilities := e.model, e.assessment.Probabilities
	if !m.hasBenignClass() {
		best := Best(probabilities)
		return m.Classes[best].Label, func(class int) bool { return class == best }
	}
	if Malice(probabilities, m.Benign) < m.Rules.Policy.BenignBelow {
		return "benign", func(class int) bool { return class == m.Benign }
	}
	return "malware", func(class int) bool { return class != m.Benign }
}

// An occluder scores a form with a span of it blanked.
type occluder struct {
	describer describe.Describer
	scorer    Scorer
	sample    *source.Sample
	form      describe.Form // its Data is a copy of intact
	intact    []byte
	record    describe.Record
	scores    []float64
	err       error // the first
}

// newOccluder copies the size bytes that the model's picture shows.
func (e explainer) newOccluder(ctx context.Context, p plot.Picture, size int64) (*occluder, error) {
	if err := e.file.Reserve(ctx, 2*size); err != nil {
		return nil, err
	}
	o := &occluder{
		describer: *e.describer,
		scorer:    e.model.Scorer,
		sample:    e.file.Sample,
		form:      e.form,
		scores:    make([]float64, len(e.model.Classes)),
	}
	o.describer.ValuesOnly = true
	if o.describer.Input == input.Plots { // its pixels are drawn again, as bytes
		o.describer.Input = input.Bytes
		o.describer.Layout = &plot.Layout{Channels: p.Channels, Width: p.Width}
		o.form.Data = p.Bytes(new([]byte), 0, p.Len())
		o.form.Size = size
	}
	o.intact = o.form.Data[:size]
	o.form.Data = slices.Clone(o.intact)
	return o, nil
}

// without returns each class's probability. They are valid until the next call, and mean nothing once err is set.
func (o *occluder) without(ctx context.Context, span pe.Span, c Calibration) []float64 {
	if o.err != nil {
		return o.scores
	}
	clear(o.form.Data[span.Start:span.End])
	o.err = o.describer.DescribeForm(ctx, &o.record, o.sample, o.form)
	if o.err == nil {
		o.scorer.PredictTo(o.scores, o.record.Values)
		c.Apply(o.scores)
	}
	copy(o.form.Data[span.Start:], o.intact[span.Start:span.End])
	return o.scores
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
