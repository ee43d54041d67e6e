package evaluation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/result"
)

// A Split is a way to divide a data set into training and test samples.
type Split string

// The splits, which package malgrain describes.
const (
	SplitGrouped    Split = "grouped"
	SplitStratified Split = "stratified"
	SplitGiven      Split = "given"
	SplitDate       Split = "date"

	splitNone Split = "none" // of a saved model
)

const (
	// newestShare is tested by SplitDate: enough to measure on, while most samples still train.
	newestShare = 0.2
	// leftOutRounds bounds the models that it takes to leave every family out once.
	leftOutRounds = 4
)

type fold struct {
	train, test []int
	number      int // from 1, through all repeats
	repeat      int // from 0
}

type splitPlan struct {
	split   Split
	repeats [][]fold
	notes   []string
}

func (p *splitPlan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// add adds a repeat.
func (p *splitPlan) add(folds ...fold) {
	for i := range folds {
		folds[i].repeat, folds[i].number = len(p.repeats), len(p.repeats)*len(folds)+i+1
	}
	p.repeats = append(p.repeats, folds)
}

// tested counts the samples that each repeat tests.
func (p *splitPlan) tested() (tested int) {
	for _, f := range p.repeats[0] {
		tested += len(f.test)
	}
	return tested
}

// givenFold returns the data set's own split, if it has one.
func (c study) givenFold() (fold, bool) {
	train, test := c.GivenSplit()
	return fold{train: train, test: test}, len(train) > 0 && len(test) > 0
}

func (c study) planSplit(o Options) (splitPlan, error) {
	given, hasGiven := c.givenFold()
	plan := splitPlan{split: o.Split}
	if o.Split == "" {
		if plan.split = SplitGrouped; hasGiven && o.Repeats == 0 {
			plan.split = SplitGiven
		}
		if !c.Entries[0].Date.IsZero() {
			plan.note("the samples have dates: a split by date trains on the old and tests on the new")
		}
	}
	var err error
	switch plan.split {
	case SplitGiven:
		if plan.add(given); !hasGiven {
			err = errors.New("the given split needs a train folder and a val or test folder")
		}
	case SplitDate:
		err = c.planByDate(&plan)
	default:
		err = c.planFolds(&plan, c.All(), o)
	}
	if err != nil {
		return plan, err
	}
	untrained := map[int]bool{}
	for _, f := range slices.Concat(plan.repeats...) {
		sizes := c.Count(f.train)
		for _, i := range f.test {
			untrained[c.Classes[i]] = untrained[c.Classes[i]] || sizes[c.Classes[i]].Samples == 0
		}
	}
	if names := c.labelsWhere(func(class int) bool { return untrained[class] }); names != "" {
		plan.note("these classes were tested with none of their samples in training, so could not be guessed: %s", names)
	}
	return plan, nil
}

func (c study) labelsWhere(keep func(class int) bool) string {
	var names []string
	for class, label := range c.Labels {
		if keep(class) {
			names = append(names, label)
		}
	}
	return strings.Join(names, ", ")
}

func (c study) planFolds(plan *splitPlan, members []int, o Options) error {
	groups := slice.Pick(c.Groups, members)
	if plan.split == SplitGrouped {
		groups = eval.Merge(groups, slice.Pick(c.Copies, members))
	}
	for repeat := range max(o.Repeats, 1) {
		assigned := eval.Folds(slice.Pick(c.Classes, members), groups, o.Folds, o.Seed+uint64(repeat))
		folds := make([]fold, slices.Max(assigned)+1)
		for number := range folds {
			folds[number].train, folds[number].test = slice.Partition(members, func(at int) bool { return assigned[at] == number })
		}
		plan.add(folds...)
	}
	used := len(plan.repeats[0])
	if used < 2 {
		return errors.New("all samples are in one group, or copies of one file, so none can be held out")
	} else if used < o.Folds {
		plan.note("there are only %d distinct samples or groups, so %d folds, not %d", used, used, o.Folds)
	}
	sizes := c.Count(members)
	if names := c.labelsWhere(func(class int) bool { return sizes[class].Samples > 0 && sizes[class].Samples < used }); names != "" {
		plan.note("these classes have fewer samples than the %d folds, so some folds test none of them: %s", used, names)
	}
	return nil
}

func (c study) planByDate(plan *splitPlan) error {
	dates := slice.Map(c.Entries, func(e corpus.Entry) time.Time { return e.Date })
	if undated := slices.IndexFunc(dates, time.Time.IsZero); undated >= 0 {
		return fmt.Errorf("a split by date needs a label CSV that gives every sample a date, and %s has none", c.Entries[undated].Path)
	}
	cutoff, ok := eval.Cutoff(dates, newestShare)
	if !ok {
		return errors.New("a split by date needs two different dates")
	}
	train, test := slice.Partition(c.All(), func(i int) bool { return !dates[i].Before(cutoff) })
	plan.add(fold{train: train, test: test})
	plan.note("trained on the %d samples from before %s, and tested on the %d since", len(train), cutoff.Format(time.DateOnly), len(test))
	if shared := crossing(c.Groups, plan.repeats[0][0]); shared > 0 {
		plan.note("%d test samples share a group with an older sample in training", shared)
	}
	return nil
}

// families lists the classes that a model can name.
func (c study) families() (families []int) {
	for class, label := range c.Labels {
		if class != c.Benign && label != result.NoFamily {
			families = append(families, class)
		}
	}
	return families
}

// leaveFamiliesOut returns folds that each test whole families on a model that never saw them, nor any copy of them.
func (c study) leaveFamiliesOut() (folds []fold) {
	families := c.families()
	related := eval.Merge(c.Groups, c.Copies)
	for round := range min(len(families), leftOutRounds) {
		out := make([]bool, len(c.Labels))
		for at := round; at < len(families); at += leftOutRounds {
			out[families[at]] = true
		}
		train, test := slice.Partition(c.All(), func(i int) bool { return out[c.Classes[i]] })
		tested := groupsOf(related, test)
		train = slices.DeleteFunc(train, func(i int) bool { return tested[related[i]] })
		if _, classes := eval.Number(slice.Pick(c.Classes, train)); classes >= 2 {
			folds = append(folds, fold{train: train, test: test, number: len(folds) + 1})
		}
	}
	return folds
}

func groupsOf(groups, members []int) map[int]bool {
	present := map[int]bool{}
	for _, i := range members {
		present[groups[i]] = true
	}
	return present
}

// crossing counts the fold's test samples that share a group with a training sample.
func crossing(groups []int, f fold) int {
	trained, count := groupsOf(groups, f.train), 0
	for _, i := range f.test {
		if trained[groups[i]] {
			count++
		}
	}
	return count
}
