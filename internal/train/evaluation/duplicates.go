package evaluation

import (
	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/result"
)

// Duplicates tells how much of a data set is copies.
type Duplicates struct {
	// Exact counts the samples that repeat an earlier one to the byte, and Near those that do so but for small changes.
	Exact int `json:"exact"`
	Near  int `json:"near"`
	// InTraining counts the test samples with a copy of either kind in training, under the split used, in its first repeat.
	InTraining Count `json:"in_training,omitzero"`
	// CrossingGiven is the same count under the data set's own split, if it has one.
	CrossingGiven *int `json:"crossing_given,omitempty"`
	// Conflicts lists the sets of copies that carry different labels.
	Conflicts [][]result.Reference `json:"conflicts,omitempty"`
}

// A Count may be Unknowable, and is then left out of JSON.
type Count int

// Unknowable is the count of copies in the training set of a model that does not list its samples.
const Unknowable Count = -1

// IsZero tells encoding/json what to leave out.
func (n Count) IsZero() bool { return n == Unknowable }

func (c study) duplicates(folds []fold) Duplicates {
	_, distinct := eval.Number(slice.Map(c.Entries, func(e corpus.Entry) [32]byte { return e.SHA256 }))
	_, unlike := eval.Number(c.Copies)
	d := Duplicates{Exact: len(c.Entries) - distinct, Near: distinct - unlike}
	for _, f := range folds {
		d.InTraining += Count(crossing(c.Copies, f))
	}
	for _, members := range eval.Conflicts(c.Classes, c.Copies) {
		d.Conflicts = append(d.Conflicts, slice.Map(members, func(i int) result.Reference { return c.Entries[i].Reference() }))
	}
	return d
}
