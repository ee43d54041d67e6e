package learn

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain/internal/parallel"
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
	columns, err := binColumns(ctx, data.X, config.Threads)
	if err != nil {
		return nil, err
	}
	return style.grow(ctx, columns, data, config, config.count(forestTrees))
}

func (style forestStyle) grow(ctx context.Context, columns []column, data Data, config settings, size int) (*forest, error) {
	byClass := make([]int32, len(data.Y))
	countUp(byClass)
	slices.SortStableFunc(byClass, func(a, b int32) int { return data.Y[a] - data.Y[b] })

	growers, grown := make([]*grower, parallel.Threads(config.Threads)), make([][]node, size)
	err := parallel.For(ctx, config.Threads, size, func(worker, tree int) {
		if growers[worker] == nil {
			growers[worker] = newGrower(style, columns, data)
		}
		grown[tree] = growers[worker].tree(byClass, config.Seed, tree)
	})
	return joinTrees(grown), err
}
