package learn

import (
	"slices"

	"github.com/malgrain/malgrain/internal/base/wire"
)

// leaf is the feature of a node that does not split.
const leaf = -1

// A node sends x to node next if x[feature] <= value, and otherwise to next+1.
// A leaf instead votes for class next.
type node struct {
	feature int32
	value   float32
	next    int32
}

// A forest is a list of trees that vote, in one array. Children follow their parents.
type forest struct {
	roots []int32
	nodes []node
}

// joinTrees joins trees whose nodes are each numbered from their own root.
func joinTrees(grown [][]node) *forest {
	size := 0
	for _, tree := range grown {
		size += len(tree)
	}
	f := &forest{nodes: make([]node, 0, size)}
	for _, tree := range grown {
		root := int32(len(f.nodes))
		f.roots = append(f.roots, root)
		for _, n := range tree {
			if n.feature != leaf {
				n.next += root
			}
			f.nodes = append(f.nodes, n)
		}
	}
	return f
}

// predict takes one step in each of many trees in turn, so that their cache misses overlap.
func (f *forest) predict(dst []float64, x []float32) {
	clear(dst)
	var batch [64]int32
	for roots := f.roots; len(roots) > 0; {
		walking := batch[:copy(batch[:], roots)]
		roots = roots[len(walking):]
		for len(walking) > 0 {
			kept := 0
			for _, at := range walking {
				n := &f.nodes[at]
				if n.feature == leaf {
					dst[n.next]++
					continue
				}
				walking[kept] = n.next + int32(oneIf(x[n.feature] > n.value))
				kept++
			}
			walking = walking[:kept]
		}
	}
	for class := range dst {
		dst[class] /= float64(len(f.roots))
	}
}

func (f *forest) encode(w *wire.Writer) {
	features := make([]int32, len(f.nodes))
	values := make([]float32, len(f.nodes))
	nexts := make([]int32, len(f.nodes))
	for i, n := range f.nodes {
		features[i], values[i], nexts[i] = n.feature, n.value, n.next
	}
	wire.Put(w, f.roots)
	wire.Put(w, features)
	wire.Put(w, values)
	wire.Put(w, nexts)
}

// decodeForest accepts only trees that lie apart and point forwards, so that
// predict visits no node twice.
func decodeForest(r *wire.Reader, features, classes int) predictor {
	roots, split := wire.Get[int32](r), wire.Get[int32](r)
	values := wire.GetN[float32](r, len(split))
	nexts := wire.GetN[int32](r, len(split))
	if !r.Require(len(roots) > 0 && roots[0] == 0, "no trees") {
		return nil
	}
	f := &forest{roots: roots, nodes: make([]node, len(split))}
	end := len(split)
	for _, root := range slices.Backward(roots) {
		if !r.Require(root >= 0 && int(root) < end, "trees out of order") {
			return nil
		}
		for i := int(root); i < end; i++ {
			feature, next := int(split[i]), int(nexts[i])
			sound := feature >= 0 && feature < features && next > i && next < end-1
			if feature == leaf {
				sound = next >= 0 && next < classes
			}
			if !sound {
				r.Require(false, "a tree's node is out of range")
				return nil
			}
			f.nodes[i] = node{split[i], values[i], nexts[i]}
		}
		end = int(root)
	}
	return f
}
