package evaluation

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/result"
)

// maxGivenFolds keeps a column of row numbers from costing a model for each sample.
const maxGivenFolds = 1000

// foldNames lists the folds that the data set names, and "" if a sample has none.
func (c study) foldNames() []string {
	names := map[string]bool{}
	for i := range c.Entries {
		names[c.Entries[i].Fold] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// hasFolds reports whether the data set puts every sample in one of several folds.
func (c study) hasFolds() bool {
	names := c.foldNames()
	return len(names) > 1 && !slices.Contains(names, "")
}

func (c study) hasHeldOut() bool {
	train, test := c.GivenSplit()
	return len(train) > 0 && len(test) > 0
}

// givenFolds returns the data set's own folds or, failing those, its one test set. It is nil if there is neither.
func (c study) givenFolds() []fold {
	names := c.foldNames()
	if c.hasFolds() && len(names) <= maxGivenFolds {
		return c.namedFolds(names)
	}
	if !c.hasHeldOut() {
		return nil
	}
	train, test := c.GivenSplit()
	return []fold{{train: train, test: test, repeat: 1, number: 1}}
}

// namedFolds keeps the folds' own numbers, if all their names are numbers.
func (c study) namedFolds(names []string) []fold {
	areNumbers := !slices.ContainsFunc(names, func(name string) bool {
		_, err := strconv.Atoi(name)
		return err != nil
	})
	var folds []fold
	for n, name := range names {
		f := fold{repeat: 1, number: n + 1}
		if areNumbers {
			f.number, _ = strconv.Atoi(name)
		}
		f.train, f.test = slice.Partition(c.All(), func(i int) bool { return c.Entries[i].Fold == name })
		folds = append(folds, f)
	}
	slices.SortFunc(folds, func(a, b fold) int { return a.number - b.number })
	return folds
}

func (c study) planGiven(plan *splitPlan) error {
	if names := c.foldNames(); len(names) > maxGivenFolds {
		return fmt.Errorf("the column of folds names %d, more than the limit of %d", len(names), maxGivenFolds)
	}
	folds := c.givenFolds()
	if folds == nil {
		return errors.New("the given split needs a train folder and a val or test folder, or a split or a fold for every sample in a label file")
	}
	plan.repeats = [][]fold{folds}
	return nil
}

// noteUnusedSplit tells of a split or folds in the data set that the plan passes over.
func (c study) noteUnusedSplit(plan *splitPlan) {
	isGiven := plan.split == result.SplitGiven
	withoutFold := slices.IndexFunc(c.Entries, func(e corpus.Entry) bool { return e.Fold == "" })
	switch {
	case c.hasFolds() && !isGiven:
		plan.note("the data set's own folds are not used: the split given uses them")
	case c.hasFolds() && c.hasHeldOut():
		plan.note("the data set has both folds and a test part: its folds are used")
	case c.hasHeldOut() && !isGiven:
		plan.note("the data set's train and test parts are pooled: the split given keeps them apart")
	}
	if withoutFold >= 0 && len(c.foldNames()) > 1 {
		plan.note("the data set's own folds are not used, as %s has none", filepath.Base(c.Entries[withoutFold].Path))
	}
}
