package evaluation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/judge/trained"
	"github.com/malgrain/malgrain/internal/train/fit"
)

func (c study) evaluate(ctx context.Context, r fit.Recipe, plan splitPlan, o Options) (RecipeResult, error) {
	run := run{study: c, recipe: r, options: o}
	if o.Edits {
		run.editor = newEditor(c, o.Threads)
	}
	var predictions []Prediction
	for repeat, folds := range plan.repeats {
		stage := r.Name
		if len(plan.repeats) > 1 {
			stage += fmt.Sprintf(", repeat %d of %d", repeat+1, len(plan.repeats))
		}
		found, err := run.crossPredict(ctx, stage, folds)
		if err != nil {
			return RecipeResult{}, err
		}
		predictions = append(predictions, found...)
	}
	result := c.score(predictions, !o.Quick)
	result.Recipe, result.Folds = r.Name, c.scoreFolds(slices.Concat(plan.repeats...), predictions)
	result.Timing = Timing{TrainMS: milliseconds(run.fitting, run.trained), PredictMS: milliseconds(run.predicting, len(predictions))}
	for _, part := range r.Features {
		result.Timing.FeaturesMS += milliseconds(c.Spent[part.Name], len(c.Entries))
	}
	if o.Repeats > 0 {
		result.Intervals = intervalsOf(result.Folds)
	}
	if o.Edits {
		result.Edits, run.editor = run.editor.scores(), nil
	}
	if o.Quick {
		return result, nil
	}
	if leftOut := c.leaveFamiliesOut(); len(leftOut) > 0 {
		unseen, err := run.crossPredict(ctx, r.Name+", leaving families out", leftOut)
		if err != nil {
			return RecipeResult{}, err
		}
		result.LeftOut = &LeftOutScores{outcomesOf(unseen), outcomesByLabel(unseen)}
	}
	return result, nil
}

func milliseconds(d time.Duration, samples int) float64 {
	return d.Seconds() * 1000 / float64(samples)
}

// A run fits one recipe fold by fold, and times that.
type run struct {
	study
	recipe              fit.Recipe
	options             Options
	editor              *editor // nil without edits
	fitting, predicting time.Duration
	trained             int
}

// crossPredict predicts each fold's test samples from its training samples, and returns the predictions in the corpus's order.
// The folds are those of one repeat, which has a seed of its own.
func (r *run) crossPredict(ctx context.Context, stage string, folds []fold) ([]Prediction, error) {
	options, fits := r.options.Options, len(folds)
	options.Seed += uint64(folds[0].repeat)
	if !r.options.Quick {
		fits *= fit.ClassifiersPerModel
	}
	f := r.recipe.NewFitter(r.Corpus, options, stage, fits)
	byEntry := make([]Prediction, len(f.Entries))
	for _, fold := range folds {
		start := time.Now()
		decide, model, err := fitDecider(ctx, f, fold.train, !r.options.Quick)
		if err != nil {
			return nil, err
		}
		r.fitting, r.trained = r.fitting+time.Since(start), r.trained+len(fold.train)
		start = time.Now()
		decisions, err := decide(fold.test)
		if err != nil {
			return nil, err
		}
		for at, i := range fold.test {
			e, d := &f.Entries[i], decisions[at]
			guess := trained.Best(d.Probabilities)
			byEntry[i] = r.withGuess(Prediction{
				Path: e.Path, Label: e.Label, Fold: fold.number, Probability: d.Probabilities[guess],
				Malice: trained.Malice(d.Probabilities, f.Benign), Verdict: d.Verdict, Family: d.Family,
				truth: f.Classes[i], guess: guess, thumbnail: e.Thumbnail,
			})
		}
		r.predicting += time.Since(start)
		if r.editor != nil {
			if err := r.editor.addFold(ctx, model, fold.test); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(byEntry, func(p Prediction) bool { return p.Fold == 0 }), ctx.Err()
}

// fitDecider returns a function that decides on entries, on one thread, by a whole model or by a bare classifier.
func fitDecider(ctx context.Context, f *fit.Fitter, train []int, withVerdicts bool) (func(test []int) ([]trained.Assessment, error), *trained.Model, error) {
	if withVerdicts {
		model, err := f.FitModel(ctx, train)
		return func(test []int) (decisions []trained.Assessment, err error) {
			var row []float32
			for _, i := range test {
				if row, err = f.Row(row, i); err != nil {
					return nil, err
				}
				a := model.Assess(row, &f.Entries[i].Record)
				a.Opinion = judge.Combine(judge.Case{Opinions: []judge.Opinion{a.Opinion}}).Opinion
				decisions = append(decisions, a)
			}
			return decisions, nil
		}, model, err
	}
	classifier, err := f.FitClassifier(ctx, train)
	return func(test []int) ([]trained.Assessment, error) {
		scores, err := f.Predict(ctx, classifier, test, 1)
		return slice.Map(scores, func(s []float64) trained.Assessment { return trained.Assessment{Probabilities: s} }), err
	}, nil, err
}
