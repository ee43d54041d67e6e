// Package fit makes a trained model of labelled samples. It learns from out-of-fold predictions how far its scores can be trusted.
package fit

import (
	"cmp"
	"context"
	"slices"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/judge/trained"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/learn"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

const (
	// calibrationFolds give the out-of-fold predictions. More would come nearer to the final classifier, at a fit each.
	calibrationFolds = 5
	// ClassifiersPerModel is the most that are fitted for one model.
	ClassifiersPerModel = calibrationFolds + 1
	// enoughPredictions is where a further fold's time buys little precision in the thresholds.
	enoughPredictions = 2500
	// benignSurplus times the benign samples that the false positive rate takes must be among those, so that no single one sets the threshold.
	benignSurplus = 3
	// usualTinyShare of the benign samples must be tiny before a tiny file can be benign.
	usualTinyShare = 0.25
	// maxRadiusWithoutBenign holds where no benign samples lie between a family of programs and the harmless ones.
	// Those come as near as 0.75 to most families, so a family of a few varied files would otherwise claim them all.
	maxRadiusWithoutBenign = 0.7
)

// SuspectNote ends the note on a Fitter's Suspect.
const SuspectNote = "check its label, or leave it out and clear it by its hash"

// A Classifier is a Scorer that is quicker with many rows at once.
type Classifier interface {
	trained.Scorer
	PredictAllTo(dst []float64, rows [][]float32)
}

// A Fitter fits classifiers and models to parts of a corpus. It reads only the members that it is given.
type Fitter struct {
	*corpus.Corpus
	Recipe  Recipe
	Row     corpus.RowReader
	Learn   func(context.Context, learn.Data) (Classifier, error)
	MaxFPR  float64
	Seed    uint64
	Threads int
	Step    func() // hears of each classifier fitted or found needless

	// Suspect names the benign sample that looks like malware and so set the last model's upper threshold, if one did.
	Suspect string
}

// FitClassifier fits a bare classifier.
func (f *Fitter) FitClassifier(ctx context.Context, members []int) (Classifier, error) {
	defer f.Step()
	read := func(buffer []float32, i int) ([]float32, error) { return f.Row(buffer, members[i]) }
	return f.Learn(ctx, learn.Data{Read: read, Y: slice.Pick(f.Classes, members), Classes: len(f.Labels)})
}

// Predict returns the classifier's scores for each of members.
func (f *Fitter) Predict(ctx context.Context, classifier Classifier, members []int, threads int) ([][]float64, error) {
	const batch = 36
	scores := make([]float64, len(members)*len(f.Labels))
	buffers := make([][batch][]float32, parallel.Threads(threads))
	errs := make([]error, parallel.Threads(threads))
	err := parallel.For(ctx, threads, (len(members)+batch-1)/batch, func(worker, i int) {
		rows := buffers[worker][:min(batch, len(members)-i*batch)]
		for at := 0; at < len(rows) && errs[worker] == nil; at++ {
			rows[at], errs[worker] = f.Row(rows[at], members[i*batch+at])
		}
		if errs[worker] == nil {
			classifier.PredictAllTo(scores[i*batch*len(f.Labels):], rows)
		}
	})
	return slices.Collect(slices.Chunk(scores, len(f.Labels))), cmp.Or(err, cmp.Or(errs...))
}

// newModel returns one that knows its training samples, and has learnt nothing yet.
func (f *Fitter) newModel(ctx context.Context, members []int) (*trained.Model, error) {
	index, err := likeness.NewIndex(ctx, f.Signatures(f.ByClass(members)), f.Threads)
	info := result.ModelInfo{
		Recipe:     f.Recipe.Name,
		Features:   f.Recipe.Features.String(),
		Classifier: f.Recipe.Classifier,
		Versions:   f.Recipe.Features.Versions(),
		Layout:     f.Layout,
		Programs:   !f.WholeFiles,
		Types:      f.typesOf(members),
		Classes:    f.Count(members),
		Benign:     f.BenignLabel(),
		MaxFPR:     f.MaxFPR,
		HeldOut:    f.HeldOut,
	}
	return &trained.Model{ModelInfo: info, Descriptors: f.Recipe.Features, Benign: f.Benign, Index: index}, err
}

// typesOf lists the types of the members' files, or nothing if they are not known, as for plots.
func (f *Fitter) typesOf(members []int) []result.FileType {
	types := slice.Map(members, func(i int) result.FileType { return f.Entries[i].Type })
	if slices.Contains(types, "") {
		return nil
	}
	slices.Sort(types)
	return slices.Clone(slices.Compact(types))
}

// FitModel fits a classifier and the rules around it.
func (f *Fitter) FitModel(ctx context.Context, members []int) (*trained.Model, error) {
	predictions, err := f.predictOutOfFold(ctx, members)
	if err != nil {
		return nil, err
	}
	m, err := f.newModel(ctx, members)
	if err != nil {
		return nil, err
	}
	m.Rules.Policy = fitPolicy(predictions, f.Benign, f.MaxFPR, f.WholeFiles)
	f.Suspect = f.suspectAmong(predictions, m.Rules.Policy)
	m.Rules.TinyIsUsual = f.isTinyUsual(members)
	m.Scorer, err = f.FitClassifier(ctx, members)
	if err != nil {
		return nil, err
	}
	novelty, err := m.Index.FitNovelty(ctx, f.Threads)
	if err != nil {
		return nil, err
	}
	m.Rules.Novelty = &novelty
	m.Rules.Radius = make([]float64, len(m.Classes))
	return m, parallel.For(ctx, f.Threads, len(m.Classes), func(_, class int) {
		start, end := m.Span(class)
		m.Rules.Radius[class] = radius(m.Index.Signatures()[start:end])
		if f.Benign < 0 && !f.WholeFiles {
			m.Rules.Radius[class] = min(m.Rules.Radius[class], maxRadiusWithoutBenign)
		}
	})
}

// suspectAmong names the benign sample whose score is the upper threshold, if there is one.
func (f *Fitter) suspectAmong(predictions []Prediction, p trained.Policy) (name string) {
	for _, sample := range predictions {
		probabilities := slices.Clone(sample.Scores)
		p.Calibration.Apply(probabilities)
		if sample.Class == f.Benign && trained.Malice(probabilities, f.Benign) == p.MaliciousAbove {
			name = sample.Name
		}
	}
	return name
}

func (f *Fitter) isTinyUsual(members []int) bool {
	var benign, tiny float64
	for _, i := range members {
		if f.Classes[i] != f.Benign {
			continue
		}
		benign++
		if f.Entries[i].Caveat == result.Tiny {
			tiny++
		}
	}
	return tiny > 0 && tiny >= usualTinyShare*benign
}

// predictOutOfFold keeps near-copies in one fold, or the classifier would seem surer than it is.
func (f *Fitter) predictOutOfFold(ctx context.Context, members []int) ([]Prediction, error) {
	related := eval.Merge(slice.Pick(f.Copies, members), f.calibrationGroups(members))
	folds := eval.Folds(slice.Pick(f.Classes, members), related, calibrationFolds, f.Seed)
	benignWanted := 0
	if f.Benign >= 0 {
		benignWanted = min(f.Count(members)[f.Benign].Samples, benignSurplus*eval.SamplesFor(f.MaxFPR))
	}
	var predictions []Prediction
	for fold := range calibrationFolds {
		train, test := slice.Partition(members, func(at int) bool { return folds[at] == fold })
		hasEnough := len(predictions) >= enoughPredictions && benignWanted <= 0
		if len(train) == 0 || len(test) == 0 || hasEnough {
			f.Step()
			continue
		}
		found, err := f.predictFold(ctx, train, test)
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, found...)
		benignWanted -= slice.Count(test, func(i int) bool { return f.Classes[i] == f.Benign })
	}
	return predictions, nil
}

