package cnn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

const (
	// denseBlock is how many of the hidden layer's inputs one job takes. Their weights fit the first-level cache.
	denseBlock = 64
	// dropped of every 256 of those inputs, 30%, are set to zero in training. The rest are scaled by keptScale.
	dropped   = 77
	keptScale = 256.0 / (256 - dropped)
	// leastProbability is where a class's probability counts as 0, which keeps subnormal numbers out of the gradients.
	leastProbability = 1e-12
)

var one = []float32{1}

// ones returns a row of n ones. Its product with a matrix sums that matrix's rows.
func ones(n int) kernel.Matrix { return kernel.Matrix{Values: one, Rows: 1, Cols: n} }

// dropoutScales has what a random byte does to an input. Looking it up leaves no branch to mispredict.
var dropoutScales = [256]float32(append(make([]float32, dropped), slices.Repeat([]float32{keptScale}, 256-dropped)...))

// A head is the two dense layers in training. Its tables have a row for each sample, unless they say otherwise.
type head struct {
	hiddenWeights, hiddenBias, outputWeights, outputBias tensor

	flat            []float32 // the hidden layer's inputs
	partialSums     []float32 // by block, sample and unit
	units           []float32
	scores          []float64
	scoreGradients  []float32
	unitGradients   []float32
	gradientsByUnit []float32 // unitGradients transposed
	outputGradients []float32 // as the output layer's weights
}

func (t *trainer) newHead(classes int) {
	inputs := t.flatSize()
	t.head = head{
		hiddenWeights: randomTensor(t.random, inputs*Hidden, inputs), hiddenBias: randomTensor(t.random, Hidden, inputs),
		outputWeights: randomTensor(t.random, classes*Hidden, Hidden), outputBias: randomTensor(t.random, classes, Hidden),

		flat: make([]float32, batchSize*inputs), partialSums: make([]float32, inputs/denseBlock*batchSize*Hidden),
		units: make([]float32, batchSize*Hidden), scores: make([]float64, batchSize*classes),
		scoreGradients: make([]float32, batchSize*classes), outputGradients: make([]float32, classes*Hidden),
		unitGradients: make([]float32, batchSize*Hidden), gradientsByUnit: make([]float32, Hidden*batchSize),
	}
	t.hidden, t.output = dense{t.hiddenWeights.weights, t.hiddenBias.weights}, dense{t.outputWeights.weights, t.outputBias.weights}
}

// rowsInUse views the batch's rows of a table.
func (t *trainer) rowsInUse(table []float32) kernel.Matrix {
	cols := len(table) / batchSize
	return kernel.RowMajor(table[:len(t.batch)*cols], cols)
}

// stepHead takes the last convolutional layer's responses to the loss, and brings their gradients back.
func (t *trainer) stepHead(update updater) {
	const last = layers - 1
	n := len(t.batch)
	blocks := t.flatSize() / denseBlock
	flat := t.rowsInUse(t.flat)
	t.each(n, func(_ *worker, i int) {
		row := part(t.flat, i, batchSize)
		t.layers[last].flatten(row, t.batch[i].responses[last].pooled)
		t.batch[i].dropOut(row)
	})
	t.each(blocks, func(_ *worker, b int) {
		weights := kernel.RowMajor(part(t.hidden.weights, b, blocks), Hidden)
		kernel.Product(part(t.partialSums, b, blocks), flat.Block(0, b*denseBlock, n, denseBlock), weights)
	})
	t.each(n, func(_ *worker, i int) { t.classify(i) })
	transpose(t.gradientsByUnit, batchSize, t.unitGradients, Hidden)

	t.each(1+blocks, func(w *worker, job int) {
		if job == 0 {
			t.updateOutput(update)
			return
		}
		start := (job - 1) * denseBlock
		t.passBackBlock(w, start)
		kernel.Product(w.block, flat.Block(0, start, n, denseBlock).Transposed(), t.rowsInUse(t.unitGradients))
		update(&t.hiddenWeights, start*Hidden, w.block)
	})
	t.each(n, func(_ *worker, i int) {
		s := &t.batch[i]
		kernel.Gate(s.gradients[last], s.gradients[last], part(t.flat, i, batchSize))
		s.sums.set(s.gradients[last], s.responses[last].pooled, planesMade(last))
	})
}

func (s *sample) dropOut(values []float32) {
	for ; len(values) >= 8; values = values[8:] {
		bits := s.dropout.Uint64()
		for i := range values[:8] {
			values[i] *= dropoutScales[byte(bits)]
			bits >>= 8
		}
	}
}

// classify goes from the i'th sample's partial sums to its scores, and back to the gradients for those sums.
func (t *trainer) classify(i int) {
	units := part(t.units, i, batchSize)
	scores := part(t.scores, i, batchSize)
	gradients := part(t.scoreGradients, i, batchSize)
	partial := kernel.RowMajor(t.partialSums, batchSize*Hidden)
	kernel.Product(units, ones(partial.Rows), partial.Block(0, i*Hidden, partial.Rows, Hidden))
	t.finishHidden(units)
	t.ScoresTo(scores, units)

	total := floats.LogSumExp(scores)
	for class, score := range scores {
		p := math.Exp(score - total)
		if p < leastProbability {
			p = 0
		}
		if class == t.batch[i].class {
			p--
		}
		gradients[class] = float32(p / float64(len(t.batch)))
	}
	back := part(t.unitGradients, i, batchSize)
	kernel.Product(back, kernel.RowMajor(gradients, len(gradients)), kernel.RowMajor(t.output.weights, Hidden))
	kernel.Gate(back, back, units)
}

// updateOutput updates the output layer, and the hidden layer's bias.
func (t *trainer) updateOutput(update updater) {
	apply := func(to *tensor, a, b kernel.Matrix) {
		gradients := t.outputGradients[:len(to.weights)]
		kernel.Product(gradients, a, b)
		update(to, 0, gradients)
	}
	scoreGradients := t.rowsInUse(t.scoreGradients)
	apply(&t.outputWeights, scoreGradients.Transposed(), t.rowsInUse(t.units))
	apply(&t.outputBias, ones(len(t.batch)), scoreGradients)
	apply(&t.hiddenBias, ones(len(t.batch)), t.rowsInUse(t.unitGradients))
}

// passBackBlock gives every sample the gradients for a block of the hidden layer's inputs, as if none was dropped or rectified.
func (t *trainer) passBackBlock(w *worker, start int) {
	byInput := (*[denseBlock * batchSize]float32)(w.block)
	kernel.Product(byInput[:], kernel.RowMajor(t.hidden.weights[start*Hidden:][:denseBlock*Hidden], Hidden), kernel.RowMajor(t.gradientsByUnit, batchSize))
	for i := range t.batch {
		gradients := (*[denseBlock]float32)(t.batch[i].gradients[layers-1][start:])
		for j := range gradients {
			gradients[j] = keptScale * byInput[j*batchSize+i]
		}
	}
}
