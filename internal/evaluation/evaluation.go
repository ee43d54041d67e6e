// Package evaluation measures recipes on samples that they were not fitted to.
package evaluation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/malgrain/malgrain/internal/corpus"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/slice"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/plot"
)

// Options is malgrain.EvaluateOptions, which says what the fields mean.
type Options struct {
	verdict.FitOptions
	Recipes             []string
	Split               Split
	Folds               int
	Paper, Quick, Edits bool
}

// A study is a corpus under evaluation.
type study struct{ *corpus.Corpus }

// ComparisonRecipes lists the hand-crafted methods of the paper's Table 5, then the paper's own and the default.
func ComparisonRecipes() []string {
	return []string{
		"gabor+gist+dwt-knn", "dwt-svm", "lbp-knn", "gist-forest", "glcm-svm", "hog-svm", "sfta-svm", "sfta-svm-cubic",
		"sfta-gda", describe.Default,
	}
}

// An Evaluation is what Evaluate measured. Every rate is a fraction.
type Evaluation struct {
	Dataset string `json:"dataset"`
	Samples int    `json:"samples"`
	Skipped int    `json:"skipped"` // files that could not be read
	// Unwrapped counts the samples that were the only file in a wrapper, and stood for it.
	Unwrapped int            `json:"unwrapped,omitempty"`
	Classes   []corpus.Class `json:"classes"`
	Benign    string         `json:"benign,omitempty"`

	Split  Split   `json:"split"`
	Folds  int     `json:"folds"`  // 1 for a single test set
	Tested int     `json:"tested"` // samples in test sets
	Seed   uint64  `json:"seed"`
	MaxFPR float64 `json:"max_fpr"`

	Duplicates Duplicates     `json:"duplicates"`
	Results    []RecipeResult `json:"results"`
	Paper      *PaperTables   `json:"paper,omitempty"`
	// Notes lists what a reader of the figures should know.
	Notes []string `json:"notes,omitempty"`
}

// A Prediction is one sample's result from a model that was not fitted to it.
type Prediction struct {
	Path, Label string
	Fold        int // from 1
	// Guess is the likeliest class, without abstaining. Its Probability is calibrated unless Verdict is empty.
	Guess       string
	Probability float64
	// Malice is the probability of any class but the benign one.
	Malice float64
	// Verdict and Family are what a scan would say. They are empty under Options.Quick.
	Verdict verdict.Verdict
	Family  string

	truth, guess int
	thumbnail    describe.Thumbnail
}

// Thumbnail returns a small inert picture of the sample, if one was kept.
func (p Prediction) Thumbnail() (plot.Picture, bool) { return p.thumbnail.Picture() }

