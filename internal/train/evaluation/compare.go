package evaluation

import (
	"context"
	"errors"
	"slices"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/fit"
)

// A Published is a row of the paper's Table 5: an Accuracy that a Source reports on a Dataset, and our Recipe for that method.
type Published struct {
	Recipe   string  `json:"recipe"`
	Source   string  `json:"source"`
	Dataset  string  `json:"dataset"`
	Accuracy float64 `json:"accuracy"`
}

var table5 = []Published{
	{"creator-svm", "Kang et al.", "their own", 0.90},
	{"gabor+gist+dwt-knn", "Makandar et al.", "Malimg", 0.98},
	{"dwt-svm", "Aziz et al.", "Mahenhuer", 0.92},
	{"lbp-knn", "Hashemi et al.", "Malimg", 0.91},
	{"gist-forest", "Liu et al.", "Malimg", 0.91},
	{"sfta-svm", "Nisa et al.", "Malimg", 0.95},
	{"sfta+miniature-fusion", "Nisa et al.", "Malimg", 0.99},
	{"miniature-forest", "Patil et al.", "MaleVis", 0.93}, // the table names no features, so the forest gets pixels
	{"dct-cnn", "Mohammed et al.", "MaleVis", 0.96},
	{"sfta-gda", "the paper", "MaleVis", 0.98},
}

// alsoCompared holds methods that the paper only mentions, and ours.
var alsoCompared = []string{"glcm-svm", "hog-svm", "sfta-svm-cubic", "miniature-cnn", describe.Default}

// comparisonRecipes returns those that the data set allows, and a note on each of the rest.
func comparisonRecipes(ctx context.Context, dataset string, load corpus.LoadOptions) (allowed []fit.Recipe, notes []string, err error) {
	recipes, err := parseRecipes(slices.Concat(slice.Map(table5, func(p Published) string { return p.Recipe }), alsoCompared))
	if err != nil {
		return nil, nil, err
	}
	lacks, err := corpus.Lacks(ctx, dataset, load, slice.Map(recipes, func(r fit.Recipe) describe.Features { return r.Features }))
	if err != nil {
		return nil, nil, err
	}
	for i, r := range recipes {
		if lacks[i] != nil {
			notes = append(notes, r.Name+" is left out: "+lacks[i].Error())
		} else {
			allowed = append(allowed, r)
		}
	}
	if allowed == nil {
		return nil, nil, errors.New(dataset + " allows none of the recipes to compare; " + notes[len(notes)-1])
	}
	return allowed, notes, nil
}
