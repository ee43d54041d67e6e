package kernel

import "math"

// A Matrix is a view of Values, in which row i and column j lie at i*Stride + j*Step.
type Matrix struct {
	Values       []float32
	Rows, Cols   int
	Stride, Step int
}

// RowMajor views values as rows of cols each.
func RowMajor(values []float32, cols int) Matrix {
	return Matrix{values, len(values) / cols, cols, cols, 1}
}

// Transposed returns a view with rows and columns exchanged.
func (m Matrix) Transposed() Matrix { return Matrix{m.Values, m.Cols, m.Rows, m.Step, m.Stride} }

// Block returns a view of rows by cols values, neither being 0, from row top and column left.
func (m Matrix) Block(top, left, rows, cols int) Matrix {
	return Matrix{m.Values[top*m.Stride+left*m.Step:][:(rows-1)*m.Stride+(cols-1)*m.Step+1], rows, cols, m.Stride, m.Step}
}

var (
	product     = productGo
	channelSums = channelSumsGo
	rectify     = rectifyGo
	mixChannels = mixChannelsGo
	gate        = gateGo
	adam        = adamGo
)

// Product sets dst, row by row, to a b. The Step of b must be 1, and neither may be empty.
// It is quickest where b has a multiple of 128 columns, or a multiple of 32 with a's rows in fours.
func Product(dst []float32, a, b Matrix) {
	product(RowMajor(dst[:a.Rows*b.Cols], b.Cols), a.Block(0, 0, a.Rows, a.Cols), b.Block(0, 0, a.Cols, b.Cols))
}

func productGo(dst, a, b Matrix) {
	for i := range dst.Rows {
		row := dst.Values[i*dst.Stride:][:dst.Cols]
		clear(row)
		for k := range a.Cols {
			if factor := a.Values[i*a.Stride+k*a.Step]; factor != 0 {
				addScaled(row, factor, b.Values[k*b.Stride:])
			}
		}
	}
}

// ChannelSums sets sums to each channel's sum of x, and products to its sum of x y.
// Like Rectify, MixChannels and Gate, it takes one or more whole pixels.
func ChannelSums(sums, products *Pixel, x, y []float32) { channelSums(sums, products, x, y[:len(x)]) }

func channelSumsGo(sums, products *Pixel, x, y []float32) {
	*sums, *products = Pixel{}, Pixel{}
	for i, v := range x {
		sums[i%Channels] += v
		products[i%Channels] += v * y[i]
	}
}

// Rectify sets dst to scale x + shift where that is positive, and elsewhere to 0.
func Rectify(dst, x []float32, scale, shift *Pixel) { rectify(dst, x[:len(dst)], scale, shift) }

func rectifyGo(dst, x []float32, scale, shift *Pixel) {
	for i, v := range x {
		dst[i] = max(scale[i%Channels]*v+shift[i%Channels], 0)
	}
}

// MixChannels replaces x by a x + b y + c.
func MixChannels(x, y []float32, a, b, c *Pixel) { mixChannels(x, y[:len(x)], a, b, c) }

func mixChannelsGo(x, y []float32, a, b, c *Pixel) {
	for i, v := range y {
		x[i] = a[i%Channels]*x[i] + c[i%Channels] + b[i%Channels]*v
	}
}

// Gate sets dst to x where open is positive, and elsewhere to 0.
func Gate(dst, x, open []float32) { gate(dst, x[:len(dst)], open[:len(dst)]) }

func gateGo(dst, x, open []float32) {
	for i, v := range x {
		dst[i] = 0
		if open[i] > 0 {
			dst[i] = v
		}
	}
}

// Adam is one step of the optimiser AdamW, with its corrections for bias already in Rate and Epsilon.
type Adam struct {
	Beta1, Beta2  float32 // how much is kept of the running means of the gradient and of its square
	Rate, Epsilon float32
	Decay         float32 // the share of each weight that is lost
}

// gradientFloor is added to every gradient. It is too small to move a weight, but it keeps an
// idle weight's running means from sinking to subnormal numbers, which some processors take slowly.
const gradientFloor = 1e-16

// Update moves weights against their gradients, and brings the running means up to date.
func (a Adam) Update(weights, means, squares, gradients []float32) {
	factors := [8]float32{gradientFloor, a.Beta1, 1 - a.Beta1, a.Beta2, 1 - a.Beta2, a.Epsilon, 1 - a.Decay, a.Rate}
	n, whole := len(gradients), len(gradients)/Channels*Channels
	if whole > 0 {
		adam(weights[:whole], means[:whole], squares[:whole], gradients[:whole], &factors)
	}
	adamGo(weights[whole:n], means[whole:n], squares[whole:n], gradients[whole:], &factors)
}

func adamGo(weights, means, squares, gradients []float32, factors *[8]float32) {
	floor, keepMean, addMean, keepSquare, addSquare := factors[0], factors[1], factors[2], factors[3], factors[4]
	epsilon, keepWeight, rate := factors[5], factors[6], factors[7]
	for i, g := range gradients {
		g += floor
		means[i] = keepMean*means[i] + addMean*g
		squares[i] = keepSquare*squares[i] + addSquare*g*g
		weights[i] = keepWeight*weights[i] - rate*means[i]/(float32(math.Sqrt(float64(squares[i])))+epsilon)
	}
}
