package malgrain

import (
	"context"

	"github.com/malgrain/malgrain/internal/train/evaluation"
	"github.com/malgrain/malgrain/result"
)

// EvaluateOptions configures Evaluate.
type EvaluateOptions struct {
	LearnOptions
	// Model, if set, is tested in place of recipes, by scanning each sample. Nothing is fitted, so there is no split.
	Model *Model
	// Recipes lists those to compare. Empty means DefaultRecipe. The descriptor "own" is a table's numeric columns named own_*.
	Recipes []string
	// CompareWith lists CSV files of predictions that were made elsewhere, for the same samples in the same folds.
	// They are scored as the recipes are, with paired tests.
	CompareWith []string
	// Split is, if empty, SplitGiven where the data set has one, and otherwise SplitGrouped.
	Split Split
	// Folds is the number of folds, or 0 for 10.
	Folds int
	// Repeats, if set, deals the folds so many times, under Seed, Seed+1 and so on, and adds confidence intervals and
	// paired tests between the recipes. It makes SplitGrouped the default for every data set.
	Repeats int
	// Paper adds the paper's Tables 3 and 4, with a column for each of Recipes too. It makes the paper's recipes the default.
	Paper bool
	// Compare adds the methods of the paper's Table 5 that the data allows, some that the paper only mentions, and DefaultRecipe.
	// Both it and Paper treat the data as the paper does: a class named Other is benign, and SplitStratified is the default.
	Compare bool
	// Quick scores best guesses only. It skips calibration and verdicts, which take most of the time.
	Quick bool
	// Edits also scans each raw test sample, and the malware again after edits such as padding, to count the verdicts that survive.
	Edits bool
	// Thumbnails keeps a small picture of each sample, for Prediction.Thumbnail, and fills Evaluation.Examples.
	Thumbnails bool
}

// These types are declared in package result, whose documentation lists their fields.
type (
	// A Split is a way to divide a data set into training and test samples.
	Split = result.Split
	// A RecipeResult scores one recipe.
	RecipeResult = result.RecipeResult
	// A Prediction is one sample's result from a model that was not fitted to it.
	Prediction = result.Prediction
)

// The splits.
const (
	SplitGrouped    = result.SplitGrouped    // folds that keep duplicates and near-duplicates together
	SplitStratified = result.SplitStratified // the usual stratified folds, which let a copy of a test sample into training
	SplitGiven      = result.SplitGiven      // the data set's own folds, or else its train and its val or test part
	SplitDate       = result.SplitDate       // trains on the old samples and tests on the newest fifth
)

// An Evaluation is what Evaluate measured, as evaluate --json prints it. Every rate is a fraction.
type Evaluation struct {
	Dataset string `json:"dataset"`
	// Model is the hash of the saved model that was tested, if one was.
	Model   string `json:"model,omitempty"`
	Samples int    `json:"samples"`
	// Skipped counts the files that could not be read.
	Skipped int `json:"skipped"`
	// Unwrapped counts the samples that were the only file in a wrapper, and stood for it.
	Unwrapped int     `json:"unwrapped,omitempty"`
	Classes   []Class `json:"classes"`
	// Benign is the label of the benign class, if there is one.
	Benign string `json:"benign,omitempty"`

	Split Split `json:"split"`
	// Folds is 1 for a single test set.
	Folds int `json:"folds"`
	// Repeats is how often the folds were dealt, if that was asked for.
	Repeats int `json:"repeats,omitempty"`
	// Tested counts the samples in the test sets of one repeat.
	Tested int     `json:"tested"`
	Seed   uint64  `json:"seed"`
	MaxFPR float64 `json:"max_fpr"`

	Duplicates result.Duplicates `json:"duplicates"`
	// Results has one for each recipe, and then for each in EvaluateOptions.CompareWith.
	Results []RecipeResult `json:"results"`
	// PairedTests compares every two results, under EvaluateOptions.Repeats or CompareWith.
	PairedTests []result.PairedTest `json:"paired_tests,omitempty"`
	// Paper is set under EvaluateOptions.Paper.
	Paper *result.PaperTables `json:"paper,omitempty"`
	// Published is the paper's Table 5, under EvaluateOptions.Compare.
	Published []result.Published `json:"published,omitempty"`
	// Notes lists what a reader of the figures should know.
	Notes []string `json:"notes,omitempty"`
	// Examples shows a sample of each class, under EvaluateOptions.Thumbnails. A table has none.
	Examples []result.Example `json:"-"`
}

// Evaluate measures recipes, or a saved model, on samples that they were not fitted to. It takes a data set as Train does.
// Features are extracted once; everything that is fitted, calibration included, is fitted anew in each fold.
func Evaluate(ctx context.Context, dataset string, options EvaluateOptions) (*Evaluation, error) {
	load, fitting, err := options.resolve()
	if err != nil {
		return nil, err
	}
	load.Thumbnails = options.Thumbnails
	o := evaluation.Options{
		Options:     fitting,
		Recipes:     options.Recipes,
		CompareWith: options.CompareWith,
		Split:       options.Split,
		Folds:       options.Folds,
		Repeats:     options.Repeats,
		Paper:       options.Paper,
		Compare:     options.Compare,
		Quick:       options.Quick,
		Edits:       options.Edits,
	}
	if options.Model != nil {
		o.Model = options.Model.file
	}
	measured, err := evaluation.Evaluate(ctx, dataset, load, o)
	return (*Evaluation)(measured), err
}
