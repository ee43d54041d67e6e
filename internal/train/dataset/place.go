package dataset

import (
	"fmt"
	"strconv"
	"strings"
)

var (
	splitHeadings = []string{"split"}
	foldHeadings  = []string{"fold", "kfold", "foldid", "cvfold"}
)

// IsHeldOut reads the name of a split, such as train or val, in any letter case.
func IsHeldOut(split string) (heldOut, isSplit bool) {
	switch LabelKey(split) {
	case "train", "training":
		return false, true
	case "val", "valid", "validation", "test", "testing":
		return true, true
	}
	return false, false
}

// FoldName gives one spelling to a fold, so that "1" and "1.0" are the same. It is empty for no fold, which some write as -1.
func FoldName(cell string) string {
	number, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	switch {
	case err != nil:
		return LabelKey(unlessMissing(cell))
	case number >= 0:
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return ""
}

// place gives a sample the split and the fold that its row names.
func (c columns) place(s *Sample, r row) error {
	fold := r.cell(c.fold)
	if heldOut, isSplit := IsHeldOut(fold); isSplit {
		s.HeldOut = heldOut
	} else {
		s.Fold = FoldName(fold)
	}
	if c.split < 0 {
		return nil
	}
	split := r.cell(c.split)
	heldOut, isSplit := IsHeldOut(split)
	if !isSplit {
		return fmt.Errorf(`line %d: the split %q is not train, val or test; a column of folds is called "fold"`, r.line, split)
	}
	s.HeldOut = heldOut
	return nil
}

// placeAlike reports whether two rows name the same split and fold. A split that cannot be read is left for place to report.
func (c columns) placeAlike(a, b row) bool {
	var byA, byB Sample
	_ = c.place(&byA, a)
	_ = c.place(&byB, b)
	return byA == byB
}
