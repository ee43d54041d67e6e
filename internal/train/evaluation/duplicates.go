package evaluation

import (
	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/result"
)

func (c study) duplicates(folds []fold) result.Duplicates {
	if c.NoSignatures {
		return result.Duplicates{Unsought: true, InTraining: result.Unknowable}
	}
	_, distinct := c.numberByHash()
	_, unlike := eval.Number(c.Copies)
	d := result.Duplicates{
		Exact:      len(c.Entries) - distinct,
		Near:       distinct - unlike,
		InTraining: result.CopyCount(crossing(c.Copies, folds)),
	}
	for _, members := range eval.Conflicts(c.Classes, c.Copies) {
		copies := slice.Map(members, func(i int) result.Reference { return c.Entries[i].Reference() })
		d.Conflicts = append(d.Conflicts, copies)
	}
	return d
}

// numberByHash gives equal numbers to entries that are equal to the byte.
func (c study) numberByHash() (numbers []int, distinct int) {
	return eval.Number(slice.Map(c.Entries, func(e corpus.Entry) [32]byte { return e.SHA256 }))
}

// crossing counts the test samples that share a group with a training sample of their fold.
func crossing(groups []int, folds []fold) int {
	count := 0
	for _, f := range folds {
		trained := setOf(slice.Pick(groups, f.train))
		count += slice.Count(f.test, func(i int) bool { return trained[groups[i]] })
	}
	return count
}

func setOf(groups []int) map[int]bool {
	present := map[int]bool{}
	for _, group := range groups {
		present[group] = true
	}
	return present
}
