package cnn

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/parallel"
)

// batchSize is the most pictures in one step, and so the most threads that can work.
const batchSize = 32

// Config says how to train. The network never depends on Threads.
type Config struct {
	Side, Classes int // TakesSide must hold
	Epochs        int
	Seed          uint64
	Threads       int // 0 means all cores
}

// Train fits a network to one or more pictures, each given row by row. It fails only if ctx ends first.
func (c Config) Train(ctx context.Context, pictures [][]float32, classes []int) (*Network, error) {
	t := c.newTrainer(ctx, pictures)
	batches := (len(pictures) + batchSize - 1) / batchSize
	for epoch := range c.Epochs {
		order := t.random.Perm(len(pictures))
		for b := range batches {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			// Batches are of even size, since a last one of a few pictures would upset the normalisation.
			t.load(pictures, classes, part(order, b, batches))
			t.step(oneCycle(epoch*batches+b, c.Epochs*batches).update)
		}
	}
	for l := range layers {
		t.norms[l].finish(&t.layers[l])
	}
	return t.Network, ctx.Err()
}

// A trainer works in stages, each a set of jobs that write to places of their own. Whatever is
// summed over jobs is summed afterwards in a fixed order, so the number of threads makes no difference.
type trainer struct {
	*Network
	head
	ctx     context.Context
	threads int
	random  *rand.Rand

	filters         [layers]tensor // as kernel.AddFilterGradients orders them
	filterGradients [layers]kernel.Matrix
	norms           [layers]norm
	batch           []sample // of capacity batchSize
	workers         []worker
}

// A sample is one picture's way through the layers and back.
type sample struct {
	picture   []float32
	class     int
	dropout   rand.PCG
	input     kernel.Planes
	responses [layers]response
	gradients [layers][]float32 // for the normalised responses, and then for the responses
	sums      channelSums
}

// A worker is one thread's scratch space. Making a layer's input again costs less than keeping it for every sample.
type worker struct {
	inputs, inputGradients [layers]kernel.Planes
	block                  []float32
}

func (c Config) newTrainer(ctx context.Context, pictures [][]float32) *trainer {
	t := &trainer{
		Network: &Network{side: c.Side}, ctx: ctx, threads: min(parallel.Threads(c.Threads), batchSize),
		random: rand.New(rand.NewPCG(c.Seed, 0)), batch: make([]sample, batchSize),
	}
	t.mean, t.scale = measurePixels(pictures)
	t.workers = make([]worker, t.threads)
	for w := range t.workers {
		t.workers[w].block = make([]float32, denseBlock*Hidden)
		for l := 1; l < layers; l++ {
			t.workers[w].inputs[l], t.workers[w].inputGradients[l] = t.newInput(l), t.newInput(l)
		}
	}
	for i := range t.batch {
		s := &t.batch[i]
		s.input = t.newInput(0)
		for l := range layers {
			s.responses[l], s.gradients[l] = t.newResponse(l), make([]float32, t.pooledSize(l))
		}
	}
	for l := range layers {
		size, made := filterSize(l), planesMade(l)*channels
		t.layers[l] = layer{make([]float32, size), make([]float32, made), make([]float32, made)}
		t.filters[l], t.norms[l] = randomTensor(t.random, size, size/made), newNorm(made)
		t.filterGradients[l] = kernel.RowMajor(make([]float32, batchSize*size), size)
	}
	t.eachBank(t.publishBank)
	t.newHead(c.Classes)
	return t
}

// measurePixels returns the mean of all pixels, and 1 over their standard deviation, or 0 if they are all alike.
func measurePixels(pictures [][]float32) (mean, scale float64) {
	origin := float64(pictures[0][0]) // keeps the sum of squares from cancelling
	var sum, squares float64
	for _, picture := range pictures {
		for _, v := range picture {
			d := float64(v) - origin
			sum, squares = sum+d, squares+d*d
		}
	}
	n := float64(len(pictures)) * float64(len(pictures[0]))
	if variance := squares/n - sum/n*sum/n; variance > 0 {
		scale = 1 / math.Sqrt(variance)
	}
	return origin + sum/n, scale
}

// each runs one stage. Once ctx has ended it skips jobs, and Train throws the network away.
func (t *trainer) each(n int, job func(w *worker, i int)) {
	_ = parallel.For(t.ctx, t.threads, n, func(w, i int) { job(&t.workers[w], i) })
}

