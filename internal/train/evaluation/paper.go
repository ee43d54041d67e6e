package evaluation

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/internal/base/slice"
)

const paperFeatures = "sfta+gabor"

// paperRecipes is in the order of the columns of the paper's Table 4.
var paperRecipes = []string{"sfta-nb", "gabor-nb", "sfta-gda", "gabor-gda"}

// PaperTables repeats the paper's experiments, under the evaluation's split.
// Each list has a result for SFTA and for Gabor under NB, then under GDA.
type PaperTables struct {
	Folds int `json:"folds"`
	// Detection is Table 3: a two-class model of malware against benign. It is empty unless both were tested.
	Detection []RecipeResult `json:"detection"`
	// Families is Table 4: the families alone, without the benign class. It is empty with fewer than two.
	Families []RecipeResult `json:"families"`
}

func (c study) paperTables(ctx context.Context, plan splitPlan, o Options) (tables *PaperTables, err error) {
	tables = &PaperTables{Folds: len(plan.repeats[0])}
	if c.Benign >= 0 {
		twoClass := c.relabelled([]string{c.Labels[c.Benign], "malware"}, 0, func(class int) int {
			if class == c.Benign {
				return 0
			}
			return 1
		})
		if tables.Detection, err = twoClass.paperTable(ctx, plan, o); err != nil {
			return nil, err
		}
		if len(tables.Detection) > 0 && tables.Detection[0].Detection == nil {
			tables.Detection = nil
		}
	}
	if classes := c.families(); len(classes) >= 2 {
		families := c.relabelled(slice.Pick(c.Labels, classes), -1, func(class int) int { return slices.Index(classes, class) })
		tables.Families, err = families.paperTable(ctx, plan, o)
	}
	return tables, err
}

// relabelled returns a view of the corpus with other classes. The samples of a class that is renumbered to -1 are not to be used.
func (c study) relabelled(labels []string, benign int, renumber func(class int) int) study {
	other := *c.Corpus
	other.Labels, other.Benign, other.Classes = labels, benign, slice.Map(c.Classes, renumber)
	return study{&other}
}

// paperTable deals folds anew, so that they spread c's own classes evenly. It keeps a single test set as it is.
func (c study) paperTable(ctx context.Context, whole splitPlan, o Options) (results []RecipeResult, err error) {
	used := func(members []int) []int {
		return slices.DeleteFunc(slices.Clone(members), func(i int) bool { return c.Classes[i] < 0 })
	}
	plan := splitPlan{split: whole.split}
	if folds := whole.repeats[0]; len(folds) > 1 {
		if err := c.planFolds(&plan, used(c.All()), o); err != nil {
			return nil, err
		}
	} else if only := (fold{train: used(folds[0].train), test: used(folds[0].test)}); len(only.train) > 0 && len(only.test) > 0 {
		plan.add(only)
	} else {
		return nil, nil
	}
	o.Quick, o.Edits = true, false
	recipes, err := parseRecipes(paperRecipes)
	if err != nil {
		return nil, err
	}
	for _, r := range recipes {
		result, err := c.evaluate(ctx, r, plan, o)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}
