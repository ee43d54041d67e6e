package evaluation

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/train/fit"
	"github.com/malgrain/malgrain/result"
)

// malwareLabel names the one class of all malware, where families are not told apart.
const malwareLabel = "malware"

// unused is the class of the samples that a view of a corpus leaves out.
const unused = -1

func (c study) paperTables(ctx context.Context, recipes []fit.Recipe, imports importedRuns, plan splitPlan, o Options) (*result.PaperTables, error) {
	o.Quick = true
	o.Edits = false
	tables := &result.PaperTables{Folds: len(plan.repeats[0])}
	var err error
	malware, benign := c.countKinds(plan.tested())
	if malware > 0 && benign > 0 {
		tables.Detection, err = c.asTwoClasses().paperTable(ctx, recipes, imports.ofTask(result.DetectionSuffix), plan, o)
		if err != nil {
			return nil, err
		}
	}
	if len(c.families()) >= 2 {
		tables.Families, err = c.asFamilies().paperTable(ctx, recipes, imports.ofTask(result.FamiliesSuffix), plan, o)
	}
	return tables, err
}

func (c study) asTwoClasses() study {
	const benign, malware = 0, 1
	return c.relabelled([]string{c.BenignLabel(), malwareLabel}, benign, func(class int) int {
		if class == c.Benign {
			return benign
		}
		return malware
	})
}

func (c study) asFamilies() study {
	families := c.families()
	return c.relabelled(slice.Pick(c.Labels, families), -1, func(class int) int { return slices.Index(families, class) })
}

// relabelled returns a view of the corpus with other classes.
func (c study) relabelled(labels []string, benign int, renumber func(class int) int) study {
	view := *c.Corpus
	view.Labels = labels
	view.Benign = benign
	view.Classes = slice.Map(c.Classes, renumber)
	c.Corpus = &view
	return c
}

// paperTable deals folds anew, so that they spread c's own classes evenly. Those that were not dealt stay as they are.
func (c study) paperTable(ctx context.Context, recipes []fit.Recipe, imports []importedRun, whole splitPlan, o Options) ([]result.RecipeResult, error) {
	plan := splitPlan{split: whole.split}
	if whole.isDealt() {
		if err := c.dealFolds(&plan, c.used(c.All()), o); err != nil {
			return nil, err
		}
		return c.evaluateAll(ctx, recipes, imports, plan, o)
	}
	var folds []fold
	for _, f := range whole.repeats[0] {
		f.train = c.used(f.train)
		f.test = c.used(f.test)
		if len(f.train) > 0 && len(f.test) > 0 {
			folds = append(folds, f)
		}
	}
	if len(folds) == 0 {
		return nil, nil
	}
	plan.repeats = [][]fold{folds}
	return c.evaluateAll(ctx, recipes, imports, plan, o)
}

func (c study) used(members []int) []int {
	return slice.Filter(members, func(i int) bool { return c.Classes[i] != unused })
}
