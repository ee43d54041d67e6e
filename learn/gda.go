package learn

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain/internal/base/wire"
)

const (
	// minRidge keeps a singular covariance invertible. It is in units of a feature's variance.
	minRidge = 1e-9
	// amplePerFeature is how many degrees of freedom a feature needs before
	// the covariance is trusted as measured.
	amplePerFeature = 2
	// maxCovarianceSide limits the lesser of samples and features: 512 MiB of matrix.
	maxCovarianceSide = 8192
)

// gda is one Gaussian a class with a shared covariance Σ. For standardised z,
// class c scores ln prior + μᵀ Σ⁻¹ z - μᵀ Σ⁻¹ μ / 2, which is linear in z. The priors are the classes' shares.
type gda struct {
	scaler  scaler
	weights matrix // classes x features
	bias    []float64
	scorer  affine // weights and bias again; qda leaves it empty
}

// pooled is standardised data about its class means.
// The shared covariance is Σ = residualsᵀ residuals / samples + ridge I.
type pooled struct {
	moments
	scaler    scaler
	means     matrix // classes x features
	residuals matrix // samples x features, class by class
	starts    []int  // each class's first residual, then their number
	samples   float64
	ridge     float64
}

func poolClasses(data Data) (*pooled, error) {
	samples, features := len(data.X), len(data.X[0])
	if min(samples, features) > maxCovarianceSide {
		return nil, fmt.Errorf("%d samples of %d features: one of the two must be at most %d", samples, features, maxCovarianceSide)
	}
	m := measureMoments(data)
	p := &pooled{
		moments: m, scaler: newScaler(m),
		means: newMatrix(data.Classes, features), residuals: newMatrix(samples, features),
		starts: make([]int, data.Classes+1), samples: float64(samples),
	}
	var within float64 // the trace of the covariance
	for class, count := range m.counts {
		p.starts[class+1] = p.starts[class] + count
		for j, scale := range p.scaler.scale {
			p.means.row(class)[j] = (m.classMean.row(class)[j] - m.mean[j]) * scale
			within += m.classVariance.row(class)[j] * scale * scale * float64(count) / p.samples
		}
	}
	next := slices.Clone(p.starts)
	for i, row := range data.X {
		class := data.Y[i]
		scaler{m.classMean.row(class), p.scaler.scale}.apply(p.residuals.row(next[class]), row)
		next[class]++
	}
	// As samples get scarce, the ridge grows to the mean variance within classes. scikit-learn has no such term.
	varying := p.scaler.varying()
	scarcity := max(1-float64(samples-data.Classes)/(amplePerFeature*varying), 0)
	p.ridge = minRidge + scarcity*within/varying
	return p, nil
}

// solve returns means Σ⁻¹, by way of the smaller of two equivalent systems.
func (p *pooled) solve(al algebra) matrix {
	r, ridge := p.residuals, p.ridge*p.samples
	weights := newMatrix(p.means.rows, p.means.cols)
	copy(weights.values, p.means.values)
	if r.cols <= r.rows {
		l := al.factor(al.scatter(r), ridge)
		al.each(weights.rows, func(class int) { l.solve(weights.row(class)) })
		floats.Scale(p.samples, weights.values)
		return weights
	}
	// Woodbury: (RᵀR + λI)⁻¹ μ = (μ - Rᵀ (RRᵀ + λI)⁻¹ R μ) / λ.
	l := al.factor(al.gram(r), ridge)
	shares := al.product(p.means, r)
	al.each(weights.rows, func(class int) {
		l.solve(shares.row(class))
		for i, share := range shares.row(class) {
			floats.AddScaled(weights.row(class), -share, r.row(i))
		}
	})
	floats.Scale(1/p.ridge, weights.values)
	return weights
}

func (p *pooled) discriminant(al algebra) *gda {
	g := &gda{scaler: p.scaler, weights: p.solve(al), bias: p.logPriors()}
	for class := range g.bias {
		g.bias[class] -= floats.Dot(g.weights.row(class), p.means.row(class)) / 2
	}
	return g
}

func fitGDA(ctx context.Context, data Data, config settings) (predictor, error) {
	p, err := poolClasses(data)
	if err != nil {
		return nil, err
	}
	g := p.discriminant(algebra{ctx, config.Threads})
	g.scorer = newAffine(g.weights, g.bias)
	return g, ctx.Err()
}

func (g *gda) predict(dst []float64, x []float32) { g.predictBatch(oneRow(dst), [][]float32{x}) }

func (g *gda) predictBatch(dst matrix, rows [][]float32) {
	z, zLoan := g.scaler.applyAll(rows)
	defer float64Pool.put(zLoan)
	scores, scoresLoan := scratchMatrix(len(rows), g.scorer.outputs())
	defer float64Pool.put(scoresLoan)
	g.scorer.apply(scores, z)
	posteriors(dst, scores, len(g.bias))
}

func (g *gda) encode(w *wire.Writer) {
	g.scaler.encode(w)
	wire.Put(w, g.weights.values)
	wire.Put(w, g.bias)
}

func readGDA(r *wire.Reader, features, classes int) *gda {
	return &gda{scaler: decodeScaler(r, features), weights: decodeMatrix(r, classes, features), bias: wire.GetN[float64](r, classes)}
}

func decodeGDA(r *wire.Reader, features, classes int) predictor {
	g := readGDA(r, features, classes)
	if r.Err() == nil {
		g.scorer = newAffine(g.weights, g.bias)
	}
	return g
}
