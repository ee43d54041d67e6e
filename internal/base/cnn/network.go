// Package cnn is a small convolutional network for square grey pictures.
//
// It has three layers of 3x3 convolution, 2x2 max pooling, batch normalisation and ReLU, then
// a dense hidden layer with ReLU, and a dense output layer. Pooling comes before normalisation,
// so that three quarters of each convolution's gradient are zero, and training skips them.
// It works in 32-bit floats, so a processor with other vector instructions can train a slightly different network.
package cnn

import (
	"sync"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/wire"
)

const (
	// SideUnit divides a picture's side, which each layer halves.
	SideUnit = 1 << layers
	// MaxSide keeps every plane within what the kernels can index.
	MaxSide = 64
	// Hidden is the number of units in the hidden layer.
	Hidden = 128

	layers   = 3
	channels = kernel.Channels
)

// TakesSide reports whether a network can read pictures of side x side pixels.
func TakesSide(side int) bool { return 0 < side && side <= MaxSide && side%SideUnit == 0 }

// A Network is trained, never changes, and is safe for concurrent use.
type Network struct {
	side        int
	mean, scale float64 // of a picture's pixels; scale is 1 / standard deviation, or 0
	layers      [layers]layer
	hidden      dense // weights by input, then unit
	output      dense // weights by class, then input
	scratch     sync.Pool
}

// A layer makes planes of 16 channels: one plane in the first layer, and twice as many in each that follows.
type layer struct {
	filters      []float32 // by plane made, then as kernel.ConvolvePool takes them
	scale, shift []float32 // by channel: the normalisation
}

type dense struct{ weights, bias []float32 }

func planesMade(layer int) int { return 1 << layer }

// newInput returns room for what a layer reads.
func (n *Network) newInput(layer int) kernel.Planes {
	if layer == 0 {
		return kernel.NewPlanes(1, n.side, 1)
	}
	return kernel.NewPlanes(planesMade(layer-1), n.side>>layer, channels)
}

// filterSize returns the number of a layer's weights.
func filterSize(layer int) int {
	if layer == 0 {
		return kernel.Taps * channels
	}
	return planesMade(layer-1) * channels * kernel.Taps * planesMade(layer) * channels
}

// pooledSize returns the number of values that a layer makes.
func (n *Network) pooledSize(layer int) int {
	side := n.side >> (layer + 1)
	return planesMade(layer) * side * side * channels
}

// flatSize returns the number of the hidden layer's inputs.
func (n *Network) flatSize() int { return n.pooledSize(layers - 1) }

// part returns the i'th of count equal parts of s.
func part[T any](s []T, i, count int) []T { return s[i*len(s)/count : (i+1)*len(s)/count] }

// pixel returns one plane's share of values that go by channel.
func pixel(values []float32, plane int) *kernel.Pixel {
	return (*kernel.Pixel)(values[plane*channels:])
}

// A response is what a layer makes of one picture before normalisation, plane by plane.
type response struct {
	pooled  []float32
	winners []uint16
}

func (n *Network) newResponse(layer int) response {
	return response{make([]float32, n.pooledSize(layer)), make([]uint16, n.pooledSize(layer))}
}

func (n *Network) standardise(dst kernel.Planes, picture []float32) {
	mean, scale := n.mean, n.scale
	for y := range n.side {
		row := dst.Row(0, y)
		for x, v := range picture[y*n.side:][:len(row)] {
			row[x] = float32((float64(v) - mean) * scale)
		}
	}
}

func (l *layer) planes() int { return len(l.scale) / channels }

func (l *layer) convolve(dst response, in kernel.Planes) {
	for plane, planes := 0, l.planes(); plane < planes; plane++ {
		kernel.ConvolvePool(part(dst.pooled, plane, planes), part(dst.winners, plane, planes), in, part(l.filters, plane, planes))
	}
}

// activate makes the next layer's input.
func (l *layer) activate(dst kernel.Planes, pooled []float32) {
	for plane := range dst.Count {
		for y := range dst.Side {
			row := dst.Row(plane, y)
			kernel.Rectify(row, pooled, pixel(l.scale, plane), pixel(l.shift, plane))
			pooled = pooled[len(row):]
		}
	}
}

// flatten is activate for the last layer.
func (l *layer) flatten(dst, pooled []float32) {
	for plane, planes := 0, l.planes(); plane < planes; plane++ {
		kernel.Rectify(part(dst, plane, planes), part(pooled, plane, planes), pixel(l.scale, plane), pixel(l.shift, plane))
	}
}

// finishHidden turns the hidden layer's weighted sums into its values.
func (n *Network) finishHidden(sums []float32) {
	for i, bias := range n.hidden.bias {
		sums[i] = max(sums[i]+bias, 0)
	}
}

type predictScratch struct {
	inputs   [layers]kernel.Planes
	response response // the first layer's, which is the largest
}

// HiddenTo sets dst, of length Hidden, to the hidden layer's values for a picture, given row by row.
// They can overflow if the picture's values are far beyond those in training.
func (n *Network) HiddenTo(dst, picture []float32) {
	s, ok := n.scratch.Get().(*predictScratch)
	if !ok {
		s = &predictScratch{response: n.newResponse(0)}
		for l := range layers {
			s.inputs[l] = n.newInput(l)
		}
	}
	defer n.scratch.Put(s)
	n.standardise(s.inputs[0], picture)
	for l := range layers {
		if l > 0 {
			n.layers[l-1].activate(s.inputs[l], s.response.pooled)
		}
		n.layers[l].convolve(response{s.response.pooled[:n.pooledSize(l)], s.response.winners[:n.pooledSize(l)]}, s.inputs[l])
	}
	flat := s.response.pooled[:n.flatSize()]
	n.layers[layers-1].flatten(flat, flat)
	kernel.Product(dst, kernel.RowMajor(flat, len(flat)), kernel.RowMajor(n.hidden.weights, Hidden))
	n.finishHidden(dst)
}

// ScoresTo sets dst to each class's log probability, less some constant, given the hidden layer's values.
func (n *Network) ScoresTo(dst []float64, hidden []float32) {
	for class, bias := range n.output.bias {
		score := bias
		for i, weight := range n.output.weights[class*Hidden:][:Hidden] {
			score += weight * hidden[i]
		}
		dst[class] = float64(score)
	}
}

// Pixels returns the number of values in a picture.
func (n *Network) Pixels() int { return n.side * n.side }

// Encode writes the network.
func (n *Network) Encode(w *wire.Writer) {
	w.Int(n.side)
	wire.Put(w, []float64{n.mean, n.scale})
	for _, l := range n.layers {
		wire.Put(w, l.filters)
		wire.Put(w, l.scale)
		wire.Put(w, l.shift)
	}
	for _, d := range []dense{n.hidden, n.output} {
		wire.Put(w, d.weights)
		wire.Put(w, d.bias)
	}
}

// Decode reads what Encode wrote. The network may be used only if r then has no error.
func Decode(r *wire.Reader, classes int) *Network {
	n := &Network{side: r.Int()}
	standard := wire.GetN[float64](r, 2)
	if !r.Require(TakesSide(n.side), "the picture's side is out of range") {
		return &Network{}
	}
	n.mean, n.scale = standard[0], standard[1]
	get := func(count int) []float32 { return wire.GetN[float32](r, count) }
	for l := range layers {
		n.layers[l] = layer{get(filterSize(l)), get(planesMade(l) * channels), get(planesMade(l) * channels)}
	}
	n.hidden = dense{get(n.flatSize() * Hidden), get(Hidden)}
	n.output = dense{get(classes * Hidden), get(classes)}
	return n
}
