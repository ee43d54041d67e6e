package fit

import (
	"context"
	"fmt"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/learn"
	"github.com/malgrain/malgrain/texture"
)

// defaultClassifier goes with the default features.
const defaultClassifier = "ensemble"

// A Recipe is a set of descriptors and a classifier.
type Recipe struct {
	Name       string // as the user knows it: "default", or FEATURES-CLASSIFIER
	Features   describe.Features
	Classifier string
}

// ParseRecipe reads "default", or FEATURES-CLASSIFIER such as "sfta+gabor-gda" or "default-knn:k=3".
func ParseRecipe(name string) (Recipe, error) { return ParseRecipeWithOwn(name, nil) }

// OwnRecipe is the default's classifier on the user's own features.
const OwnRecipe = describe.Own + "-" + defaultClassifier

// ParseRecipeWithOwn also knows the descriptor own, whose values are those columns of a table.
func ParseRecipeWithOwn(name string, ownColumns []string) (Recipe, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	names, classifier, found := strings.Cut(name, "-")
	if name == describe.Default {
		classifier = defaultClassifier
	} else if !found || names == "" {
		return Recipe{}, fmt.Errorf("recipe %q is neither %q nor FEATURES-CLASSIFIER, such as sfta-gda", name, describe.Default)
	}
	features, err := describe.ParseFeaturesWithOwn(names, ownColumns)
	if err != nil {
		return Recipe{}, fmt.Errorf("recipe %q: %w", name, err)
	}
	r := Recipe{Name: name, Features: features, Classifier: classifier}
	if err := r.config().Check(); err != nil {
		return Recipe{}, fmt.Errorf("recipe %q: %w", name, err)
	}
	return r, nil
}

func (r Recipe) config() learn.Config {
	return learn.Config{Classifier: r.Classifier, Parts: slice.Map(r.Features, func(d describe.Descriptor) learn.Part {
		return learn.Part{Name: d.Name, Len: d.End - d.Start, Picture: texture.IsPicture(d.Name)}
	})}
}

// Options is what fitting takes besides the data and the recipe.
type Options struct {
	describe.Options
	MaxFPR float64
	Seed   uint64
}

// NewFitter returns a Fitter of the recipe, which reports its progress as a stage of so many fits.
func (r Recipe) NewFitter(c *corpus.Corpus, o Options, stage string, fits int) *Fitter {
	config := r.config()
	config.Seed = o.Seed
	config.Threads = o.Threads
	return &Fitter{
		Corpus: c, Recipe: r, Row: c.Rows(r.Features), MaxFPR: o.MaxFPR, Seed: o.Seed, Threads: o.Threads, Step: o.Counter(stage, fits),
		Learn: func(ctx context.Context, data learn.Data) (Classifier, error) { return config.Fit(ctx, data) },
	}
}
