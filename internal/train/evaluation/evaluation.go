// Package evaluation measures recipes on samples that they were not fitted to.
package evaluation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/fit"
	"github.com/malgrain/malgrain/result"
)

// Options is malgrain.EvaluateOptions, which says what the fields mean.
type Options struct {
	fit.Options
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
	Classes   []result.Class `json:"classes"`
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

// Evaluate is malgrain.Evaluate. It decides which features to load.
func Evaluate(ctx context.Context, dataset string, load corpus.LoadOptions, options Options) (*Evaluation, error) {
	if options.Model != nil {
		return evaluateSaved(ctx, dataset, load, options)
	}
	recipes, err := options.resolve()
	if err != nil {
		return nil, err
	}
	var notes []string
	if options.Compare {
		var allowed []fit.Recipe
		if allowed, notes, err = comparisonRecipes(ctx, dataset, load); err != nil {
			return nil, err
		}
		recipes = distinct(append(allowed, recipes...))
	}
	needed := slice.Map(recipes, func(r fit.Recipe) string { return r.Features.String() })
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

// resolve fills in the defaults, checks the options, and returns the recipes to evaluate.
func (o *Options) resolve() (recipes []fit.Recipe, err error) {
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

func parseRecipes(names []string) (recipes []fit.Recipe, err error) {
	for _, name := range names {
		r, err := fit.ParseRecipe(name)
		if err != nil {
			return nil, err
		}
		recipes = append(recipes, r)
	}
	return distinct(recipes), nil
}

func distinct(recipes []fit.Recipe) (first []fit.Recipe) {
	for _, r := range recipes {
		if !slices.ContainsFunc(first, func(other fit.Recipe) bool { return other.Name == r.Name }) {
			first = append(first, r)
		}
	}
	return first
}