// load makes a batch of the members.
func (t *trainer) load(pictures [][]float32, classes, members []int) {
	t.batch = t.batch[:len(members)]
	for i, member := range members {
		s := &t.batch[i]
		s.picture, s.class = pictures[member], classes[member]
		s.dropout.Seed(t.random.Uint64(), t.random.Uint64())
	}
}

// step hands update the gradient of the batch's mean cross-entropy for every weight.
func (t *trainer) step(update updater) {
	for l := range layers {
		t.each(len(t.batch), func(w *worker, i int) { t.forward(w, &t.batch[i], l) })
		t.norms[l].fit(&t.layers[l], t.batch, t.pooledSize(l))
	}
	t.stepHead(update)
	for l := layers - 1; l >= 0; l-- {
		t.norms[l].backward(t.batch, update)
		t.each(len(t.batch), func(w *worker, i int) { t.backward(w, i, l) })
	}
	t.eachBank(func(w *worker, b bank) {
		sum := w.block[:b.size]
		kernel.Product(sum, ones(len(t.batch)), t.filterGradients[b.layer].Block(0, b.start, len(t.batch), b.size))
		update(&t.filters[b.layer], b.start, sum)
		t.publishBank(w, b)
	})
}

// input returns what a layer reads of a sample.
func (t *trainer) input(w *worker, s *sample, l int) kernel.Planes {
	if l == 0 {
		return s.input
	}
	t.layers[l-1].activate(w.inputs[l], s.responses[l-1].pooled)
	return w.inputs[l]
}

func (t *trainer) forward(w *worker, s *sample, l int) {
	if l == 0 {
		t.standardise(s.input, s.picture)
	}
	t.layers[l].convolve(s.responses[l], t.input(w, s, l))
	s.sums.set(s.responses[l].pooled, s.responses[l].pooled, planesMade(l))
}

// backward takes the i'th sample's gradient through a layer, to its filters and to the layer before.
func (t *trainer) backward(w *worker, i, l int) {
	s, planes := &t.batch[i], planesMade(l)
	in := t.input(w, s, l)
	back := w.inputGradients[l]
	filterGradients := part(t.filterGradients[l].Values, i, batchSize)
	clear(filterGradients)
	clear(back.Values)
	for plane := range planes {
		gradients := part(s.gradients[l], plane, planes)
		winners := part(s.responses[l].winners, plane, planes)
		t.norms[l].passBack(gradients, part(s.responses[l].pooled, plane, planes), plane)
		kernel.AddFilterGradients(part(filterGradients, plane, planes), in, gradients, winners)
		if l > 0 {
			kernel.AddInputGradients(back, part(t.filters[l].weights, plane, planes), gradients, winners)
		}
	}
	if l == 0 {
		return
	}
	rows := in.Count * in.Side
	for row := range rows {
		plane, y := row/in.Side, row%in.Side
		kernel.Gate(part(s.gradients[l-1], row, rows), back.Row(plane, y), in.Row(plane, y))
	}
	s.sums.set(s.gradients[l-1], s.responses[l-1].pooled, planesMade(l-1))
}

// A bank is the weights that join one plane that a layer reads with one that it makes.
type bank struct{ layer, start, size int }

var banks = func() (all []bank) {
	for l := range layers {
		size := min(filterSize(l), channels*kernel.Taps*channels)
		for start := 0; start < filterSize(l); start += size {
			all = append(all, bank{l, start, size})
		}
	}
	return all
}()

func (t *trainer) eachBank(job func(*worker, bank)) {
	t.each(len(banks), func(w *worker, i int) { job(w, banks[i]) })
}

// publishBank copies a bank to the network, which keeps it transposed.
func (t *trainer) publishBank(_ *worker, b bank) {
	transpose(t.layers[b.layer].filters[b.start:], channels, t.filters[b.layer].weights[b.start:][:b.size], b.size/channels)
}

// transpose writes the columns of src, whose rows have cols values, to rows of dst that are stride apart.
func transpose(dst []float32, stride int, src []float32, cols int) {
	for i := range len(src) / cols {
		for j, v := range src[i*cols:][:cols] {
			dst[j*stride+i] = v
		}
	}
}
