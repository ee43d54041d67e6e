package malgrain

import (
	"cmp"
	"context"
	"fmt"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/verdict"
)

const (
	// DefaultRecipe names the most accurate recipe, and also its features.
	DefaultRecipe = describe.Default
	// DefaultMaxFPR is the share of benign files that a model may call malicious, unless told otherwise.
	DefaultMaxFPR = 0.01
	// NoBenign is given in place of a benign class's name to say that every class is malware.
	NoBenign = corpus.NoBenign
)

// A LabelFile gives the labels of a folder's samples.
type LabelFile = input.LabelFile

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
func (o LearnOptions) resolve() (corpus.LoadOptions, verdict.FitOptions, error) {
	base := describe.Options(o.Options)
	load := corpus.LoadOptions{Options: base, Labels: o.Labels, Samples: o.Samples, Benign: o.Benign}
	fit := verdict.FitOptions{Options: base, MaxFPR: cmp.Or(o.MaxFPR, DefaultMaxFPR), Seed: o.Seed}
	if !(fit.MaxFPR > 0 && fit.MaxFPR < 1) {
		return load, fit, fmt.Errorf("the false positive rate %v is not a fraction between 0 and 1, such as 0.01", o.MaxFPR)
	}
	return load, fit, base.Check()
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
	load, fit, err := options.resolve()
	if err != nil {
		return nil, err
	}
	recipe, err := verdict.ParseRecipe(cmp.Or(options.Recipe, DefaultRecipe))
	if err != nil {
		return nil, err
	}
	load.Features, load.TrainOnly = recipe.Features, !options.Pool
	load.Thumbnails, load.AskBenign, load.Sorted = true, true, true
	c, err := corpus.Load(ctx, path, load)
	if err != nil {
		return nil, err
	}
	return fitModel(ctx, c, recipe, fit, options.Compact)
}

func fitModel(ctx context.Context, c *corpus.Corpus, recipe verdict.Recipe, fit verdict.FitOptions, compact bool) (*Model, error) {
	if c.Unwrapped > 0 {
		fit.Notef("unwrapped %d of the %d samples: each stands for the one file in it", c.Unwrapped, len(c.Entries)+c.HeldOut)
	}
	if c.HeldOut > 0 {
		fit.Notef("the %d samples that the data set holds out for testing are left out", c.HeldOut)
	}
	if c.Benign >= 0 {
		fit.Notef("the benign class is %q, and all others are malware", c.BenignLabel())
	}
	judge, err := recipe.NewFitter(c, fit, "fitting", verdict.FitsPerJudge).FitJudge(ctx, c.All())
	if err != nil {
		return nil, err
	}
	if judge.Suspect != "" {
		fit.Notef("the benign sample %s looks like malware, which raised the threshold for malicious to %.1f%%: %s", judge.Suspect, 100*judge.Rules.Policy.MaliciousAbove, verdict.SuspectNote)
	}
	if compact {
		modelfile.Anonymize(c)
	}
	file, err := modelfile.New(c, recipe, fit, judge)
	if err == nil && !compact {
		file, err = file.WithRows(c, fit.Seed)
	}
	if err != nil {
		return nil, err
	}
	for _, limit := range file.Info.Limits() {
		fit.Notef("%s", limit)
	}
	return &Model{file}, nil
}
