package malgrain

import (
	"context"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/fit"
)

// defaultSeed is that of a model that Update starts, as of the command train.
const defaultSeed = 1

// UpdateOptions configures Update. The recipe, the false positive rate and the seed are the model's.
type UpdateOptions struct {
	Options
	// Label, if set, is the class of all the files under Update's paths.
	Label string
	// Labels and Samples are as in LearnOptions.
	Labels  LabelFile
	Samples []Sample
	// Benign, if set, names another benign class, or is NoBenign.
	Benign string
	// Pool and Compact are as in TrainOptions.
	Pool, Compact bool
}

// Update returns the model that Train would make of a model's samples and further ones, without reading the
// former again. paths is one data set, as for Train, or under UpdateOptions.Label any files and folders.
// A sample that the model has already takes its new label. A compact model cannot be updated.
//
// If model is nil, Update starts one with the default recipe. It needs no benign class, and one family is enough.
func Update(ctx context.Context, model *Model, paths []string, options UpdateOptions) (*Model, error) {
	recipeName := DefaultRecipe
	fitting := fit.Options{Options: describe.Options(options.Options), MaxFPR: DefaultMaxFPR, Seed: defaultSeed}
	var base *corpus.Corpus
	if model != nil {
		var err error
		base, fitting.Seed, err = model.file.Rows()
		if err != nil {
			return nil, err
		}
		recipeName = model.Info().Recipe
		fitting.MaxFPR = model.Info().MaxFPR
	}
	recipe, err := fit.ParseRecipe(recipeName)
	if err != nil {
		return nil, err
	}
	load := corpus.LoadOptions{
		Options:    fitting.Options,
		Labels:     options.Labels,
		Samples:    options.Samples,
		Features:   recipe.Features,
		Benign:     options.Benign,
		TrainOnly:  !options.Pool,
		Thumbnails: true,
		Sorted:     true,
	}
	var c *corpus.Corpus
	if base == nil {
		c, err = corpus.Start(ctx, paths, options.Label, load)
	} else {
		c, err = corpus.Extend(ctx, base, paths, options.Label, load)
	}
	if err != nil {
		return nil, err
	}
	return fitModel(ctx, c, recipe, fitting, options.Compact)
}
