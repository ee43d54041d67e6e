package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain/internal/base/wire"
)

const (
	// Up to maxFullFeatures, each class has a full covariance. Past it, a
	// model of that kind would be huge and mostly noise, so the covariances
	// differ only along principalDirections directions.
	maxFullFeatures     = 128
	principalDirections = 64
	// The bounds of how many samples the shared covariance counts for in each class's own.
	minSharedWeight, maxSharedWeight = 2, 1e6
)

// qda is gda with a covariance for each class. In coordinates u where the
// shared covariance is I and class c's is L Lᵀ, it corrects gda's score by
// ln N(u; μ, L Lᵀ) - ln N(u; μ, I) = (|u - μ|² - |L⁻¹(u - μ)|²) / 2 - ln det L.
//
// A class of n samples has the covariance (its scatter + w Σ) / (n - 1 + w), where Σ is gda's and w is
// sharedWeight. So even a family of near-copies has one that can be inverted.
type qda struct {
	linear    *gda     // its bias includes -ln det L
	basis     matrix   // directions x features: from standardised features to u
	means     matrix   // classes x directions
	whiteners []matrix // each class's L⁻¹

	scorer, projector affine   // from standardised features to the linear part of the scores, and to u
	gaps              []affine // each class's u -> L⁻¹(u - μ) / √2
}

