package evaluation

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/result"
)

const (
	// leftOutRounds bounds the models that it takes to leave every family out once.
	leftOutRounds = 4
	// fewSamples are too few for a rate to mean much.
	fewSamples = 10
)

type fold struct {
	train, test    []int
	repeat, number int // as in a result.Prediction
}

type splitPlan struct {
	split   result.Split
	repeats [][]fold
	notes   []string
}

func (p *splitPlan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

func (p *splitPlan) isDealt() bool {
	return p.split == result.SplitGrouped || p.split == result.SplitStratified
}

// tested lists the entries that each repeat tests.
func (p *splitPlan) tested() []int { return testedBy(p.repeats[0]) }

// testedBy lists the folds' test samples, in the corpus's order.
func testedBy(folds []fold) []int {
	var tested []int
	for _, f := range folds {
		tested = append(tested, f.test...)
	}
	slices.Sort(tested)
	return tested
}

func (c study) planSplit(o Options) (splitPlan, error) {
	plan := splitPlan{split: o.Split}
	if o.Split == "" {
		plan.split = c.defaultSplit(o)
		if !c.Entries[0].Date.IsZero() {
			plan.note("the samples have dates: a split by date trains on the old and tests on the new")
		}
	}
	var err error
	switch plan.split {
	case result.SplitGiven:
		err = c.planGiven(&plan)
	case result.SplitDate:
		err = c.planByDate(&plan)
	default:
		err = c.dealFolds(&plan, c.All(), o)
	}
	if err != nil {
		return plan, err
	}
	c.noteUnusedSplit(&plan)
	c.noteUntrained(&plan)
	c.noteUntested(&plan)
	return plan, nil
}

func (c study) defaultSplit(o Options) result.Split {
	mayBeGiven := o.Repeats == 0
	switch {
	case mayBeGiven && c.hasFolds():
		return result.SplitGiven
	case o.followsPaper():
		return result.SplitStratified
	case mayBeGiven && c.hasHeldOut():
		return result.SplitGiven
	}
	return result.SplitGrouped
}

func (c study) dealFolds(plan *splitPlan, members []int, o Options) error {
	groups := slice.Pick(c.Groups, members)
	if plan.split == result.SplitGrouped {
		groups = eval.Merge(groups, slice.Pick(c.Copies, members))
	}
	for repeat := range max(o.Repeats, 1) {
		assigned := eval.Folds(slice.Pick(c.Classes, members), groups, o.Folds, o.Seed+uint64(repeat))
		folds := make([]fold, slices.Max(assigned)+1)
		for n := range folds {
			folds[n].repeat = repeat + 1
			folds[n].number = repeat*len(folds) + n + 1
			folds[n].train, folds[n].test = slice.Partition(members, func(at int) bool { return assigned[at] == n })
		}
		plan.repeats = append(plan.repeats, folds)
	}
	used := len(plan.repeats[0])
	if used < 2 {
		return errors.New("all samples are in one group, or copies of one file, so none can be held out")
	}
	if used < o.Folds {
		plan.note("there are only %d distinct samples or groups, so %d folds, not %d", used, used, o.Folds)
	}
	sizes := c.Count(members)
	small := c.labelsWhere(func(class int) bool { return sizes[class].Samples > 0 && sizes[class].Samples < used })
	if small != "" {
		plan.note("these classes have fewer samples than the %d folds, so some folds test none of them: %s", used, small)
	}
	return nil
}

func (c study) noteUntrained(plan *splitPlan) {
	untrained := map[int]bool{}
	for _, f := range slices.Concat(plan.repeats...) {
		sizes := c.Count(f.train)
		for _, i := range f.test {
			if sizes[c.Classes[i]].Samples == 0 {
				untrained[c.Classes[i]] = true
			}
		}
	}
	if names := c.labelsWhere(func(class int) bool { return untrained[class] }); names != "" {
		plan.note("these classes were tested with none of their samples in training, so could not be guessed: %s", names)
	}
}

func (c study) noteUntested(plan *splitPlan) {
	malware, benign := c.countKinds(plan.tested())
	switch {
	case malware == 0:
		plan.note("the test samples hold no malware, so these figures say nothing of how much would be found")
	case benign == 0 && c.Benign >= 0:
		plan.note("the test samples hold no benign file, so these figures say nothing of false alarms")
	case min(malware, benign) < fewSamples && c.Benign >= 0:
		plan.note("of the test samples, %d are malware and %d benign: too few of one kind for TPR, FPR and AUC to mean much", malware, benign)
	}
	sizes := c.Count(plan.tested())
	if names := c.labelsWhere(func(class int) bool { return sizes[class].Samples == 0 }); names != "" {
		plan.note("these classes have no test samples: %s", names)
	}
}

func (c study) countKinds(members []int) (malware, benign int) {
	benign = slice.Count(members, func(i int) bool { return c.Classes[i] == c.Benign })
	return len(members) - benign, benign
}

func (c study) classesWhere(keep func(class int) bool) []int {
	var classes []int
	for class := range c.Labels {
		if keep(class) {
			classes = append(classes, class)
		}
	}
	return classes
}

func (c study) labelsWhere(keep func(class int) bool) string {
	return strings.Join(slice.Pick(c.Labels, c.classesWhere(keep)), ", ")
}

// families lists the classes that a model can name.
func (c study) families() []int {
	return c.classesWhere(func(class int) bool { return class != c.Benign && c.Labels[class] != result.NoFamily })
}

// leaveFamiliesOut returns folds that each test whole families on a model that never saw them, nor any copy of them.
func (c study) leaveFamiliesOut() []fold {
	families := c.families()
	related := eval.Merge(c.Groups, c.Copies)
	var folds []fold
	for round := range min(len(families), leftOutRounds) {
		isOut := make([]bool, len(c.Labels))
		for at := round; at < len(families); at += leftOutRounds {
			isOut[families[at]] = true
		}
		train, test := slice.Partition(c.All(), func(i int) bool { return isOut[c.Classes[i]] })
		tested := setOf(slice.Pick(related, test))
		train = slices.DeleteFunc(train, func(i int) bool { return tested[related[i]] })
		_, trainedClasses := eval.Number(slice.Pick(c.Classes, train))
		if trainedClasses >= 2 {
			folds = append(folds, fold{train: train, test: test, repeat: 1, number: len(folds) + 1})
		}
	}
	return folds
}
