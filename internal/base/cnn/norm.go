package cnn

import (
	"math"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

const (
	// normEpsilon is added to a channel's variance, so that a constant channel stays finite.
	normEpsilon = 1e-5
	// normMemory is the weight of each batch against the next in the moments that the trained network keeps.
	normMemory = 0.9

	maxChannels = channels << (layers - 1)
)

// channelSums holds, for each channel of one sample, the sums of x and of x y.
type channelSums struct{ x, xy [maxChannels]float32 }

func (s *channelSums) set(x, y []float32, planes int) {
	for plane := range planes {
		kernel.ChannelSums(pixel(s.x[:], plane), pixel(s.xy[:], plane), part(x, plane, planes), part(y, plane, planes))
	}
}

func sumOver(batch []sample, channel int) (x, xy float64) {
	for i := range batch {
		x += float64(batch[i].sums.x[channel])
		xy += float64(batch[i].sums.xy[channel])
	}
	return x, xy
}

type moments struct{ mean, variance float64 }

func (m moments) deviation() float64 { return math.Sqrt(m.variance + normEpsilon) }

// A norm is a layer's batch normalisation in training: a response z becomes gain (z - mean) / deviation + bias.
type norm struct {
	gain, bias tensor
	count      float64              // of each channel's values in the batch
	batch      [maxChannels]moments // of the batch
	running    [maxChannels]moments // summed over batches, by normMemory
	weight     float64              // the sum of those batches' weights
	a, b, c    [maxChannels]float32 // a gradient g for the result is a g + b z + c for z
}

func newNorm(channels int) norm {
	n := norm{gain: newTensor(channels), bias: newTensor(channels)}
	for c := range channels {
		n.gain.weights[c] = 1
	}
	return n
}

// fit makes l normalise the batch, whose sums must be those of responses of the given size, and of their squares.
func (n *norm) fit(l *layer, batch []sample, size int) {
	n.count, n.weight = float64(len(batch)*size/len(l.scale)), normMemory*n.weight+1
	for c := range l.scale {
		sum, squares := sumOver(batch, c)
		mean := sum / n.count
		m := moments{mean, max(squares/n.count-mean*mean, 0)}
		n.batch[c], n.running[c] = m, moments{normMemory*n.running[c].mean + m.mean, normMemory*n.running[c].variance + m.variance}
		n.publish(l, c, m)
	}
}

// finish makes l normalise by the moments of the last few batches.
func (n *norm) finish(l *layer) {
	for c := range l.scale {
		n.publish(l, c, moments{n.running[c].mean / n.weight, n.running[c].variance / n.weight})
	}
}

func (n *norm) publish(l *layer, c int, m moments) {
	scale := float64(n.gain.weights[c]) / m.deviation()
	l.scale[c], l.shift[c] = float32(scale), float32(float64(n.bias.weights[c])-scale*m.mean)
}

// backward prepares passBack, and updates the gain and bias. The batch's sums must be those of g and of g z.
//
// With u = (z - mean) / deviation, the gradient for z is (g - mean(g) - u mean(g u)) gain / deviation.
func (n *norm) backward(batch []sample, update updater) {
	var gains, biases [maxChannels]float32
	for c, gain := range n.gain.weights {
		mean, deviation := n.batch[c].mean, n.batch[c].deviation()
		g, gz := sumOver(batch, c)
		gu := (gz - mean*g) / deviation
		a := float64(gain) / deviation
		b := -a * gu / n.count / deviation
		n.a[c], n.b[c], n.c[c] = float32(a), float32(b), float32(-a*g/n.count-b*mean)
		gains[c], biases[c] = float32(gu), float32(g)
	}
	update(&n.gain, 0, gains[:len(n.gain.weights)])
	update(&n.bias, 0, biases[:len(n.bias.weights)])
}

// passBack turns the gradients for one plane of the result into those for its responses.
func (n *norm) passBack(gradients, responses []float32, plane int) {
	kernel.MixChannels(gradients, responses, pixel(n.a[:], plane), pixel(n.b[:], plane), pixel(n.c[:], plane))
}
