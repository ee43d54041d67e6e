package malgrain

import (
	"cmp"
	"context"
	"fmt"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/fit"
)

const (
	// DefaultRecipe names the most accurate recipe, and also its features.
	DefaultRecipe = describe.Default
	// DefaultMaxFPR is the share of benign files that a model may call malicious, unless told otherwise.
	DefaultMaxFPR = 0.01
	// NoBenign is given in place of a benign class's name to say that every class is malware.
	NoBenign = corpus.NoBenign
)

// LearnOptions holds what Train and Evaluate share.
type LearnOptions struct {
	Options
	// Labels, if set, labels the data set, which must be a folder.
	Labels LabelFile
	// Samples, each with a Label, are used beside the data set's own, or alone if its path is empty.
	// Those with Data are taken from memory.
	Samples []Sample
	// Benign names the benign class, or is NoBenign. If empty, it is the class named benign, clean, cleanware,
	// goodware or benignware, in any letter case. Without such a class Train fails, and Evaluate goes on with none.
	Benign string
	// MaxFPR is the share of benign files that may be called malicious. 0 means DefaultMaxFPR.
	MaxFPR float64
	// Seed decides every random choice. The command line uses 1.
	Seed uint64
}

// resolve fills in the defaults, checks the options, and splits them into those for loading and for fitting.
func (o LearnOptions) resolve() (corpus.LoadOptions, fit.Options, error) {
	base := describe.Options(o.Options)
	load := corpus.LoadOptions{Options: base, Labels: o.Labels, Samples: o.Samples, Benign: o.Benign}
	fitting := fit.Options{Options: base, MaxFPR: cmp.Or(o.MaxFPR, DefaultMaxFPR), Seed: o.Seed}
	if !(fitting.MaxFPR > 0 && fitting.MaxFPR < 1) {
		return load, fitting, fmt.Errorf("the false positive rate %v is not a fraction between 0 and 1, such as 0.01", o.MaxFPR)
	}
	return load, fitting, base.Check()
}

// TrainOptions configures Train.
type TrainOptions struct {
	LearnOptions
	// Recipe is FEATURES-CLASSIFIER, such as "sfta-gda". Empty means DefaultRecipe.
	Recipe string
	// Pool also trains on the samples that the data set holds out in its val or test folder.
	Pool bool
	// Compact leaves out the feature rows, file names and thumbnails, for a model that will be shared. It cannot be updated.
	Compact bool
}

// Train makes a model from the data set at path: a folder of class folders, a folder with train and val folders
// of those, a CSV of paths and labels, a Parquet feature table, or LearnOptions.Samples.
// A sample that cannot be read is left out, with a note.
func Train(ctx context.Context, path string, options TrainOptions) (*Model, error) {
	load, fitting, err := options.resolve()
	if err != nil {
		return nil, err
	}
	recipe, err := fit.ParseRecipe(cmp.Or(options.Recipe, DefaultRecipe))
	if err != nil {
		return nil, err
	}
	load.Features = recipe.Features
	load.TrainOnly = !options.Pool
	load.Thumbnails = true
	load.AskBenign = true
	load.Sorted = true
	c, err := corpus.Load(ctx, path, load)
	if err != nil {
		return nil, err
	}
	return fitModel(ctx, c, recipe, fitting, options.Compact)
}

func fitModel(ctx context.Context, c *corpus.Corpus, recipe fit.Recipe, fitting fit.Options, compact bool) (*Model, error) {
	if c.Unwrapped > 0 {
		fitting.Notef("unwrapped %d of the %d samples: each stands for the one file in it", c.Unwrapped, len(c.Entries)+c.HeldOut)
	}
	if c.HeldOut > 0 {
		fitting.Notef("the %d samples that the data set holds out for testing are left out", c.HeldOut)
	}
	if c.Benign >= 0 {
		fitting.Notef("the benign class is %q, and all others are malware", c.BenignLabel())
	}
	fitter := recipe.NewFitter(c, fitting, "fitting", fit.ClassifiersPerModel)
	fitted, err := fitter.FitModel(ctx, c.All())
	if err != nil {
		return nil, err
	}
	if fitter.Suspect != "" {
		fitting.Notef("the benign sample %s looks like malware, which raised the threshold for malicious to %.1f%%: %s", fitter.Suspect, 100*fitted.Rules.Policy.MaliciousAbove, fit.SuspectNote)
	}
	var file *modelfile.Model
	if compact {
		file, err = modelfile.NewCompact(c, fitted)
	} else {
		file, err = modelfile.New(c, fitted, fitting.Seed)
	}
	if err != nil {
		return nil, err
	}
	for _, limit := range file.Info().Limits() {
		fitting.Notef("%s", limit)
	}
	return &Model{file}, nil
}
