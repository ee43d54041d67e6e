package cnn

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/malgrain/malgrain/internal/base/wire"
)

// stripes returns noisy pictures whose classes differ only in the direction of their stripes.
func stripes(seed uint64, count, side, classes int) (pictures [][]float32, labels []int) {
	random := rand.New(rand.NewPCG(seed, 1))
	for i := range count {
		picture, phase := make([]float32, side*side), 2*math.Pi*random.Float64()
		down, across := math.Sincos(math.Pi * float64(i%classes) / float64(classes))
		for at := range picture {
			picture[at] = float32(100 + 30*math.Sin(phase+across*float64(at%side)+down*float64(at/side)) + 20*random.NormFloat64())
		}
		pictures, labels = append(pictures, picture), append(labels, i%classes)
	}
	return pictures, labels
}

// plainWeights are a trainer's weights in float64, with the network written out as its definition.
type plainWeights map[*tensor][]float64

// convolvePool works on pictures that are indexed by channel, row and column.
func convolvePool(in, filters []float64, side, made int) []float64 {
	read := len(in) / side / side
	depth, half := min(read, channels), side/2
	out := slices.Repeat([]float64{math.Inf(-1)}, made*half*half)
	for f := range made {
		for at := range side * side {
			y, x, sum := at/side, at%side, 0.0
			for tap := range 9 {
				if v, u := y+tap/3-1, x+tap%3-1; min(v, u) >= 0 && max(v, u) < side {
					for c := range read {
						bank := f/channels*(read/depth) + c/depth
						sum += in[(c*side+v)*side+u] * filters[((bank*channels+f%channels)*9+tap)*depth+c%depth]
					}
				}
			}
			to := (f*half+y/2)*half + x/2
			out[to] = max(out[to], sum)
		}
	}
	return out
}

// normalise applies batch normalisation and ReLU in place.
func normalise(batch [][]float64, gains, biases []float64) {
	for c, gain := range gains {
		var all []float64
		for _, x := range batch {
			all = append(all, part(x, c, len(gains))...)
		}
		mean := floats.Sum(all) / float64(len(all))
		floats.AddConst(-mean, all)
		deviation := math.Sqrt(floats.Dot(all, all)/float64(len(all)) + normEpsilon)
		for _, x := range batch {
			channel := part(x, c, len(gains))
			for i, v := range channel {
				channel[i] = max(gain*(v-mean)/deviation+biases[c], 0)
			}
		}
	}
}

// scores returns each sample's scores. kept scales each one's inputs to the hidden layer.
func (w plainWeights) scores(t *trainer, kept [][]float32) [][]float64 {
	batch := make([][]float64, len(t.batch))
	for i, s := range t.batch {
		for _, v := range s.picture {
			batch[i] = append(batch[i], (float64(v)-t.mean)*t.scale)
		}
	}
	for l := range layers {
		for i := range batch {
			batch[i] = convolvePool(batch[i], w[&t.filters[l]], t.side>>l, channels<<l)
		}
		normalise(batch, w[&t.norms[l].gain], w[&t.norms[l].bias])
	}
	for i, x := range batch {
		units, area := slices.Clone(w[&t.hiddenBias]), len(x)/maxChannels
		for at, v := range x {
			c := at / area
			input := (c/channels*area+at%area)*channels + c%channels
			floats.AddScaled(units, v*float64(kept[i][input]), w[&t.hiddenWeights][input*Hidden:][:Hidden])
		}
		batch[i] = slices.Clone(w[&t.outputBias])
		for class := range batch[i] {
			for u, unit := range units {
				batch[i][class] += max(unit, 0) * w[&t.outputWeights][class*Hidden+u]
			}
		}
	}
	return batch
}

func (w plainWeights) loss(t *trainer, kept [][]float32) (mean float64) {
	for i, scores := range w.scores(t, kept) {
		mean += (floats.LogSumExp(scores) - scores[t.batch[i].class]) / float64(len(t.batch))
	}
	return mean
}

func widen(values []float32) (wide []float64) {
	for _, v := range values {
		wide = append(wide, float64(v))
	}
	return wide
}

