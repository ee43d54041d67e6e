package evaluation

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/internal/slice"
	"github.com/malgrain/malgrain/internal/verdict"
)

const paperFeatures = "sfta+gabor"

// paperRecipes is in the order of the columns of the paper's Table 4.
var paperRecipes = []string{"sfta-nb", "gabor-nb", "sfta-gda", "gabor-gda"}

// PaperTables repeats the paper's experiments: stratified folds over all samples, train and val pooled.
// Each list has a result for SFTA and for Gabor under NB, then under GDA.
type PaperTables struct {
	Folds int `json:"folds"`
	// Detection is Table 3: a two-class model of malware against benign. It is empty without a benign class.
	Detection []RecipeResult `json:"detection"`
	// Families is Table 4: the families alone, without the benign class. It is empty with fewer than two.
	Families []RecipeResult `json:"families"`
}

func (c study) paperTables(ctx context.Context, o Options) (tables *PaperTables, err error) {
	tables = &PaperTables{Folds: min(o.Folds, len(c.Entries))}
	families := c
	if c.Benign >= 0 {
		twoClass := c.relabelled([]string{c.Labels[c.Benign], "malware"}, 0, func(class int) int {
			if class == c.Benign {
				return 0
			}
			return 1
		})
		if tables.Detection, err = twoClass.paperTable(ctx, c.All(), o); err != nil {
			return nil, err
		}
		families = c.relabelled(slices.Delete(slices.Clone(c.Labels), c.Benign, c.Benign+1), -1, func(class int) int {
			if class > c.Benign {
				return class - 1
			}
			return class
		})
	}
	if len(families.Labels) >= 2 {
		tables.Families, err = families.paperTable(ctx, c.Where(func(i int) bool { return c.Classes[i] != c.Benign }), o)
	}
	return tables, err
}

// relabelled returns a view of the corpus with other classes.
func (c study) relabelled(labels []string, benign int, renumber func(class int) int) study {
	other := *c.Corpus
	other.Labels, other.Benign, other.Classes = labels, benign, slice.Map(c.Classes, renumber)
	return study{&other}
}

func (c study) paperTable(ctx context.Context, members []int, o Options) (results []RecipeResult, err error) {
	plan, err := c.planSplit(members, SplitStratified, o.Folds, o.Seed)
	if err != nil {
		return nil, err
	}
	o.Quick = true
	for _, name := range paperRecipes {
		r, err := verdict.ParseRecipe(name)
		if err != nil {
			return nil, err
		}
		result, err := c.evaluate(ctx, r, plan, o)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}
