package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// smallWholes have exact sums and products, so that a kernel must equal its twin whatever its order, and ties are common.
func smallWholes(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.IntN(7) - 3)
	}
	return values
}

func TestConvolutionMatchesTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][3]int{{1, 2, 1}, {1, 6, 1}, {1, 64, 1}, {1, 2, Channels}, {2, 12, Channels}, {2, 16, Channels}, {1, 32, Channels}} {
		in := NewPlanes(shape[0], shape[1], shape[2])
		in.Values = smallWholes(random, len(in.Values))
		filters, size := smallWholes(random, in.Count*in.BankSize()), in.PooledSize()
		got, want, winners, wantWinners := make([]float32, size), make([]float32, size), make([]uint16, size), make([]uint16, size)
		ConvolvePool(got, winners, in, filters)
		for y, n := 0, in.Side/2*Channels; y < in.Side/2; y++ {
			convolveRowGo(want[y*n:][:n], wantWinners[y*n:], in, filters, 2*y*in.stride())
		}
		if !slices.Equal(got, want) || !slices.Equal(winners, wantWinners) {
			t.Fatalf("%v: the responses or their winners differ", shape)
		}

		gradients := smallWholes(random, size)
		got, want = slices.Clone(filters), slices.Clone(filters)
		AddFilterGradients(got, in, gradients, winners)
		if filterGradientsGo(in.Depth).run(want, in, gradients, winners); !slices.Equal(got, want) {
			t.Errorf("%v: the filters' gradients differ", shape)
		}
		if in.Depth == Channels {
			twin := in
			twin.Values = slices.Clone(in.Values)
			AddInputGradients(in, filters, gradients, winners)
			if gradientKernel(inputGradientsGo).run(filters, twin, gradients, winners); !slices.Equal(in.Values, twin.Values) {
				t.Errorf("%v: the input's gradients differ", shape)
			}
		}
	}
}

func TestProductMatchesTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		rows, depth, cols := 1+random.IntN(9), 1+random.IntN(9), 1+random.IntN(300)
		a := RowMajor(smallWholes(random, rows*depth), depth)
		if random.IntN(2) == 0 {
			a = RowMajor(a.Values, rows).Transposed()
		}
		b := RowMajor(smallWholes(random, depth*(cols+3)), cols+3).Block(0, 1, depth, cols)
		got := smallWholes(random, rows*cols+1)
		want := slices.Clone(got)
		Product(got, a, b)
		if productGo(RowMajor(want[:rows*cols], cols), a, b); !slices.Equal(got, want) {
			t.Fatalf("%d x %d x %d: the products differ", rows, depth, cols)
		}
	}
}

func TestChannelKernelsMatchTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pixel := func() *Pixel { return (*Pixel)(smallWholes(random, Channels)) }
	for n := Channels; n <= 5*Channels; n += Channels {
		x, y, a, b, c := smallWholes(random, n), smallWholes(random, n), pixel(), pixel(), pixel()
		for name, pair := range map[string][2]func(dst []float32){
			"Rectify":     {func(dst []float32) { Rectify(dst[:n], x, a, b) }, func(dst []float32) { rectifyGo(dst, x, a, b) }},
			"MixChannels": {func(dst []float32) { MixChannels(dst[:n], y, a, b, c) }, func(dst []float32) { mixChannelsGo(dst, y, a, b, c) }},
			"Gate":        {func(dst []float32) { Gate(dst[:n], x, y) }, func(dst []float32) { gateGo(dst, x, y) }},
			"ChannelSums": {
				func(dst []float32) { ChannelSums((*Pixel)(dst), (*Pixel)(dst[Channels:]), x, y) },
				func(dst []float32) { channelSumsGo((*Pixel)(dst), (*Pixel)(dst[Channels:]), x, y) },
			},
		} {
			got := smallWholes(random, n+Channels)
			want := slices.Clone(got)
			pair[0](got)
			if pair[1](want); !slices.Equal(got, want) {
				t.Errorf("%s of %d values: got %v, want %v", name, n, got, want)
			}
		}
	}
}

func TestAdamMatchesDefinition(t *testing.T) {
	const n = 2*Channels + 5 // the assembly takes the whole pixels, and the twin the rest
	random := rand.New(rand.NewPCG(1, 1))
	before, gradients, means, squares := smallWholes(random, n), smallWholes(random, n), smallWholes(random, n), make([]float32, n)
	wantMeans, weights := slices.Clone(means), slices.Clone(before)
	Adam{Beta1: 0.25, Beta2: 0.75, Rate: 0.5, Epsilon: 2, Decay: 0.125}.Update(weights, means, squares, gradients)
	for i, g := range gradients {
		mean, root := wantMeans[i]/4+g*3/4, max(g, -g)/2
		for _, gap := range []float32{means[i] - mean, squares[i] - root*root, weights[i] - (0.875*before[i] - 0.5*mean/(root+2))} {
			if !(max(gap, -gap) < 1e-6) {
				t.Errorf("weight %d is off by %v", i, gap)
			}
		}
	}
}
