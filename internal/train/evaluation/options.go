package evaluation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/train/fit"
	"github.com/malgrain/malgrain/result"
)

// Options is malgrain.EvaluateOptions, which says what the fields mean.
type Options struct {
	fit.Options
	Recipes, CompareWith         []string
	Split                        result.Split
	Folds, Repeats               int
	Paper, Compare, Quick, Edits bool
	Model                        *modelfile.Model
}

const (
	defaultFolds = 10
	// maxRepeats is far past where an interval stops narrowing. Every repeat's predictions are kept in memory.
	maxRepeats = 100
)

// resolve fills in the defaults, and checks the options.
func (o *Options) resolve() error {
	o.Folds = cmp.Or(o.Folds, defaultFolds)
	onlyPaper := o.Paper && !o.Compare && !o.Edits && len(o.Recipes) == 0
	o.Quick = o.Quick || onlyPaper

	splits := []result.Split{"", result.SplitGrouped, result.SplitStratified, result.SplitGiven, result.SplitDate}
	isDealt := o.Split != result.SplitGiven && o.Split != result.SplitDate
	switch {
	case o.Folds < 2:
		return fmt.Errorf("it takes 2 folds or more, not %d", o.Folds)
	case !slices.Contains(splits, o.Split):
		return fmt.Errorf("unknown split %q: choose from grouped, stratified, given, date", o.Split)
	case o.Repeats < 0, o.Repeats > maxRepeats:
		return fmt.Errorf("it takes 1 to %d repeats, not %d", maxRepeats, o.Repeats)
	case o.Repeats > 0 && !isDealt:
		return fmt.Errorf("repeats need grouped or stratified folds: the %s split has a single test set, or folds that are fixed", o.Split)
	case o.Edits && o.Quick:
		return errors.New("edits need verdicts, which a quick evaluation leaves out")
	}
	return nil
}

// followsPaper reports whether the data set is treated as the paper treats MaleVis: in stratified folds, with the class Other as benign.
func (o Options) followsPaper() bool { return o.Paper || o.Compare }

// wantsTests reports whether results get intervals and paired tests.
func (o Options) wantsTests() bool { return o.Repeats > 0 || len(o.CompareWith) > 0 }
