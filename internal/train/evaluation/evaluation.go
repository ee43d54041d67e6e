// Package evaluation measures recipes on samples that they were not fitted to.
package evaluation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/internal/train/fit"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// A study is a corpus under evaluation.
type study struct {
	*corpus.Corpus
	thumbnails []plot.Picture // each entry's, shared by all its predictions
}

func newStudy(c *corpus.Corpus) study {
	thumbnails := make([]plot.Picture, len(c.Entries))
	for i := range c.Entries {
		if picture, ok := c.Entries[i].Thumbnail.Picture(); ok {
			thumbnails[i] = picture
		}
	}
	return study{Corpus: c, thumbnails: thumbnails}
}

// Evaluate is malgrain.Evaluate. It decides which features to load.
func Evaluate(ctx context.Context, dataset string, load corpus.LoadOptions, o Options) (*result.Evaluation, error) {
	if o.Model != nil {
		return evaluateSaved(ctx, dataset, load, o)
	}
	if err := o.resolve(); err != nil {
		return nil, err
	}
	load.OtherIsBenign = o.followsPaper()
	ownColumns, unreadable := corpus.OwnColumns(dataset, load.Labels)
	load.OwnColumns = ownColumns
	chosen, err := chooseRecipes(ctx, dataset, load, o)
	if err != nil {
		return nil, cmp.Or(unreadable, err) // with no recipe at fault, Load reports an unreadable data set
	}
	imports, err := readImports(o.CompareWith)
	if err != nil {
		return nil, err
	}
	load.Features = chosen.features()
	loaded, err := corpus.Load(ctx, dataset, load)
	if err != nil {
		return nil, err
	}
	c := newStudy(loaded)
	if err := c.checkEdits(o); err != nil {
		return nil, err
	}
	o.Quick = o.Quick || c.NoSignatures
	plan, err := c.planSplit(o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dataset, err)
	}

	e := c.outline(dataset, plan, o)
	e.Notes = slices.Concat(chosen.notes, plan.notes, c.notes(e, load), imports.notes(o))
	e.Results, err = c.evaluateAll(ctx, chosen.recipes, imports.ofTask(""), plan, o)
	if err != nil {
		return nil, err
	}
	if o.wantsTests() {
		e.PairedTests = pairedTests(e.Results)
	}
	if o.Paper {
		e.Paper, err = c.paperTables(ctx, chosen.forPaper, imports, plan, o)
		if err != nil {
			return nil, err
		}
	}
	if load.Thumbnails && c.FromFiles {
		e.Examples = c.examples(ctx, c.reading(load.Options))
	}
	return e, ctx.Err()
}

func (c study) checkEdits(o Options) error {
	switch {
	case !o.Edits:
		return nil
	case !c.FromRawFiles:
		return errEditsNeedFiles
	case c.Features.Has(describe.Own):
		return errors.New("edits need features that malgrain can compute anew, and own features are not")
	}
	return nil
}

// outline says what is to be measured.
func (c study) outline(dataset string, plan splitPlan, o Options) *result.Evaluation {
	e := &result.Evaluation{
		Dataset:    dataset,
		Samples:    len(c.Entries),
		Skipped:    c.Skipped,
		Unwrapped:  c.Unwrapped,
		Classes:    c.Count(c.All()),
		Benign:     c.BenignLabel(),
		Split:      plan.split,
		Folds:      len(plan.repeats[0]),
		Repeats:    o.Repeats,
		Tested:     len(plan.tested()),
		Seed:       o.Seed,
		MaxFPR:     o.MaxFPR,
		Duplicates: c.duplicates(plan.repeats[0]),
	}
	if given := c.givenFolds(); given != nil && !c.NoSignatures {
		e.Duplicates.CrossingGiven = new(crossing(c.Copies, given))
	}
	if o.Compare {
		e.Published = slices.Clone(table5)
	}
	return e
}

// notes says what a reader should know of the data set that e outlines.
func (c study) notes(e *result.Evaluation, load corpus.LoadOptions) []string {
	var notes []string
	if c.NoSignatures {
		notes = append(notes, "the table holds only numbers, so there are no verdicts, and copies cannot be found; a column named group keeps them in one fold")
	}
	if c.Benign >= 0 && slices.Contains(c.Labels, result.NoFamily) {
		notes = append(notes, "for the class "+result.NoFamily+", a guess of any malware counts as right, and a name as neither right nor wrong")
	}
	if e.Benign == "" && load.Benign == "" {
		notes = append(notes, corpus.WithoutBenignNote)
	}
	return notes
}

// evaluateAll returns the results of the recipes, and then those of the imported predictions.
// The imports are checked first, so that a wrong file costs no fitting.
func (c study) evaluateAll(ctx context.Context, recipes []fit.Recipe, imports []importedRun, plan splitPlan, o Options) ([]result.RecipeResult, error) {
	var ours, theirs []result.RecipeResult
	for _, imported := range imports {
		r, err := c.scoreImported(imported, plan, o)
		if err != nil {
			return nil, err
		}
		isTaken := slices.ContainsFunc(recipes, func(recipe fit.Recipe) bool { return recipe.Name == r.Recipe })
		if isTaken {
			r.Recipe += " (imported)"
		}
		theirs = append(theirs, r)
	}
	for _, recipe := range recipes {
		r, err := c.evaluate(ctx, recipe, plan, o)
		if err != nil {
			return nil, err
		}
		ours = append(ours, r)
	}
	return append(ours, theirs...), nil
}