// gradientsOf runs a step that changes no weight.
func gradientsOf(t *trainer) (weights, gradients plainWeights) {
	weights, gradients = plainWeights{}, plainWeights{}
	var lock sync.Mutex
	t.step(func(of *tensor, start int, values []float32) {
		lock.Lock()
		defer lock.Unlock()
		if weights[of] == nil {
			weights[of], gradients[of] = widen(of.weights), make([]float64, len(of.weights))
		}
		floats.Add(gradients[of][start:][:len(values)], widen(values))
	})
	return weights, gradients
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for side, count := range map[int]int{8: 7, 24: 2, 32: 2} {
		pictures, labels := stripes(1, count, side, 3)
		tr := Config{Side: side, Classes: 3}.newTrainer(t.Context(), pictures)
		members := tr.random.Perm(count)
		tr.load(pictures, labels, members)
		tr.step(adamStep{Rate: 0.003, Epsilon: 1e-8}.update) // moves the gains and biases from 1 and 0
		tr.load(pictures, labels, members)
		var kept [][]float32
		for _, s := range tr.batch {
			kept = append(kept, slices.Repeat([]float32{1}, tr.flatSize()))
			s.dropOut(kept[len(kept)-1])
		}
		weights, gradients := gradientsOf(tr)

		tensors := []*tensor{&tr.hiddenWeights, &tr.hiddenBias, &tr.outputWeights, &tr.outputBias}
		for l := range layers {
			tensors = append(tensors, &tr.filters[l], &tr.norms[l].gain, &tr.norms[l].bias)
		}
		for i, of := range tensors {
			// Along a random direction, an error in any weights shows in proportion to its length.
			const h = 1e-8
			direction := make([]float64, len(of.weights))
			for j := range direction {
				direction[j] = tr.random.NormFloat64()
			}
			floats.AddScaled(weights[of], h, direction)
			above := weights.loss(tr, kept)
			floats.AddScaled(weights[of], -2*h, direction)
			below := weights.loss(tr, kept)
			weights[of] = widen(of.weights)
			got, want := floats.Dot(gradients[of], direction), (above-below)/(2*h)
			if length := floats.Norm(gradients[of], 2); !(math.Abs(got-want) < 1e-4*length) {
				t.Errorf("side %d, tensor %d: slope %g, want %g; the gradient's length is %g", side, i, got, want, length)
			}
		}
	}
}

// Straight after a step the network normalises by that batch, as the definition does.
func TestPredictionMatchesDefinition(t *testing.T) {
	pictures, labels := stripes(1, 2, MaxSide, 3)
	tr := Config{Side: MaxSide, Classes: 3}.newTrainer(t.Context(), pictures)
	tr.load(pictures, labels, []int{0, 1})
	weights, _ := gradientsOf(tr)
	all := slices.Repeat([]float32{1}, tr.flatSize())
	for i, want := range weights.scores(tr, [][]float32{all, all}) {
		if got := scoresOf(tr.Network, pictures[i]); !floats.EqualApprox(got, want, 1e-4) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func scoresOf(n *Network, picture []float32) []float64 {
	hidden, scores := make([]float32, Hidden), make([]float64, len(n.output.bias))
	n.HiddenTo(hidden, picture)
	n.ScoresTo(scores, hidden)
	return scores
}

func mustTrain(t testing.TB, c Config, count int) *Network {
	pictures, labels := stripes(1, count, c.Side, c.Classes)
	n, err := c.Train(t.Context(), pictures, labels)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func encoded(n *Network) []byte {
	var w wire.Writer
	n.Encode(&w)
	return w.Bytes()
}

func TestLearnsTextureWhereverItLies(t *testing.T) {
	n := mustTrain(t, Config{Side: 16, Classes: 4, Epochs: 8}, 100)
	pictures, labels := stripes(2, 100, 16, 4)
	wrong := 0
	for i, picture := range pictures {
		if floats.MaxIdx(scoresOf(n, picture)) != labels[i] {
			wrong++
		}
	}
	if wrong > 2 {
		t.Errorf("%d of 100 new pictures are wrong", wrong)
	}
}

func TestOnlyTheSeedChangesTheNetwork(t *testing.T) {
	train := func(seed uint64, threads int) []byte {
		return encoded(mustTrain(t, Config{Side: MaxSide, Classes: 3, Epochs: 1, Seed: seed, Threads: threads}, 35))
	}
	alone := train(1, 1)
	if !bytes.Equal(alone, train(1, 7)) {
		t.Error("one thread and seven train different networks")
	}
	if bytes.Equal(alone, train(2, 1)) {
		t.Error("two seeds train the same network")
	}
}

func TestDecodeRefusesSidesThatTheKernelsCannotTake(t *testing.T) {
	n := mustTrain(t, Config{Side: SideUnit, Classes: 2, Epochs: 1}, 2)
	for _, side := range []int{0, SideUnit + 1, MaxSide + SideUnit} {
		n.side = side
		n.hidden.weights = make([]float32, n.flatSize()*Hidden)
		r := wire.NewReader(encoded(n))
		if Decode(r, 2); r.Err() == nil {
			t.Errorf("read a network of side %d", side)
		}
	}
}

func BenchmarkTrain(b *testing.B) {
	c := Config{Side: MaxSide, Classes: 26, Epochs: 4, Threads: 1}
	pictures, labels := stripes(1, 256, c.Side, c.Classes)
	for b.Loop() {
		if _, err := c.Train(b.Context(), pictures, labels); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*c.Epochs*len(pictures))/b.Elapsed().Seconds(), "pictures/s")
}

func BenchmarkPredict(b *testing.B) {
	n := mustTrain(b, Config{Side: MaxSide, Classes: 26, Epochs: 1}, 32)
	pictures, _ := stripes(2, 1, MaxSide, 1)
	for b.Loop() {
		scoresOf(n, pictures[0])
	}
}
