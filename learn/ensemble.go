package learn

import (
	"context"

	"github.com/malgrain/malgrain/internal/base/wire"
)

const (
	additiveShare = 2.0 / 3
	// The ensemble grows ensembleTreeRows / rows trees, within these bounds, and past
	// the fewest it stops them early, so that its size stays level as the data grows.
	ensembleTreeRows = 700_000
	ensembleMinTrees = 32
	ensembleMaxTrees = 200
)

// An ensemble averages two unlike models. The additive one pools weak evidence
// from thousands of features; extra trees find what only a few say together.
// On real plots with the default features, extra trees alone lost 0.6 to 2.7 points of top-1 on three sets and won 2.4
// on one with four samples a class. The additive model alone lost up to 0.6, and an SVM lost 1.9 to 5.3.
type ensemble struct{ additive, trees predictor }

func fitEnsemble(ctx context.Context, data Data, config settings) (predictor, error) {
	bins, err := binData(ctx, data, config.Threads)
	if err != nil {
		return nil, err
	}
	var e ensemble
	size := min(max(ensembleTreeRows/len(data.Y), ensembleMinTrees), ensembleMaxTrees)
	plan := forestPlan{style: extraRandom, trees: size, leastStrays: size * len(data.Y) / ensembleTreeRows}
	e.trees, err = plan.grow(ctx, bins.columns, data, config)
	if err != nil {
		return nil, err
	}
	e.additive, err = trainAdditive(ctx, bins, data, config)
	return &e, err
}

func (e *ensemble) predict(dst []float64, x []float32) {
	votes := float64Pool.get(len(dst))
	defer float64Pool.put(votes)
	e.additive.predict(dst, x)
	e.trees.predict(*votes, x)
	for class, vote := range *votes {
		dst[class] = additiveShare*dst[class] + (1-additiveShare)*vote
	}
}

func (e *ensemble) encode(w *wire.Writer) {
	e.additive.encode(w)
	e.trees.encode(w)
}

func decodeEnsemble(r *wire.Reader, features, classes int) predictor {
	return &ensemble{decodeAdditive(r, features, classes), decodeForest(r, features, classes)}
}
