package ember

import (
	"math"
)

// A Model is EMBER2024's boosted trees. It is safe for concurrent use. Its methods take a vector of Len values.
type Model struct {
	trees []tree
	scale float64 // from the sum of the leaves to the log odds
}

type tree struct {
	splits []split // the first is the root, and a child comes after its parent
	leaves []float64
	// categories holds a set of categories, as bits, for each categorical split.
	categories [][]uint32
}

type split struct {
	threshold float64 // or, for a categorical split, the place of its set
	mean      float64 // of the leaves below, over the training files
	// A child is a place in splits or, if negative, the complement of a place in leaves.
	left, right int32
	column      uint16
	rule        uint8
}

// The bits of a split's rule, which is LightGBM's decision_type.
const (
	categorical    = 1
	missingGoLeft  = 2
	zeroIsMissing  = 4
	nanIsMissing   = 8
	largestAsZero  = 1e-35
	greatestOfRule = nanIsMissing | missingGoLeft | categorical
)

func (t *tree) root() int32 {
	if len(t.splits) == 0 {
		return ^0
	}
	return 0
}

func (t *tree) child(s *split, x *[Len]float32) int32 {
	if t.goesLeft(s, float64(x[s.column])) {
		return s.left
	}
	return s.right
}

func (t *tree) goesLeft(s *split, v float64) bool {
	if s.rule&categorical != 0 {
		set := t.categories[int(s.threshold)]
		return v > -1 && v < float64(32*len(set)) && set[int(v)/32]>>(int(v)%32)&1 != 0
	}
	if math.IsNaN(v) {
		if s.rule&nanIsMissing != 0 {
			return s.rule&missingGoLeft != 0
		}
		v = 0
	}
	if s.rule&zeroIsMissing != 0 && math.Abs(v) <= largestAsZero {
		return s.rule&missingGoLeft != 0
	}
	return v <= s.threshold
}

func (t *tree) mean(node int32) float64 {
	if node < 0 {
		return t.leaves[^node]
	}
	return t.splits[node].mean
}

// Score returns the model's probability that the file is malware. It is not calibrated: many harmless programs score over 0.5.
func (m *Model) Score(x []float32) float64 {
	sum := 0.0
	for i := range m.trees {
		t := &m.trees[i]
		node := t.root()
		for node >= 0 {
			node = t.child(&t.splits[node], (*[Len]float32)(x))
		}
		sum += t.leaves[^node]
	}
	return 1 / (1 + math.Exp(-m.scale*sum))
}

// contributions returns each column's signed share of the log odds of malware. With base, which is the mean over the
// training files, they sum to the log odds of Score. A column is credited with the change in a tree's mean output
// at each of its splits on the file's path (Saabas's method).
func (m *Model) contributions(x []float32) (shares []float64, base float64) {
	shares = make([]float64, Len)
	for i := range m.trees {
		t := &m.trees[i]
		base += m.scale * t.mean(t.root())
		for node := t.root(); node >= 0; {
			s := &t.splits[node]
			node = t.child(s, (*[Len]float32)(x))
			shares[s.column] += m.scale * (t.mean(node) - s.mean)
		}
	}
	return shares, base
}