func fitQDA(ctx context.Context, data Data, config settings) (predictor, error) {
	p, err := poolClasses(data)
	if err != nil {
		return nil, err
	}
	al := algebra{ctx, config.Threads}
	var basis matrix
	projected := p.residuals
	if features := p.residuals.cols; features <= maxFullFeatures {
		basis = identity(features)
	} else {
		basis = principalBasis(al, p.residuals, config.Seed)
		projected = al.product(p.residuals, basis)
	}
	scatters := make([]matrix, data.Classes)
	shared := newMatrix(basis.rows, basis.rows)
	for class := range scatters {
		scatters[class] = al.scatter(projected.slice(p.starts[class], p.starts[class+1]))
		floats.AddScaled(shared.values, 1/p.samples, scatters[class].values)
	}
	// The basis is orthonormal, so the ridge is the same along it.
	toWhite := al.factor(shared, p.ridge).inverse()
	for class, scatter := range scatters {
		scatters[class] = al.product(al.product(toWhite, scatter.mirrored()), toWhite)
	}

	q := &qda{linear: p.discriminant(al), basis: al.product(toWhite, basis.transposed()), whiteners: make([]matrix, data.Classes)}
	q.means = al.product(p.means, q.basis)
	prior := sharedWeight(scatters, p.counts)
	al.each(data.Classes, func(class int) {
		weight := float64(p.counts[class]-1) + prior
		floats.Scale(1/weight, scatters[class].values)
		l := al.factor(scatters[class], prior/weight)
		q.whiteners[class] = l.inverse()
		q.linear.bias[class] -= l.logDet()
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	q.prepare()
	return q, nil
}

// sharedWeight returns how many samples the shared covariance T should count for: many if the classes'
// covariances S differ no more than chance explains. A covariance measured with f degrees of freedom
// is off by |S - T|² = (tr² T + |T|²) / f on average; what the classes differ by beyond that is real.
func sharedWeight(scatters []matrix, counts []int) float64 {
	total := newMatrix(scatters[0].rows, scatters[0].cols)
	var freedom, classes, spread float64
	for class, scatter := range scatters {
		if f := float64(counts[class] - 1); f > 0 {
			floats.Add(total.values, scatter.values)
			freedom += f
			classes++
			spread += floats.Dot(scatter.values, scatter.values) / f
		}
	}
	trace := total.trace()
	square := floats.Dot(total.values, total.values)
	if classes < 2 || square == 0 {
		return minSharedWeight
	}
	spread -= square / freedom // now Σ f |S - T|²
	chance := (trace*trace + square) / (freedom * freedom)
	excess := max(spread-(classes-1)*chance, 0)
	if excess > (classes-1)*chance {
		// Plainly different, as when some classes are near-copies. Shrinking would blur just those.
		return minSharedWeight
	}
	return min(max(chance*freedom/excess, minSharedWeight), maxSharedWeight)
}

// principalBasis returns orthonormal rows that come close to spanning the
// directions in which the rows of m vary most, by subspace iteration.
func principalBasis(al algebra, m matrix, seed uint64) matrix {
	const iterations = 2
	random := rand.New(rand.NewPCG(seed, 0))
	basis := newMatrix(principalDirections, m.cols)
	for i := range basis.values {
		basis.values[i] = random.NormFloat64()
	}
	columns := m.transposed()
	for range iterations {
		basis = orthonormalise(al.product(al.product(basis, m), columns))
	}
	return basis
}

// orthonormalise applies Gram-Schmidt to m's rows, in place, dropping those that depend on earlier ones.
func orthonormalise(m matrix) matrix {
	const dependent = 1e-6 // the share of a row's length below which what is left is rounding
	kept := 0
	for i := range m.rows {
		row := m.row(i)
		before := math.Sqrt(floats.Dot(row, row))
		for k := range kept {
			floats.AddScaled(row, -floats.Dot(row, m.row(k)), m.row(k))
		}
		if after := math.Sqrt(floats.Dot(row, row)); after > dependent*before {
			floats.ScaleTo(m.row(kept), 1/after, row)
			kept++
		}
	}
	return m.slice(0, kept)
}

// prepare derives the maps that predict uses. Of |u - μ|² / 2, the term |u|² / 2
// is the same for every class, and the rest is linear, so it joins gda's score.
func (q *qda) prepare() {
	weights := matrix{q.linear.weights.rows, q.linear.weights.cols, slices.Clone(q.linear.weights.values)}
	bias := slices.Clone(q.linear.bias)
	for class, whitener := range q.whiteners {
		mean := q.means.row(class)
		bias[class] += floats.Dot(mean, mean) / 2
		for direction, v := range mean {
			floats.AddScaled(weights.row(class), -v, q.basis.row(direction))
		}
		halved := newMatrix(whitener.rows, whitener.cols)
		offset := make([]float64, len(mean))
		floats.ScaleTo(halved.values, math.Sqrt2/2, whitener.values)
		halved.applyTo(offset, mean)
		floats.Scale(-1, offset)
		q.gaps = append(q.gaps, newAffine(halved, offset))
	}
	q.scorer = newAffine(weights, bias)
	q.projector = newAffine(q.basis, nil)
}

func (q *qda) predict(dst []float64, x []float32) { q.predictBatch(oneRow(dst), [][]float32{x}) }

func (q *qda) predictBatch(dst matrix, rows [][]float32) {
	z, zLoan := q.linear.scaler.applyAll(rows)
	defer float64Pool.put(zLoan)
	scores, scoresLoan := scratchMatrix(len(rows), q.scorer.outputs())
	defer float64Pool.put(scoresLoan)
	u, uLoan := scratchMatrix(len(rows), q.projector.outputs())
	defer float64Pool.put(uLoan)
	q.scorer.apply(scores, z)
	q.projector.apply(u, z)
	for class, gap := range q.gaps {
		gap.subtractSquares(scores, class, u)
	}
	posteriors(dst, scores, len(q.gaps))
}

func (q *qda) encode(w *wire.Writer) {
	q.linear.encode(w)
	w.Int(q.basis.rows)
	wire.Put(w, q.basis.values)
	wire.Put(w, q.means.values)
	for _, whitener := range q.whiteners {
		wire.Put(w, whitener.values)
	}
}

func decodeQDA(r *wire.Reader, features, classes int) predictor {
	q := &qda{linear: readGDA(r, features, classes)}
	directions := r.Int()
	q.basis = decodeMatrix(r, directions, features)
	q.means = decodeMatrix(r, classes, directions)
	for range classes {
		q.whiteners = append(q.whiteners, decodeMatrix(r, directions, directions))
	}
	if r.Err() == nil {
		q.prepare()
	}
	return q
}
