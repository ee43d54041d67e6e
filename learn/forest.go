package learn

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/internal/base/parallel"
)

var forestTrees = parameter{name: "trees", fallback: 200, least: 1, most: 10_000, whole: true}

// A forestStyle is a way to make a forest's trees differ.
type forestStyle int

const (
	// breiman grows each tree on a bootstrap sample, with the best cut of √d random features.
	breiman forestStyle = iota
	// extraRandom grows each tree on all the rows, with the best of 2√d random cuts.
	extraRandom
)

func (style forestStyle) fit(ctx context.Context, data Data, config settings) (predictor, error) {
	bins, err := binData(ctx, data, config.Threads)
	if err != nil {
		return nil, err
	}
	return forestPlan{style: style, trees: config.count(forestTrees)}.grow(ctx, bins.columns, data, config)
}

type forestPlan struct {
	style forestStyle
	trees int
	// leastStrays is how many of a node's rows must lie outside its largest class for it to split. Up to 1, trees grow fully.
	leastStrays int
}

func (p forestPlan) grow(ctx context.Context, columns []column, data Data, config settings) (*forest, error) {
	byClass := make([]int32, len(data.Y))
	countUp(byClass)
	slices.SortStableFunc(byClass, func(a, b int32) int { return data.Y[a] - data.Y[b] })

	growers := make([]*grower, parallel.Threads(config.Threads))
	grown := make([][]node, p.trees)
	err := parallel.For(ctx, config.Threads, p.trees, func(worker, tree int) {
		if growers[worker] == nil {
			growers[worker] = newGrower(p, columns, data)
		}
		grown[tree] = growers[worker].tree(byClass, config.Seed, tree)
	})
	return joinTrees(grown), err
}
