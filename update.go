package malgrain

import (
	"context"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/fit"
)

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
func Update(ctx context.Context, model *Model, paths []string, options UpdateOptions) (*Model, error) {
	base, seed, err := model.file.Rows()
	if err != nil {
		return nil, err
	}
	recipe, err := fit.ParseRecipe(model.Info().Recipe)
	if err != nil {
		return nil, err
	}
	fitting := fit.Options{Options: describe.Options(options.Options), MaxFPR: model.Info().MaxFPR, Seed: seed}
	c, err := corpus.Extend(ctx, base, paths, options.Label, corpus.LoadOptions{
		Options: fitting.Options, Labels: options.Labels, Samples: options.Samples, Benign: options.Benign, TrainOnly: !options.Pool, Thumbnails: true, Sorted: true,
	})
	if err != nil {
		return nil, err
	}
	return fitModel(ctx, c, recipe, fitting, options.Compact)
}
