package evaluation

import (
	"context"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/fit"
	"github.com/malgrain/malgrain/result"
)

// paperRecipes is in the order of the columns of the paper's Table 4.
var paperRecipes = []string{"sfta-nb", "gabor-nb", "sfta-gda", "gabor-gda"}

var table5 = []result.Published{
	{Recipe: "creator-svm", Source: "Kang et al.", Dataset: "their own", Accuracy: 0.90},
	{Recipe: "gabor+gist+dwt-knn", Source: "Makandar et al.", Dataset: "Malimg", Accuracy: 0.98},
	{Recipe: "dwt-svm", Source: "Aziz et al.", Dataset: "Mahenhuer", Accuracy: 0.92},
	{Recipe: "lbp-knn", Source: "Hashemi et al.", Dataset: "Malimg", Accuracy: 0.91},
	{Recipe: "gist-forest", Source: "Liu et al.", Dataset: "Malimg", Accuracy: 0.91},
	{Recipe: "sfta-svm", Source: "Nisa et al.", Dataset: "Malimg", Accuracy: 0.95},
	{Recipe: "sfta+miniature-fusion", Source: "Nisa et al.", Dataset: "Malimg", Accuracy: 0.99},
	{Recipe: "miniature-forest", Source: "Patil et al.", Dataset: "MaleVis", Accuracy: 0.93}, // the table names no features, so the forest gets pixels
	{Recipe: "dct-cnn", Source: "Mohammed et al.", Dataset: "MaleVis", Accuracy: 0.96},
	{Recipe: "sfta-gda", Source: "the paper", Dataset: "MaleVis", Accuracy: 0.98},
}

// alsoCompared holds methods that the paper only mentions, and ours.
var alsoCompared = []string{"glcm-svm", "hog-svm", "sfta-svm-cubic", "miniature-cnn", describe.Default}

// A choice is the recipes of one evaluation.
type choice struct {
	recipes  []fit.Recipe
	forPaper []fit.Recipe // the columns of Tables 3 and 4
	notes    []string
}

func chooseRecipes(ctx context.Context, dataset string, load corpus.LoadOptions, o Options) (choice, error) {
	var c choice
	asked, err := parseRecipes(o.Recipes, load.OwnColumns)
	if err != nil {
		return c, err
	}
	if o.Paper {
		c.forPaper, err = parseRecipes(slices.Concat(paperRecipes, o.Recipes), load.OwnColumns)
		if err != nil {
			return c, err
		}
	}
	offered, err := parseRecipes(offeredRecipes(o, len(load.OwnColumns) > 0), load.OwnColumns)
	if err != nil {
		return c, err
	}
	mayLackSome := o.Compare || len(load.OwnColumns) > 0
	if mayLackSome && len(offered) > 0 {
		offered, c.notes, err = allowedRecipes(ctx, dataset, load, offered)
		if err != nil {
			return c, err
		}
	}
	c.recipes = distinct(slices.Concat(offered, asked))
	if len(c.recipes) == 0 {
		return c, fmt.Errorf("%s allows none of the recipes to compare; %s", dataset, c.notes[len(c.notes)-1])
	}
	return c, nil
}

// offeredRecipes returns those that are evaluated without being named.
func offeredRecipes(o Options, hasOwn bool) []string {
	var names []string
	switch {
	case o.Compare:
		names = slice.Map(table5, func(p result.Published) string { return p.Recipe })
		names = append(names, alsoCompared...)
	case len(o.Recipes) > 0:
		return nil
	case o.Paper:
		return paperRecipes
	default:
		names = []string{describe.Default}
	}
	if hasOwn && !o.Edits {
		names = append(names, fit.OwnRecipe)
	}
	return names
}

// allowedRecipes returns those that the data set allows, and a note on each of the rest.
func allowedRecipes(ctx context.Context, dataset string, load corpus.LoadOptions, recipes []fit.Recipe) (allowed []fit.Recipe, notes []string, err error) {
	wanted := slice.Map(recipes, func(r fit.Recipe) describe.Features { return r.Features })
	lacks, err := corpus.Lacks(ctx, dataset, load, wanted)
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
	return allowed, notes, nil
}

// features returns all that the recipes need.
func (c choice) features() describe.Features {
	var all describe.Features
	for _, r := range slices.Concat(c.recipes, c.forPaper) {
		for _, d := range r.Features {
			if !all.Has(d.Name) {
				all = all.With(d)
			}
		}
	}
	return all
}

func parseRecipes(names, ownColumns []string) ([]fit.Recipe, error) {
	var recipes []fit.Recipe
	for _, name := range names {
		r, err := fit.ParseRecipeWithOwn(name, ownColumns)
		if err != nil {
			return nil, err
		}
		recipes = append(recipes, r)
	}
	return distinct(recipes), nil
}

func distinct(recipes []fit.Recipe) []fit.Recipe {
	var first []fit.Recipe
	for _, r := range recipes {
		if !slices.ContainsFunc(first, func(other fit.Recipe) bool { return other.Name == r.Name }) {
			first = append(first, r)
		}
	}
	return first
}
