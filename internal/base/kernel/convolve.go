package kernel

const (
	// Channels is the number of channels that a convolution takes and makes at a time.
	Channels = 16
	// Taps is the number of pixels that a filter covers: three rows of three.
	Taps = 9
	// gradientRun is how many pooled values the gradients take at a time. With their patches, they fit the first-level cache.
	gradientRun = 64 * Channels
)

// A Pixel has a value for each channel.
type Pixel = [Channels]float32

// Planes are square pictures, each with a border of one pixel, stored row by row with a pixel's channels together.
// A plane may hold up to 65,536 values.
type Planes struct {
	Values []float32
	Count  int
	Side   int // even, and not counting the border
	Depth  int // channels in each plane: 1 or Channels
}

// NewPlanes returns planes of zeros.
func NewPlanes(count, side, depth int) Planes {
	p := Planes{Count: count, Side: side, Depth: depth}
	p.Values = make([]float32, count*p.size()+1) // the assembly reads one value past a patch of depth 1
	return p
}

func (p Planes) stride() int { return (p.Side + 2) * p.Depth }

func (p Planes) size() int { return (p.Side + 2) * p.stride() }

// Row returns a row of a plane, without its border.
func (p Planes) Row(plane, y int) []float32 {
	return p.Values[plane*p.size()+(y+1)*p.stride()+p.Depth:][:p.Side*p.Depth]
}

// BankSize returns the number of weights that Channels filters have for one plane.
func (p Planes) BankSize() int { return Channels * Taps * p.Depth }

// PooledSize returns the number of values that ConvolvePool makes.
func (p Planes) PooledSize() int { return p.Side * p.Side / 4 * Channels }

// A gradientKernel joins Channels filters with the patches of one plane that winners name.
type gradientKernel func(filters, plane, gradients []float32, winners []uint16, stride int)

var (
	convolveRow                        = convolveRowGo
	filterGradients                    = filterGradientsGo(Channels)
	greyFilterGradients                = filterGradientsGo(1)
	inputGradients      gradientKernel = inputGradientsGo
)

// ConvolvePool applies Channels filters to in, and sets dst to the greatest response in each window of 2x2 pixels.
// winners gets where in a plane that response's patch starts; of equal responses, the first wins.
// filters is indexed by plane, tap, channel of the plane, and filter.
func ConvolvePool(dst []float32, winners []uint16, in Planes, filters []float32) {
	in.Values, filters = in.Values[:in.Count*in.size()], filters[:in.Count*in.BankSize()]
	n := in.Side / 2 * Channels
	for y := range in.Side / 2 {
		convolveRow(dst[y*n:][:n], winners[y*n:][:n], in, filters, 2*y*in.stride())
	}
}

// convolveRowGo makes the row of windows whose first patch starts at first.
func convolveRowGo(dst []float32, winners []uint16, in Planes, filters []float32, first int) {
	for i := 0; i < len(dst); i, first = i+Channels, first+2*in.Depth {
		for _, patch := range [...]int{first, first + in.Depth, first + in.stride(), first + in.stride() + in.Depth} {
			for filter := 0; filter < Channels; filter += 8 {
				for c, sum := range respondGo(in, filters[filter:], patch) {
					if at := i + filter + c; patch == first || sum > dst[at] {
						dst[at], winners[at] = sum, uint16(patch)
					}
				}
			}
		}
	}
}

// respondGo returns the responses of eight filters to a patch. So few sums can stay in registers.
func respondGo(in Planes, filters []float32, patch int) [8]float32 {
	var a, b, c, d, e, f, g, h float32
	next := 0
	for plane := range in.Count {
		for y := range 3 {
			for _, v := range in.Values[plane*in.size()+patch+y*in.stride():][:3*in.Depth] {
				w := (*[8]float32)(filters[next : next+8])
				a, b, c, d = a+v*w[0], b+v*w[1], c+v*w[2], d+v*w[3]
				e, f, g, h = e+v*w[4], f+v*w[5], g+v*w[6], h+v*w[7]
				next += Channels
			}
		}
	}
	return [8]float32{a, b, c, d, e, f, g, h}
}

// AddFilterGradients adds to dst the gradient for ConvolvePool's filters, given that for its result and the winners that it found.
// dst is indexed by plane, filter, tap, and channel of the plane.
func AddFilterGradients(dst []float32, in Planes, gradients []float32, winners []uint16) {
	if in.Depth == 1 {
		greyFilterGradients.run(dst, in, gradients, winners)
	} else {
		filterGradients.run(dst, in, gradients, winners)
	}
}

// AddInputGradients adds to dst, whose depth must be Channels, the gradient for ConvolvePool's input.
// filters is indexed as AddFilterGradients' result is.
func AddInputGradients(dst Planes, filters, gradients []float32, winners []uint16) {
	inputGradients.run(filters, dst, gradients, winners)
}

func (k gradientKernel) run(filters []float32, p Planes, gradients []float32, winners []uint16) {
	for plane := range p.Count {
		bank, values := filters[plane*p.BankSize():][:p.BankSize()], p.Values[plane*p.size():][:p.size()+1]
		for lo := 0; lo < p.PooledSize(); lo += gradientRun {
			hi := min(lo+gradientRun, p.PooledSize())
			k(bank, values, gradients[lo:hi], winners[lo:hi], p.stride())
		}
	}
}

func filterGradientsGo(depth int) gradientKernel {
	return func(filters, plane, gradients []float32, winners []uint16, stride int) {
		for i, gradient := range gradients {
			for y := range 3 {
				addScaled(filters[(i%Channels*3+y)*3*depth:][:3*depth], gradient, plane[int(winners[i])+y*stride:])
			}
		}
	}
}

func inputGradientsGo(filters, plane, gradients []float32, winners []uint16, stride int) {
	const row = 3 * Channels
	for i, gradient := range gradients {
		for y := range 3 {
			addScaled(plane[int(winners[i])+y*stride:][:row], gradient, filters[(i%Channels*3+y)*row:])
		}
	}
}

func addScaled(dst []float32, scale float32, x []float32) {
	for i, v := range x[:len(dst)] {
		dst[i] += scale * v
	}
}