func (f *Fitter) predictFold(ctx context.Context, train, test []int) ([]Prediction, error) {
	classifier, err := f.FitClassifier(ctx, train)
	if err != nil {
		return nil, err
	}
	scores, err := f.Predict(ctx, classifier, test, f.Threads)
	if err != nil {
		return nil, err
	}
	known, err := f.newModel(ctx, train)
	if err != nil {
		return nil, err
	}
	predictions := make([]Prediction, len(test))
	return predictions, parallel.For(ctx, f.Threads, len(test), func(_, at int) {
		e := &f.Entries[test[at]]
		class := f.Classes[test[at]]
		own, other := known.Distances(&e.Signature, trained.Best(scores[at]))
		predictions[at] = Prediction{Scores: scores[at], Name: e.Name, Class: class, Unseen: known.Classes[class].Samples == 0, Margin: other - own}
	})
}

// calibrationGroups returns the data set's groups. A group that covers a whole class is split, or that class would be missing from its training fold.
func (f *Fitter) calibrationGroups(members []int) []int {
	type part struct{ class, group int }
	classes := f.Count(members)
	parts := map[part]int{}
	for _, i := range members {
		parts[part{f.Classes[i], f.Groups[i]}]++
	}
	return slice.Map(members, func(i int) int {
		if parts[part{f.Classes[i], f.Groups[i]}] == classes[f.Classes[i]].Samples {
			return -1 - i
		}
		return f.Groups[i]
	})
}

// radius returns how far from the nearest of a class's samples a new member may lie.
// A wider one names more of a family's files, and more files of families that the model never saw.
func radius(class []likeness.Signature) float64 {
	const (
		probes    = 200  // a larger class is sampled, which keeps the time linear
		share     = 0.9  // of the members, the rest being outliers or mislabelled
		unrelated = 0.85 // the distance between files with nothing in common
		slack     = 0.1  // of the way from there to unrelated, so that a class of copies has some room
	)
	var distances []float64
	for i := 0; i < len(class) && len(class) > 1; i += len(class)/probes + 1 {
		distances = append(distances, likeness.Nearest(&class[i], class, 2, 1)[1].Distance)
	}
	if len(distances) == 0 {
		return 0
	}
	slices.Sort(distances)
	usual := distances[int(share*float64(len(distances)))]
	return usual + slack*max(unrelated-usual, 0)
}
