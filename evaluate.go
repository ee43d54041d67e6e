package malgrain

import (
	"context"

	"github.com/malgrain/malgrain/internal/train/evaluation"
)

// EvaluateOptions configures Evaluate.
type EvaluateOptions struct {
	LearnOptions
	// Model, if set, is tested in place of recipes, by scanning each sample. Nothing is fitted, so there is no split.
	Model *Model
	// Recipes lists those to compare. Empty means DefaultRecipe.
	Recipes []string
	// Split is, if empty, SplitGiven where the data set has one, and otherwise SplitGrouped.
	Split Split
	// Folds is the number of folds, or 0 for 10.
	Folds int
	// Repeats, if set, deals the folds so many times, under Seed, Seed+1 and so on, and adds confidence intervals and
	// paired tests between the recipes. It makes SplitGrouped the default for every data set.
	Repeats int
	// Paper adds the paper's Tables 3 and 4. It makes the paper's recipes and SplitStratified the defaults.
	Paper bool
	// Compare adds the methods of the paper's Table 5 that the data allows, some that the paper only mentions, and DefaultRecipe.
	Compare bool
	// Quick scores best guesses only. It skips calibration and verdicts, which take most of the time.
	Quick bool
	// Edits also scans each raw test sample, and the malware again after edits such as padding, to count the verdicts that survive.
	Edits bool
	// Thumbnails keeps a small picture of each sample, for Prediction.Thumbnail.
	Thumbnails bool
}

// A Split is a way to divide a data set into training and test samples.
// Both kinds of folds keep together the samples that share a group in a label CSV.
type Split = evaluation.Split

const (
	// SplitGrouped is folds that keep duplicates and near-duplicates together.
	SplitGrouped = evaluation.SplitGrouped
	// SplitStratified is the usual stratified folds, which let a copy of a test sample into training.
	SplitStratified = evaluation.SplitStratified
	// SplitGiven trains on the data set's train folder and tests on its val or test folder.
	SplitGiven = evaluation.SplitGiven
	// SplitDate trains on the old samples and tests on the newest fifth.
	SplitDate = evaluation.SplitDate
)

// An Evaluation is what Evaluate measured, as evaluate --json prints it: Results for each recipe, the data set's Duplicates, and Notes.
type Evaluation = evaluation.Evaluation

// A RecipeResult scores one Recipe: Top1, MacroF1, Majority, PerClass, Detection and Verdicts, and each sample's Predictions.
type RecipeResult = evaluation.RecipeResult

// A Prediction is one sample's Guess, Verdict and Family from a model that was not fitted to it.
type Prediction = evaluation.Prediction

// Evaluate measures recipes, or a saved model, on samples that they were not fitted to. It takes a data set as Train does.
// Features are extracted once; everything that is fitted, calibration included, is fitted anew in each fold.
func Evaluate(ctx context.Context, dataset string, options EvaluateOptions) (*Evaluation, error) {
	load, fitting, err := options.resolve()
	if err != nil {
		return nil, err
	}
	load.Thumbnails = options.Thumbnails
	load.OtherIsBenign = options.Paper // MaleVis, the paper's data set, calls its benign class Other
	o := evaluation.Options{
		Options: fitting, Recipes: options.Recipes, Split: options.Split, Folds: options.Folds, Repeats: options.Repeats,
		Paper: options.Paper, Compare: options.Compare, Quick: options.Quick, Edits: options.Edits,
	}
	if options.Model != nil {
		o.Model = options.Model.file
	}
	return evaluation.Evaluate(ctx, dataset, load, o)
}
