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
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/slice"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/plot"
)

// Options is malgrain.EvaluateOptions, which says what the fields mean.
type Options struct {
	verdict.FitOptions
	Recipes                      []string
	Split                        Split
	Folds, Repeats               int
	Paper, Compare, Quick, Edits bool
	Model                        *modelfile.Model
}

// maxRepeats is far past where an interval stops narrowing. Every repeat's predictions are kept in memory.
const maxRepeats = 100

// A study is a corpus under evaluation.
type study struct{ *corpus.Corpus }

// An Evaluation is what Evaluate measured. Every rate is a fraction.
type Evaluation struct {
	Dataset string `json:"dataset"`
	// Model is the hash of the saved model that was tested, if one was.
	Model   string `json:"model,omitempty"`
	Samples int    `json:"samples"`
	Skipped int    `json:"skipped"` // files that could not be read
	// Unwrapped counts the samples that were the only file in a wrapper, and stood for it.
	Unwrapped int            `json:"unwrapped,omitempty"`
	Classes   []corpus.Class `json:"classes"`
	Benign    string         `json:"benign,omitempty"`

	Split Split `json:"split"`
	Folds int   `json:"folds"` // 1 for a single test set
	// Repeats is how often the folds were dealt, if that was asked for.
	Repeats int     `json:"repeats,omitempty"`
	Tested  int     `json:"tested"` // samples in the test sets of one repeat
	Seed    uint64  `json:"seed"`
	MaxFPR  float64 `json:"max_fpr"`

	Duplicates Duplicates     `json:"duplicates"`
	Results    []RecipeResult `json:"results"`
	// PairedTests compares every two recipes, under Options.Repeats.
	PairedTests []PairedTest `json:"paired_tests,omitempty"`
	Paper       *PaperTables `json:"paper,omitempty"`
	// Published is the paper's Table 5, under Options.Compare.
	Published []Published `json:"published,omitempty"`
	// Notes lists what a reader of the figures should know.
	Notes []string `json:"notes,omitempty"`
}

// A Prediction is one sample's result from a model that was not fitted to it.
type Prediction struct {
	Path, Label string
	Fold        int // from 1, through all repeats
	// Guess is the likeliest class, without abstaining. Its Probability is calibrated unless Verdict is empty.
	Guess       string
	Probability float64
	// Malice is the probability of any class but the benign one.
	// From a saved model it is NaN where a scan gives none, as is Probability where Guess is empty.
	Malice float64
	// Verdict and Family are what a scan would say. They are empty under Options.Quick.
	Verdict verdict.Verdict
	Family  string

	truth, guess int
	thumbnail    describe.Thumbnail
}

// noGuess stands for the class of a sample that a scan gives no candidates.
const noGuess = -1

// Right reports whether the best guess is the sample's class.
func (p Prediction) Right() bool { return p.guess == p.truth }

// withGuess names p's guess. For malware of no family any family will do, since no one knows better.
func (c study) withGuess(p Prediction) Prediction {
	if p.guess == noGuess {
		return p
	}
	if p.Guess = c.Labels[p.guess]; c.Labels[p.truth] == verdict.NoFamily && c.Benign >= 0 && p.guess != c.Benign && p.scored() {
		p.guess, p.Probability = p.truth, p.Malice
	}
	return p
}

func (c study) noFamilyNotes() []string {
	if c.Benign < 0 || !slices.Contains(c.Labels, verdict.NoFamily) {
		return nil
	}
	return []string{"for the class " + verdict.NoFamily + ", a guess of any malware counts as right, and a name as neither right nor wrong"}
}

// Thumbnail returns a small inert picture of the sample, if one was kept.
func (p Prediction) Thumbnail() (plot.Picture, bool) { return p.thumbnail.Picture() }

