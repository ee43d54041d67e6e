package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/wire"
)

// levels is the number of steps in each feature's function. More predict no better.
const levels = kernel.Levels

const (
	// additiveRidge is 1/2C, in units of the mean distance between two rows.
	additiveRidge = 0.04
	// additiveSharpness turns margins into log odds.
	additiveSharpness = 2
)

// An effort ends training when no row's slope in the dual problem exceeds
// tolerance, or after as much work as so many passes over all the rows.
type effort struct {
	tolerance float64
	passes    int
}

// Closer fits than this predict no better.
var additiveEffort = effort{tolerance: 0.3, passes: 20}

// additive scores a class by a sum of step functions, one a feature. It is a
// support vector machine, each class against the rest, whose kernel is a constant
// less the L1 distance between rows of ranks. That kernel is a sum over
// features, so the support vectors fold into one table, and neither a training
// step nor a prediction costs more as the rows grow in number.
type additive struct {
	features []int32
	cuts     []float32 // levels-1 a feature, ascending; a value's level is the number below it
	scores   []float32 // by feature, level and class
	bias     []float32 // by class
}

func fitAdditive(ctx context.Context, data Data, config settings) (predictor, error) {
	bins, err := binData(ctx, data, config.Threads)
	if err != nil {
		return nil, err
	}
	return trainAdditive(ctx, bins, data, config)
}

// trainAdditive overwrites the bins.
func trainAdditive(ctx context.Context, bins *binned, data Data, config settings) (*additive, error) {
	columns := bins.columns
	ranked := rankColumns(bins)
	a := &additive{cuts: ranked.cuts, scores: make([]float32, len(columns)*levels*data.Classes), bias: make([]float32, data.Classes)}
	for _, c := range columns {
		a.features = append(a.features, int32(c.feature))
	}
	err := parallel.For(ctx, config.Threads, data.Classes, func(_, class int) {
		table, bias := ranked.separate(ctx, data.Y, class, rand.New(rand.NewPCG(config.Seed, uint64(class))), additiveEffort)
		a.bias[class] = float32(bias)
		for f := range table {
			for level, score := range table[f] {
				a.scores[(f*levels+level)*data.Classes+class] = score
			}
		}
	})
	return a, err
}

// rankedRows is a training set with each value replaced by its level.
type rankedRows struct {
	width  int
	levels []uint8 // row by row
	cuts   []float32
	// The kernel of two rows is self - scale * (the L1 distance between their levels).
	self, scale float64
}

func (r *rankedRows) row(i int) []uint8 { return r.levels[i*r.width:][:r.width] }

// rankColumns gives each bin the level in which its middle rank falls. So a
// feature that seldom differs from its usual value still moves half the range.
func rankColumns(bins *binned) *rankedRows {
	columns, rows := bins.columns, bins.rows
	r := &rankedRows{width: len(columns)}
	levelOf := make([][maxBins]uint8, len(columns))
	var meanDistance, spans float64
	for f, c := range columns {
		var counts [maxBins]int
		for _, bin := range c.bins {
			counts[bin]++
		}
		below, level := 0, 0
		for bin, count := range counts[:len(c.cuts)+1] {
			for next := min((2*below+count)*levels/(2*rows), levels-1); level < next; level++ {
				if bin == 0 {
					r.cuts = append(r.cuts, -math.MaxFloat32)
					continue
				}
				r.cuts = append(r.cuts, c.cuts[bin-1])
				share := float64(below) / float64(rows)
				meanDistance += 2 * share * (1 - share)
				spans++
			}
			levelOf[f][bin] = uint8(level)
			below += count
		}
		for ; level < levels-1; level++ {
			r.cuts = append(r.cuts, math.MaxFloat32)
		}
	}
	r.levels = bins.byRow(levelOf)
	// Half the spans make the kernel a dot product of vectors of ±1; the rest is the intercept.
	r.scale = 1 / max(meanDistance, 1)
	r.self = r.scale*spans/2 + 0.25
	return r
}

// separate fits one class against the rest under the squared hinge loss, by
// coordinate descent on the dual problem.
func (r *rankedRows) separate(ctx context.Context, y []int, class int, random *rand.Rand, limit effort) (table [][levels]float32, bias float64) {
	table = make([][levels]float32, r.width)
	alpha := make([]float64, len(y))
	all := make([]int32, len(y))
	countUp(all)
	active := all
	for visits := 0; visits < limit.passes*len(y) && ctx.Err() == nil; {
		visits += len(active)
		random.Shuffle(len(active), func(i, j int) { active[i], active[j] = active[j], active[i] })
		kept, worst := 0, 0.0
		for at, i := range active {
			row, sign := r.row(int(i)), -1.0
			if y[i] == class {
				sign = 1
			}
			slope := sign*(bias+sumLevels(table, row)) - 1 + additiveRidge*alpha[i]
			if alpha[i] == 0 && slope >= 0 {
				continue // set aside until the others have settled
			}
			active[kept], active[at] = i, active[kept]
			kept++
			worst = max(worst, math.Abs(slope))
			step := max(-slope/(r.self+additiveRidge), -alpha[i])
			alpha[i] += step
			bias += sign * step * r.self
			kernel.AddDistances(table, row, float32(-sign*step*r.scale))
		}
		switch {
		case worst > limit.tolerance:
			active = active[:kept]
		case len(active) < len(all):
			active = all
		default:
			return table, bias
		}
	}
	return table, bias
}

// sumLevels keeps four sums, so that no addition waits for the last.
func sumLevels(table [][levels]float32, row []uint8) float64 {
	var a, b, c, d float32
	for len(row) >= 4 && len(table) >= 4 {
		a += table[0][row[0]%levels]
		b += table[1][row[1]%levels]
		c += table[2][row[2]%levels]
		d += table[3][row[3]%levels]
		table, row = table[4:], row[4:]
	}
	for f, level := range row {
		a += table[f][level]
	}
	return float64(a + b + c + d)
}

// margins sets dst to each class's score: 1 or more well inside it, -1 or less well outside.
func (a *additive) margins(dst []float64, x []float32) {
	for class, bias := range a.bias {
		dst[class] = float64(bias)
	}
	values := float32Pool.get(len(a.features))
	defer float32Pool.put(values)
	for f, feature := range a.features {
		(*values)[f] = x[feature]
	}
	kernel.AddSteps(dst, *values, a.cuts, a.scores)
}

func (a *additive) predict(dst []float64, x []float32) {
	a.margins(dst, x)
	for class := range dst {
		dst[class] *= additiveSharpness
	}
	posterior(dst)
}

func (a *additive) encode(w *wire.Writer) {
	wire.Put(w, a.features)
	wire.Put(w, a.cuts)
	wire.Put(w, a.scores)
	wire.Put(w, a.bias)
}

func decodeAdditive(r *wire.Reader, features, classes int) predictor {
	a := &additive{features: wire.Get[int32](r)}
	a.cuts = wire.GetN[float32](r, len(a.features)*(levels-1))
	a.scores = wire.GetN[float32](r, len(a.features)*levels*classes)
	a.bias = wire.GetN[float32](r, classes)
	outside := func(feature int32) bool { return feature < 0 || int(feature) >= features }
	r.Require(!slices.ContainsFunc(a.features, outside), "a feature is out of range")
	return a
}
