package evaluation

import (
	"context"
	"fmt"
	"time"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/judge/trained"
	"github.com/malgrain/malgrain/internal/train/fit"
	"github.com/malgrain/malgrain/result"
)

// A run fits one recipe fold by fold, and times that.
type run struct {
	study
	recipe              fit.Recipe
	options             Options
	editor              *editor // nil without edits
	fitting, predicting time.Duration
	trained             int
}

func (c study) evaluate(ctx context.Context, recipe fit.Recipe, plan splitPlan, o Options) (result.RecipeResult, error) {
	run := run{study: c, recipe: recipe, options: o}
	if o.Edits {
		run.editor = newEditor(c, o.Threads)
	}
	var predictions []result.Prediction
	for repeat, folds := range plan.repeats {
		stage := recipe.Name
		if len(plan.repeats) > 1 {
			stage += fmt.Sprintf(", repeat %d of %d", repeat+1, len(plan.repeats))
		}
		found, err := run.crossPredict(ctx, stage, folds)
		if err != nil {
			return result.RecipeResult{}, err
		}
		predictions = append(predictions, found...)
	}
	r := c.scoreRun(predictions, plan, o)
	r.Recipe = recipe.Name
	r.Timing = run.timing(len(predictions))
	if o.Edits {
		r.Edits = run.editor.scores()
	}
	var err error
	if !o.Quick {
		r.LeftOut, err = c.evaluateLeftOut(ctx, recipe, o)
	}
	return r, err
}

// evaluateLeftOut returns nil if there are too few classes to leave one out.
func (c study) evaluateLeftOut(ctx context.Context, recipe fit.Recipe, o Options) (*result.LeftOutScores, error) {
	folds := c.leaveFamiliesOut()
	if len(folds) == 0 {
		return nil, nil
	}
	run := run{study: c, recipe: recipe, options: o}
	unseen, err := run.crossPredict(ctx, recipe.Name+", leaving families out", folds)
	if err != nil {
		return nil, err
	}
	return scoreLeftOut(unseen), nil
}

func (r *run) timing(predicted int) result.Timing {
	t := result.Timing{TrainMS: milliseconds(r.fitting, r.trained), PredictMS: milliseconds(r.predicting, predicted)}
	for _, d := range r.recipe.Features {
		t.FeaturesMS += milliseconds(r.Spent[d.Name], len(r.Entries))
	}
	return t
}

func milliseconds(d time.Duration, samples int) float64 {
	return d.Seconds() * 1000 / float64(samples)
}

// crossPredict predicts each fold's test samples from its training samples, and returns the predictions in the corpus's order.
// The folds are those of one repeat, which has a seed of its own.
func (r *run) crossPredict(ctx context.Context, stage string, folds []fold) ([]result.Prediction, error) {
	options := r.options.Options
	options.Seed += uint64(folds[0].repeat - 1)
	fits := len(folds)
	predict := r.guess
	if !r.options.Quick {
		fits *= fit.ClassifiersPerModel
		predict = r.judge
	}
	fitter := r.recipe.NewFitter(r.Corpus, options, stage, fits)
	byEntry := make([]result.Prediction, len(r.Entries))
	for _, f := range folds {
		assessments, err := predict(ctx, fitter, f)
		if err != nil {
			return nil, err
		}
		r.trained += len(f.train)
		for at, i := range f.test {
			byEntry[i] = r.prediction(i, f, assessments[at])
		}
	}
	return slice.Pick(byEntry, testedBy(folds)), ctx.Err()
}

func (r *run) prediction(i int, f fold, a trained.Assessment) result.Prediction {
	best := trained.Best(a.Probabilities)
	p := r.blankPrediction(i, f)
	p.Probability = a.Probabilities[best]
	p.Malice = trained.Malice(a.Probabilities, r.Benign)
	p.Verdict = a.Verdict
	p.Family = a.Family
	r.setGuess(&p, best)
	return p
}

// guess fits a bare classifier, and has it score the fold's test samples on one thread.
func (r *run) guess(ctx context.Context, fitter *fit.Fitter, f fold) ([]trained.Assessment, error) {
	start := time.Now()
	classifier, err := fitter.FitClassifier(ctx, f.train)
	if err != nil {
		return nil, err
	}
	r.fitting += time.Since(start)

	start = time.Now()
	scores, err := fitter.Predict(ctx, classifier, f.test, 1)
	r.predicting += time.Since(start)
	return slice.Map(scores, func(s []float64) trained.Assessment { return trained.Assessment{Probabilities: s} }), err
}

// judge fits a whole model, and has it judge the fold's test samples on one thread.
func (r *run) judge(ctx context.Context, fitter *fit.Fitter, f fold) ([]trained.Assessment, error) {
	start := time.Now()
	model, err := fitter.FitModel(ctx, f.train)
	if err != nil {
		return nil, err
	}
	r.fitting += time.Since(start)

	start = time.Now()
	var assessments []trained.Assessment
	var row []float32
	for _, i := range f.test {
		row, err = fitter.Row(row, i)
		if err != nil {
			return nil, err
		}
		a := model.Assess(row, &r.Entries[i].Record)
		a.Opinion = judge.Combine(judge.Case{Opinions: []judge.Opinion{a.Opinion}}).Opinion
		assessments = append(assessments, a)
	}
	r.predicting += time.Since(start)

	if r.editor != nil {
		err = r.editor.addFold(ctx, model, f.test)
	}
	return assessments, err
}
