package learn

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// plainLevels replaces each value of x by the sixteenth in which its middle rank falls.
func plainLevels(x [][]float32) [][]float64 {
	ranked := make([][]float64, len(x))
	for i, row := range x {
		for f, v := range row {
			twiceRank := 0
			for _, other := range x {
				twiceRank += oneIf(other[f] < v) + oneIf(other[f] <= v)
			}
			ranked[i] = append(ranked[i], float64(twiceRank*16/(2*len(x))))
		}
	}
	return ranked
}

func plainAdditiveKernel(ranked [][]float64) [][]float64 {
	var meanDistance, spans float64
	for _, a := range ranked {
		for _, b := range ranked {
			meanDistance += floats.Distance(a, b, 1) / float64(len(ranked)*len(ranked))
		}
	}
	for f := range ranked[0] {
		low, high := math.Inf(1), math.Inf(-1)
		for _, row := range ranked {
			low, high = min(low, row[f]), max(high, row[f])
		}
		spans += high - low
	}
	gram := make([][]float64, len(ranked))
	for i, a := range ranked {
		for _, b := range ranked {
			gram[i] = append(gram[i], 0.25+(spans/2-floats.Distance(a, b, 1))/meanDistance)
		}
	}
	return gram
}

func TestAdditiveMatchesKernelMachine(t *testing.T) {
	data := clouds(1, 60, 41, 3, 0.5)
	for _, row := range data.X {
		row[0], row[1], row[2] = 7, max(row[1], 1), float32(math.Round(float64(row[2]))) // ties
	}
	bins, err := binData(t.Context(), data, 1)
	if err != nil {
		t.Fatal(err)
	}
	ranked, gram := rankColumns(bins), plainAdditiveKernel(plainLevels(data.X))
	model := mustFit(t, Config{Classifier: "additive", Seed: 1}, data).predictor.(*additive)

	for class := range data.Classes {
		// Projected gradient descent on the dual, with the whole kernel matrix.
		weights := make([]float64, len(gram))
		for range 3000 {
			for i, y := range data.Y {
				sign := float64(2*oneIf(y == class) - 1)
				slope := sign*(floats.Dot(gram[i], weights)+additiveRidge*weights[i]) - 1
				weights[i] = sign * max(sign*weights[i]-0.1*slope, 0)
			}
		}
		table, bias := ranked.separate(t.Context(), data.Y, class, rand.New(rand.NewPCG(1, 1)), effort{tolerance: 1e-4, passes: 1000})
		margins := make([]float64, data.Classes)
		for i, row := range data.X {
			want := floats.Dot(gram[i], weights)
			if got := bias + sumLevels(table, ranked.row(i)); math.Abs(got-want) > 2e-3 {
				t.Errorf("class %d, row %d: converged to %v, want %v", class, i, got, want)
			}
			if model.margins(margins, row); math.Abs(margins[class]-want) > 2*additiveEffort.tolerance {
				t.Errorf("class %d, row %d: the model gives %v, want about %v", class, i, margins[class], want)
			}
		}
	}
}

// Neither of two features says anything alone, so only the trees can learn this.
func TestEnsembleLearnsAnInteraction(t *testing.T) {
	checkered := func(seed uint64) Data {
		data := clouds(seed, 400, 2, 2, 0)
		for i, row := range data.X {
			data.Y[i] = oneIf(row[0]*row[1] > 0)
		}
		return data
	}
	if got := shareRight(mustFit(t, Config{Classifier: "ensemble"}, checkered(1)), checkered(2)); got < 0.7 {
		t.Errorf("accuracy %.2f", got)
	}
}
