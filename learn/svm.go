package learn

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/wire"
)

// svmPenalty is C, the price of a sample inside the margin.
var svmPenalty = parameter{name: "c", fallback: 10, least: 1e-3, most: 1e6}

const (
	// svmSlope turns a decision value into log odds: a sample on the margin gets 95%.
	svmSlope = 3
	// maxSVMClasses limits the number of pairs to about 130,000.
	maxSVMClasses = 512
	// svmCacheBytes is the room for kernel rows, over all threads.
	svmCacheBytes = 256 << 20
)

// An svmKernel compares standardised samples. Its γ is 1 over the number of features that vary.
type svmKernel int

const (
	rbfKernel   svmKernel = iota // exp(-γ |x - p|²)
	cubicKernel                  // (1 + γ x·p)³
)

// row sets dst, of length to.padded(), to K(x, p) for each point p.
func (k svmKernel) row(dst []float64, x []float32, to points, gamma float64) {
	if k == rbfKernel {
		kernel.PanelDistances(dst, x, to.panels)
		kernel.ScaledExp(dst[:to.count], -gamma)
		return
	}
	kernel.PanelDots(dst, x, to.panels)
	for i, dot := range dst[:to.count] {
		v := 1 + gamma*dot
		dst[i] = v * v * v
	}
}

// diagonal returns K(p, p) for each point p, rounded just as row rounds it.
func (k svmKernel) diagonal(of points, gamma float64) []float64 {
	diagonal := make([]float64, of.count)
	x := make([]float32, of.features)
	var row [kernel.PanelRows]float64
	for i := range diagonal {
		of.get(x, i)
		k.row(row[:], x, of.panelOf(i), gamma)
		diagonal[i] = row[i%kernel.PanelRows]
	}
	return diagonal
}

// svm is a support vector machine for each pair of classes. That of a and b decides
// f(a, b) = side(a, b) - side(b, a), positive for a, where
// side(a, b) = bias[a][b] + Σ weights[a][b][v] K(x, v) over a's support vectors v.
type svm struct {
	kernel  svmKernel
	scaler  scaler
	gamma   float64
	vectors points   // class by class
	weights []matrix // for each class, classes x its vectors
	bias    matrix   // classes x classes
}

func checkSVMClasses(classes int) error {
	if classes > maxSVMClasses {
		return fmt.Errorf("%d classes: the limit is %d", classes, maxSVMClasses)
	}
	return nil
}

func (k svmKernel) fit(ctx context.Context, data Data, config settings) (predictor, error) {
	if err := checkSVMClasses(data.Classes); err != nil {
		return nil, err
	}
	m := &svm{kernel: k, scaler: newScaler(measureMoments(data)), bias: newMatrix(data.Classes, data.Classes)}
	m.gamma = 1 / m.scaler.varying()

	rows := make([][][]float32, data.Classes)
	for i, class := range data.Y {
		rows[class] = append(rows[class], data.X[i])
	}
	classes := make([]points, data.Classes)
	weights := make([]matrix, data.Classes)
	diagonals := make([][]float64, data.Classes)
	var pairs [][2]int
	for a := range classes {
		classes[a] = scalePoints(m.scaler, rows[a])
		weights[a] = newMatrix(data.Classes, len(rows[a]))
		diagonals[a] = k.diagonal(classes[a], m.gamma)
		for b := range a {
			pairs = append(pairs, [2]int{b, a})
		}
	}
	threads := max(min(parallel.Threads(config.Threads), len(pairs)), 1)
	caches := slices.Repeat([]kernelCache{{kernel: k, gamma: m.gamma, budget: svmCacheBytes / threads}}, threads)
	err := parallel.For(ctx, threads, len(pairs), func(worker, i int) {
		a := pairs[i][0]
		b := pairs[i][1]
		cache := &caches[worker]
		cache.reset(classes[a], classes[b])
		m.bias.row(a)[b] = solvePair(ctx, cache, config.value(svmPenalty), slices.Concat(diagonals[a], diagonals[b]), weights[a].row(b), weights[b].row(a))
	})
	if err != nil {
		return nil, err
	}
	m.keepSupport(classes, weights)
	return m, nil
}

// keepSupport stores the samples that have weight in some pair.
func (m *svm) keepSupport(classes []points, weights []matrix) {
	support, total := make([][]int, len(classes)), 0
	for a := range classes {
		bySample := weights[a].transposed()
		kept := matrix{cols: bySample.cols}
		for i := range bySample.rows {
			if slices.Max(bySample.row(i)) > 0 {
				support[a] = append(support[a], i)
				kept.values = append(kept.values, bySample.row(i)...)
				kept.rows++
			}
		}
		m.weights = append(m.weights, kept.transposed())
		total += kept.rows
	}
	m.vectors = newPoints(total, classes[0].features)
	x, next := make([]float32, classes[0].features), 0
	for a, samples := range support {
		for _, i := range samples {
			classes[a].get(x, i)
			m.vectors.set(next, x)
			next++
		}
	}
}

// predict couples the pairs as Price, Knerr, Personnaz and Dreyfus do: the
// probability of a is in proportion to 1 / Σ odds of b against a, over all b.
// The likeliest class can therefore differ from scikit-learn's, which counts votes.
func (m *svm) predict(dst []float64, x []float32) {
	n := len(dst)
	point := m.scaler.point(x)
	scratch := float64Pool.get(n*n + m.vectors.padded())
	defer float32Pool.put(point)
	defer float64Pool.put(scratch)
	odds := matrix{n, n, (*scratch)[:n*n]}
	m.decide(odds, (*scratch)[n*n:], *point)
	kernel.ScaledExp(odds.values, -svmSlope)
	for a := range dst {
		dst[a] = 1 / min(max(floats.Sum(odds.row(a)), 1), 1e300) // these bounds bind only if a decision overflows
	}
	normalise(dst)
}

// decide sets dst[a][b] to f(a, b). similarities is scratch space.
func (m *svm) decide(dst matrix, similarities []float64, point []float32) {
	m.kernel.row(similarities, point, m.vectors, m.gamma)
	for a, weights := range m.weights {
		weights.applyTo(dst.row(a), similarities[:weights.cols])
		similarities = similarities[weights.cols:]
	}
	n := dst.rows
	sides := dst.values
	bias := m.bias.values
	for a := range n {
		for b := range a + 1 {
			ab, ba := a*n+b, b*n+a
			f := sides[ab] + bias[ab] - sides[ba] - bias[ba]
			sides[ab], sides[ba] = f, -f
		}
	}
}

func (m *svm) encode(w *wire.Writer) {
	m.scaler.encode(w)
	m.vectors.encode(w)
	wire.Put(w, m.bias.values)
	for _, weights := range m.weights {
		w.Int(weights.cols)
		wire.Put(w, weights.values)
	}
}

func (k svmKernel) decode(r *wire.Reader, features, classes int) predictor {
	m := &svm{kernel: k, scaler: decodeScaler(r, features), vectors: decodePoints(r, features), bias: decodeMatrix(r, classes, classes)}
	m.gamma = 1 / m.scaler.varying()
	total := 0
	for a := range classes {
		m.weights = append(m.weights, decodeMatrix(r, classes, r.Int()))
		total += m.weights[a].cols
	}
	r.Require(total == m.vectors.count, "weights do not match the support vectors")
	return m
}