// Evaluate is malgrain.Evaluate. It decides which features to load.
func Evaluate(ctx context.Context, dataset string, load corpus.LoadOptions, options Options) (*Evaluation, error) {
	recipes, err := options.settle()
	if err != nil {
		return nil, err
	}
	needed := slice.Map(recipes, func(r verdict.Recipe) string { return r.Features.String() })
	if options.Paper {
		needed = append(needed, paperFeatures)
	}
	if load.Features, err = describe.ParseFeatures(strings.Join(needed, "+")); err != nil {
		return nil, err
	}
	loaded, err := corpus.Load(ctx, dataset, load)
	if err != nil {
		return nil, err
	}
	if options.Edits && !loaded.FromRawFiles {
		return nil, errEditsNeedFiles
	}
	c := study{loaded}
	plan, err := c.planSplit(c.All(), options.Split, options.Folds, options.Seed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dataset, err)
	}
	e := &Evaluation{
		Dataset: dataset, Samples: len(c.Entries), Skipped: c.Skipped, Unwrapped: c.Unwrapped, Classes: c.Count(c.All()), Benign: c.BenignLabel(),
		Split: plan.split, Folds: len(plan.folds), Tested: len(plan.tested()), Seed: options.Seed, MaxFPR: options.MaxFPR,
		Duplicates: c.duplicates(plan), Notes: plan.notes,
	}
	for _, r := range recipes {
		result, err := c.evaluate(ctx, r, plan, options)
		if err != nil {
			return nil, err
		}
		e.Results = append(e.Results, result)
	}
	if options.Paper {
		if e.Paper, err = c.paperTables(ctx, options); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (o *Options) settle() (recipes []verdict.Recipe, err error) {
	if o.Folds = cmp.Or(o.Folds, 10); o.Folds < 2 {
		return nil, fmt.Errorf("it takes 2 folds or more, not %d", o.Folds)
	}
	if !slices.Contains([]Split{"", SplitGrouped, SplitStratified, SplitGiven, SplitDate}, o.Split) {
		return nil, fmt.Errorf("unknown split %q: choose from grouped, stratified, given, date", o.Split)
	}
	names := []string{describe.Default}
	if o.Paper {
		names, o.Split, o.Quick = paperRecipes, cmp.Or(o.Split, SplitStratified), o.Quick || len(o.Recipes) == 0
	}
	if o.Edits && o.Quick {
		return nil, errors.New("edits need verdicts, which a quick evaluation leaves out")
	}
	if len(o.Recipes) > 0 {
		names = o.Recipes
	}
	for _, name := range names {
		r, err := verdict.ParseRecipe(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(recipes, func(other verdict.Recipe) bool { return other.Name == r.Name }) {
			recipes = append(recipes, r)
		}
	}
	return recipes, nil
}

func (c study) evaluate(ctx context.Context, r verdict.Recipe, plan splitPlan, o Options) (RecipeResult, error) {
	var leftOut []fold
	fits := len(plan.folds)
	if !o.Quick {
		leftOut = c.leaveFamiliesOut()
		fits = (len(plan.folds) + len(leftOut)) * verdict.FitsPerJudge
	}
	f := r.NewFitter(c.Corpus, o.FitOptions, r.Name, fits)
	var edited *editor
	if o.Edits {
		edited = &editor{study: c, options: o, recipe: r, edited: make([][]Prediction, len(edits))}
	}
	predictions, timing, err := crossPredict(ctx, f, plan.folds, !o.Quick, edited)
	if err != nil {
		return RecipeResult{}, err
	}
	for _, part := range r.Features {
		timing.FeaturesMS += milliseconds(c.Spent[part.Name], len(c.Entries))
	}
	result := c.score(predictions, !o.Quick)
	result.Recipe, result.Timing = r.Name, timing
	if o.Edits {
		result.Edits = edited.scores()
	}
	if len(leftOut) > 0 {
		unseen, _, err := crossPredict(ctx, f, leftOut, true, nil)
		if err != nil {
			return RecipeResult{}, err
		}
		result.LeftOut = scoreLeftOut(unseen)
	}
	return result, nil
}

func milliseconds(d time.Duration, samples int) float64 {
	return d.Seconds() * 1000 / float64(samples)
}

// crossPredict predicts each fold's test samples from its training samples, and returns the predictions in the corpus's order.
func crossPredict(ctx context.Context, f *verdict.Fitter, folds []fold, withVerdicts bool, edited *editor) ([]Prediction, Timing, error) {
	byEntry := make([]Prediction, len(f.Entries))
	var fitting, predicting time.Duration
	trained, tested := 0, 0
	for number, fold := range folds {
		start := time.Now()
		decide, judge, err := fitDecider(ctx, f, fold.train, withVerdicts)
		if err != nil {
			return nil, Timing{}, err
		}
		fitting += time.Since(start)
		start = time.Now()
		decisions, err := decide(fold.test)
		if err != nil {
			return nil, Timing{}, err
		}
		for at, i := range fold.test {
			e, r := &f.Entries[i], decisions[at]
			guess := verdict.Best(r.Probabilities)
			byEntry[i] = Prediction{
				Path: e.Path, Label: e.Label, Fold: number + 1, Guess: f.Labels[guess], Probability: r.Probabilities[guess],
				Malice: verdict.Malice(r.Probabilities, f.Benign), Verdict: r.Verdict, Family: r.Family,
				truth: f.Classes[i], guess: guess, thumbnail: e.Thumbnail,
			}
		}
		predicting += time.Since(start)
		if edited != nil {
			if err := edited.addFold(ctx, judge, fold.test); err != nil {
				return nil, Timing{}, err
			}
		}
		trained, tested = trained+len(fold.train), tested+len(fold.test)
	}
	timing := Timing{TrainMS: milliseconds(fitting, trained), PredictMS: milliseconds(predicting, tested)}
	return slices.DeleteFunc(byEntry, func(p Prediction) bool { return p.Fold == 0 }), timing, ctx.Err()
}

// fitDecider returns a function that decides on entries, on one thread, by a whole judge or by a bare classifier.
func fitDecider(ctx context.Context, f *verdict.Fitter, train []int, withVerdicts bool) (func(test []int) ([]verdict.Decision, error), *verdict.Judge, error) {
	if withVerdicts {
		j, err := f.FitJudge(ctx, train)
		return func(test []int) ([]verdict.Decision, error) {
			return slice.Map(test, func(i int) verdict.Decision { return j.Decide(f.X[i], &f.Entries[i].Record) }), nil
		}, j, err
	}
	classifier, err := f.FitClassifier(ctx, train)
	return func(test []int) ([]verdict.Decision, error) {
		scores, err := f.Predict(ctx, classifier, test, 1)
		return slice.Map(scores, func(s []float64) verdict.Decision { return verdict.Decision{Probabilities: s} }), err
	}, nil, err
}