// Evaluate is malgrain.Evaluate. It decides which features to load.
func Evaluate(ctx context.Context, dataset string, load corpus.LoadOptions, options Options) (*Evaluation, error) {
	if options.Model != nil {
		return evaluateSaved(ctx, dataset, load, options)
	}
	recipes, err := options.settle()
	if err != nil {
		return nil, err
	}
	var notes []string
	if options.Compare {
		var allowed []verdict.Recipe
		if allowed, notes, err = comparisonRecipes(ctx, dataset, load); err != nil {
			return nil, err
		}
		recipes = distinct(append(allowed, recipes...))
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
	plan, err := c.planSplit(options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dataset, err)
	}
	e := &Evaluation{
		Dataset: dataset, Samples: len(c.Entries), Skipped: c.Skipped, Unwrapped: c.Unwrapped, Classes: c.Count(c.All()), Benign: c.BenignLabel(),
		Split: plan.split, Folds: len(plan.repeats[0]), Repeats: options.Repeats, Tested: plan.tested(), Seed: options.Seed, MaxFPR: options.MaxFPR,
		Duplicates: c.duplicates(plan.repeats[0]), Notes: slices.Concat(notes, plan.notes, c.noFamilyNotes()),
	}
	if c.Benign < 0 && load.Benign == "" {
		e.Notes = append(e.Notes, corpus.WithoutBenignNote)
	}
	if given, ok := c.givenFold(); ok {
		e.Duplicates.CrossingGiven = new(crossing(c.Copies, given))
	}
	if options.Compare {
		e.Published = slices.Clone(table5)
	}
	for _, r := range recipes {
		result, err := c.evaluate(ctx, r, plan, options)
		if err != nil {
			return nil, err
		}
		e.Results = append(e.Results, result)
	}
	if options.Repeats > 0 {
		e.PairedTests = pairedTests(e.Results)
	}
	if options.Paper {
		if e.Paper, err = c.paperTables(ctx, plan, options); err != nil {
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
	if o.Repeats < 0 || o.Repeats > maxRepeats {
		return nil, fmt.Errorf("it takes 1 to %d repeats, not %d", maxRepeats, o.Repeats)
	}
	if o.Repeats > 0 && (o.Split == SplitGiven || o.Split == SplitDate) {
		return nil, fmt.Errorf("repeats need grouped or stratified folds: the %s split has a single test set", o.Split)
	}
	names := []string{describe.Default}
	if o.Paper {
		names, o.Split, o.Quick = paperRecipes, cmp.Or(o.Split, SplitStratified), o.Quick || len(o.Recipes) == 0 && !o.Compare
	}
	if o.Edits && o.Quick {
		return nil, errors.New("edits need verdicts, which a quick evaluation leaves out")
	}
	if len(o.Recipes) > 0 || o.Compare {
		names = o.Recipes
	}
	return parseRecipes(names)
}

func parseRecipes(names []string) (recipes []verdict.Recipe, err error) {
	for _, name := range names {
		r, err := verdict.ParseRecipe(name)
		if err != nil {
			return nil, err
		}
		recipes = append(recipes, r)
	}
	return distinct(recipes), nil
}

func distinct(recipes []verdict.Recipe) (first []verdict.Recipe) {
	for _, r := range recipes {
		if !slices.ContainsFunc(first, func(other verdict.Recipe) bool { return other.Name == r.Name }) {
			first = append(first, r)
		}
	}
	return first
}

func (c study) evaluate(ctx context.Context, r verdict.Recipe, plan splitPlan, o Options) (RecipeResult, error) {
	run := run{study: c, recipe: r, options: o}
	if o.Edits {
		run.editor = &editor{study: c, options: o, recipe: r, edited: make([][]Prediction, len(edits))}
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
	recipe              verdict.Recipe
	options             Options
	editor              *editor // nil without edits
	fitting, predicting time.Duration
	trained             int
}

// crossPredict predicts each fold's test samples from its training samples, and returns the predictions in the corpus's order.
// The folds are those of one repeat, which has a seed of its own.
func (r *run) crossPredict(ctx context.Context, stage string, folds []fold) ([]Prediction, error) {
	fit, fits := r.options.FitOptions, len(folds)
	if fit.Seed += uint64(folds[0].repeat); !r.options.Quick {
		fits *= verdict.FitsPerJudge
	}
	f := r.recipe.NewFitter(r.Corpus, fit, stage, fits)
	byEntry := make([]Prediction, len(f.Entries))
	for _, fold := range folds {
		start := time.Now()
		decide, judge, err := fitDecider(ctx, f, fold.train, !r.options.Quick)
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
			guess := verdict.Best(d.Probabilities)
			byEntry[i] = r.withGuess(Prediction{
				Path: e.Path, Label: e.Label, Fold: fold.number, Probability: d.Probabilities[guess],
				Malice: verdict.Malice(d.Probabilities, f.Benign), Verdict: d.Verdict, Family: d.Family,
				truth: f.Classes[i], guess: guess, thumbnail: e.Thumbnail,
			})
		}
		r.predicting += time.Since(start)
		if r.editor != nil {
			if err := r.editor.addFold(ctx, judge, fold.test); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(byEntry, func(p Prediction) bool { return p.Fold == 0 }), ctx.Err()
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
