package scan

import (
	"context"

	"github.com/malgrain/malgrain/ember"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/internal/file/filetype"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/present/view"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/texture"
)

const (
	figureWidth, figureHeight = 160, 224
	lookAlikesShown           = 5
	reasonsShown              = 10
	// farthestLookAlike is the distance past which a neighbour's class is often not the sample's.
	farthestLookAlike = 0.7
)

// Figures is empty for a container, and for a sample that is empty or unreadable.
type Figures struct {
	Survey *view.Survey
	// Facts is nil for a plot, and for a file of which only the start was kept.
	Facts *facts.Facts
	// Borders and Responses are drawn for a model that uses the descriptor sfta or gabor, or if there is no model.
	Borders   []texture.BorderFigure
	Responses []texture.GaborFigure
	Evidence
}

// Evidence comes from the models that gave the verdict on the sample's own bytes. It is empty if their scores mean nothing for it.
type Evidence struct {
	// Regions holds those that most support the verdict, the weightiest first. Occlusion says how to read them.
	Regions   []Region
	Occlusion *Occlusion
	// LeftOut holds the padding and attachments that the model of the regions did not see.
	LeftOut []Gap
	// Reasons holds EMBER2024's weightiest features.
	Reasons []ember.Reason
	// Thumbnail shows the sample as Nearest were found for it.
	Thumbnail plot.Picture
	// Nearest holds the training samples that are near enough to mean something, nearest first.
	Nearest []LookAlike
}

// A LookAlike is a training sample. Its Thumbnail has no pixels if the model keeps none.
type LookAlike struct {
	corpus.Neighbour
	Thumbnail plot.Picture `json:"-"`
	// Opposes marks a benign sample near a malicious file, or malware near a benign one.
	Opposes bool `json:"opposes,omitempty"`
}

// illustrate draws the figures, if the sample has a picture. If it has none, its Result says why. With no decider, there is no evidence.
func (s *Scanner) illustrate(ctx context.Context, f *Figures, sample *source.Sample, decider *vote) error {
	ofTexture, ofEmber, err := s.supporters(ctx, sample, decider)
	if err != nil {
		return err
	}
	shown := &s.voters[0]
	if ofTexture != nil {
		shown = ofTexture.voter
	}
	drawable := false
	err = shown.describer.WithPicture(ctx, sample, func(p plot.Picture) error {
		drawable = true
		survey, inert, err := view.Of(ctx, shown.describer, sample, p)
		if err != nil {
			return err
		}
		if f.Survey = survey; s.Options.Input == describe.Bytes && int64(len(sample.Data)) == sample.Size {
			f.Facts = new(facts.Of(ctx, sample.Data))
		}
		uses := func(descriptor string) bool {
			return s.hasNoModel() || ofTexture != nil && shown.Info.Versions[descriptor] > 0
		}
		if uses("sfta") {
			f.Borders = texture.BorderFigures(ctx, inert, figureWidth, figureHeight)
		}
		if uses("gabor") {
			f.Responses = texture.GaborFigures(ctx, inert, figureWidth, figureHeight)
		}
		if ofEmber != nil {
			err = f.addReasons(ctx, ofEmber, sample)
		}
		if ofTexture == nil || err != nil {
			return err
		}
		f.LeftOut = gapsOf(ofTexture.form, sample)
		if err := f.addNearest(ctx, ofTexture, sample); err != nil || !ofTexture.hasScores() {
			return err
		}
		return f.addRegions(ctx, ofTexture, sample, p)
	})
	if !drawable {
		return nil
	}
	return err
}

// supporters returns the first vote of a trained model, and of EMBER2024, with the decider's verdict. Either may be nil.
func (s *Scanner) supporters(ctx context.Context, sample *source.Sample, decider *vote) (ofTexture, ofEmber *vote, err error) {
	if decider == nil || decider.Abstains {
		return nil, nil, nil
	}
	take := func(v *vote) {
		switch {
		case v.Verdict != decider.Verdict || v.Abstains || v.Verdict == verdict.Unknown && v.form.Wrapper != "":
		case v.voter.Ember == nil && ofTexture == nil:
			ofTexture = v
		case v.voter.Ember != nil && ofEmber == nil && v.hasScores():
			ofEmber = v
		}
	}
	take(decider)
	for i := range s.voters {
		if other := &s.voters[i]; other != decider.voter {
			v, err := other.vote(ctx, sample, filetype.Of(sample.Data))
			if err != nil {
				return nil, nil, err
			}
			take(&v)
		}
	}
	return ofTexture, ofEmber, nil
}

// hasScores reports whether the vote's probabilities bear on its verdict.
func (v *vote) hasScores() bool {
	return v.Verdict == verdict.Malicious || !v.Moot && v.Reason != describe.Doubt(describe.Tiny)
}

func (f *Figures) addReasons(ctx context.Context, v *vote, sample *source.Sample) error {
	var record describe.Record
	if err := v.voter.describer.DescribeForm(ctx, &record, sample, v.form); err != nil {
		return err
	}
	reasons := v.voter.Ember.Reasons(record.Values)
	f.Reasons = reasons[:min(len(reasons), reasonsShown)]
	return nil
}

func (f *Figures) addNearest(ctx context.Context, v *vote, sample *source.Sample) error {
	thumbnails, err := v.voter.Thumbnails()
	if err != nil {
		return err
	}
	var record describe.Record
	d := describe.Describer{Options: v.voter.describer.Options, Thumbnails: true}
	if err := d.DescribeForm(ctx, &record, sample, v.form); err != nil {
		return err
	}
	f.Thumbnail, _ = record.Thumbnail.Picture()
	for _, n := range likeness.Nearest(&record.Signature, v.voter.Index.Signatures, lookAlikesShown, 1) {
		alike := LookAlike{Neighbour: v.voter.Index.Neighbour(n)}
		if n.Distance > farthestLookAlike && alike.Label != v.Family { // a named family is near by its own radius
			continue
		}
		alike.Opposes = v.Verdict != verdict.Unknown && (alike.Label == v.voter.Info.Benign) != (v.Verdict == verdict.Benign)
		if thumbnails != nil {
			alike.Thumbnail, _ = thumbnails[n.Index].Picture()
		}
		f.Nearest = append(f.Nearest, alike)
	}
	return nil
}
