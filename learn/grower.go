package learn

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// strayShare of a class is enough to split a node, however few rows that is, so that a rare class keeps its own leaves.
const strayShare = 0.01

// A grower grows one tree after another by the Gini impurity, reusing its buffers.
// It keeps a node's rows in order of class, so that counting a class is a plain loop.
type grower struct {
	style   forestStyle
	columns []column
	y       []int
	tries   int // features tried at a node, not counting those constant there
	// strayWeights holds, by class, how much a row counts towards the 1 at which a node splits.
	strayWeights []float64

	random      *rand.Rand
	nodes       []node
	order       []int32 // of the columns; those known to be constant come first
	rows, spare []int32
	runs        []int   // how many rows each of the node's classes has
	bins        []uint8 // the node's rows in the column being tried
	counts      []int32 // by bin and run; all zero between uses
}

func newGrower(plan forestPlan, columns []column, data Data) *grower {
	tries := math.Sqrt(float64(len(columns)))
	if plan.style == extraRandom {
		tries *= 2
	}
	weights := make([]float64, data.Classes)
	for _, class := range data.Y {
		weights[class] += strayShare
	}
	for class, share := range weights {
		weights[class] = 1 / max(min(share, float64(plan.leastStrays)), 1)
	}
	return &grower{
		style: plan.style, columns: columns, y: data.Y, tries: int(tries), strayWeights: weights,
		order:  make([]int32, len(columns)),
		rows:   make([]int32, len(data.Y)),
		spare:  make([]int32, len(data.Y)),
		bins:   make([]uint8, len(data.Y)),
		counts: make([]int32, maxBins*data.Classes),
	}
}

// tree grows the tree of the given number. byClass lists every row in order of class.
func (g *grower) tree(byClass []int32, seed uint64, number int) []node {
	g.random = rand.New(rand.NewPCG(seed, uint64(number)))
	countUp(g.order)
	copy(g.rows, byClass)
	if g.style == breiman {
		draws := g.spare
		clear(draws)
		for range draws {
			draws[g.random.IntN(len(draws))]++
		}
		g.rows = g.rows[:0]
		for i, row := range byClass {
			for range draws[i] {
				g.rows = append(g.rows, row)
			}
		}
	}
	g.nodes = append(g.nodes[:0], node{})
	g.split(0, g.rows, 0)
	return slices.Clone(g.nodes)
}

// split fills in node at and all below it. The first constant columns of order do not vary in rows.
func (g *grower) split(at int, rows []int32, constant int) {
	g.runs = g.runs[:0]
	for i, row := range rows {
		if i == 0 || g.y[row] != g.y[rows[i-1]] {
			g.runs = append(g.runs, 0)
		}
		g.runs[len(g.runs)-1]++
	}

	class, mixed := g.majority(rows)
	var best *column
	bestCut, bestPurity := 0, 0.0
	for i := constant; mixed && i < min(constant+g.tries, len(g.order)); i++ {
		c := &g.columns[drawColumn(g.random, g.order, i)]
		occupied := c.gather(g.bins, rows)
		if bits.OnesCount64(occupied) == 1 {
			g.order[i], g.order[constant] = g.order[constant], g.order[i]
			constant++
			continue
		}
		if cut, purity := g.chooseCut(occupied); purity > bestPurity {
			best, bestCut, bestPurity = c, cut, purity
		}
	}
	if best == nil {
		// Where equal rows disagree, the trees' votes come out in their proportion. A node that stops early votes for its majority.
		stoppedEarly := !mixed && len(g.runs) > 1
		if !stoppedEarly {
			class = g.y[rows[g.random.IntN(len(rows))]]
		}
		g.nodes[at] = node{feature: leaf, next: int32(class)}
		return
	}
	left := best.partition(rows, g.spare, bestCut)
	next := len(g.nodes)
	g.nodes[at] = node{feature: int32(best.feature), value: best.cuts[bestCut], next: int32(next)}
	g.nodes = append(g.nodes, node{}, node{})
	g.split(next, rows[:left], constant)
	g.split(next+1, rows[left:], constant)
}

// majority returns a node's largest class, and whether enough of its rows lie outside that to split it.
func (g *grower) majority(rows []int32) (class int, mixed bool) {
	largest := slices.Index(g.runs, slices.Max(g.runs))
	strays := 0.0
	for run, size := range g.runs {
		if run == largest {
			class = g.y[rows[0]]
		} else {
			strays += float64(size) * g.strayWeights[g.y[rows[0]]]
		}
		rows = rows[size:]
	}
	return class, strays >= 1
}

// chooseCut returns the last bin of the left side, given a bit for each bin that holds a row.
func (g *grower) chooseCut(occupied uint64) (cut int, purity float64) {
	if g.style == extraRandom {
		return g.randomCut(occupied)
	}
	return g.bestCut(occupied)
}

func (g *grower) randomCut(occupied uint64) (cut int, purity float64) {
	low, high := bits.TrailingZeros64(occupied), bits.Len64(occupied)-1
	cut = low + g.random.IntN(high-low)
	var sides gini
	bins := g.bins
	for _, size := range g.runs {
		right := countAbove(bins[:size], cut)
		sides = sides.with(size-right, right)
		bins = bins[size:]
	}
	return cut, sides.purity()
}

func (g *grower) bestCut(occupied uint64) (cut int, purity float64) {
	runs, bins := len(g.runs), g.bins
	for run, size := range g.runs {
		for _, bin := range bins[:size] {
			g.counts[int(bin)*runs+run]++
		}
		bins = bins[size:]
	}
	left := g.spare[:runs]
	clear(left)
	for {
		bin := bits.TrailingZeros64(occupied)
		counts := g.counts[bin*runs:][:runs]
		var sides gini
		for run, size := range g.runs {
			left[run] += counts[run]
			counts[run] = 0
			sides = sides.with(int(left[run]), size-int(left[run]))
		}
		occupied &= occupied - 1
		if occupied == 0 {
			return cut, purity
		}
		if p := sides.purity(); p > purity {
			// Halfway across the empty bins leaves both sides the widest margin.
			cut, purity = (bin+bits.TrailingZeros64(occupied)-1)/2, p
		}
	}
}

// gini sums the class counts on the two sides of a cut, and their squares.
type gini struct{ left, right, leftSquares, rightSquares int }

func (s gini) with(left, right int) gini {
	return gini{s.left + left, s.right + right, s.leftSquares + left*left, s.rightSquares + right*right}
}

// purity is the number of rows, times one less the sides' mean Gini impurity.
func (s gini) purity() float64 {
	return float64(s.leftSquares)/float64(s.left) + float64(s.rightSquares)/float64(s.right)
}

// countAbove counts the bins above cut, eight at a time. Bins are below 128, so no sum carries.
func countAbove(bins []uint8, cut int) int {
	const ones = 0x0101010101010101
	count, lift := 0, uint64(127-cut)*ones
	for ; len(bins) >= 8; bins = bins[8:] {
		count += bits.OnesCount64((binary.LittleEndian.Uint64(bins) + lift) & (ones << 7))
	}
	for _, bin := range bins {
		count += int((bin + uint8(lift)) >> 7)
	}
	return count
}

// drawColumn moves a random element of order[i:] to order[i], and returns it.
func drawColumn(random *rand.Rand, order []int32, i int) int32 {
	j := i + random.IntN(len(order)-i)
	order[i], order[j] = order[j], order[i]
	return order[i]
}
