package learn

import (
	_ "embed"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/base/wire"
)

//go:embed testdata/forest.json
var forestFixture []byte

// Forests are random, so this compares the probabilities to which many trees converge.
// The tolerance is less than the two styles differ by, which the test also checks.
func TestForestsMatchScikitLearn(t *testing.T) {
	const tolerance = 0.02
	var ref reference
	if err := json.Unmarshal(forestFixture, &ref); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"forest", "extra"} {
		const seeds = 10
		mean := make([]float64, 4*len(ref.Queries))
		for seed := range uint64(seeds) {
			model := mustFit(t, Config{Classifier: name, Seed: seed}, Data{X: ref.X, Y: ref.Y, Classes: 4})
			floats.AddScaled(mean, 1.0/seeds, slices.Concat(predictRows(model, ref.Queries)...))
		}
		for other, expected := range ref.Expected {
			gap := floats.Distance(mean, slices.Concat(expected...), 1) / float64(len(mean))
			t.Logf("%s differs from scikit-learn's %s by %.4f on average", name, other, gap)
			if (gap < tolerance) != (name == other) {
				t.Fail()
			}
		}
	}
}

func TestForestSharesVotesAmongEqualRows(t *testing.T) {
	data := Data{X: [][]float32{{0}, {0}, {0}, {0}, {1}}, Y: []int{0, 0, 0, 1, 2}, Classes: 3}
	got := predictRows(mustFit(t, Config{Classifier: "extra"}, data), data.X)[0]
	if !floats.EqualApprox(got, []float64{0.75, 0.25, 0}, 0.1) {
		t.Errorf("got %v", got)
	}
}

func TestBinsAgreeWithCuts(t *testing.T) {
	value := rapid.OneOf(rapid.Float32(), rapid.SampledFrom([]float32{0, float32(math.Copysign(0, -1)), 1, math.Nextafter32(1, 2)}))
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(value, rapid.SampledFrom([]int{1, 60, 1500}).Draw(t, "least"), 1600).Draw(t, "values")
		bins, err := binData(t.Context(), Data{X: slices.Collect(slices.Chunk(values, 1)), Y: make([]int, len(values))}, 2)
		if err != nil {
			t.Fatal(err)
		}
		c := append(bins.columns, column{})[0]
		distinct := len(slices.Compact(slices.Sorted(slices.Values(values))))
		if (distinct > 1) != (len(c.cuts) > 0) || (len(values) <= binSample && distinct <= maxBins && len(c.cuts) != distinct-1) {
			t.Fatalf("%d cuts for %d distinct values", len(c.cuts), distinct)
		}
		for i, bin := range c.bins {
			if want, _ := slices.BinarySearch(c.cuts, values[i]); int(bin) != want || bin >= maxBins {
				t.Fatalf("%v is in bin %d, want %d", values[i], bin, want)
			}
		}
	})
}

func TestBinsTurnIntoRowsInPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := clouds(1, rapid.IntRange(2, 5*binTile).Draw(t, "rows"), rapid.IntRange(1, 9).Draw(t, "features"), 1, 0)
		bins, err := binData(t.Context(), data, 1)
		if err != nil {
			t.Fatal(err)
		}
		to, want := make([][maxBins]uint8, len(bins.columns)), []uint8{}
		for i := range data.X {
			for f, c := range bins.columns {
				to[f][c.bins[i]] = c.bins[i] + uint8(f)
				want = append(want, to[f][c.bins[i]])
			}
		}
		if got := bins.byRow(to)[:len(want)]; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestTreesThatStopEarlyAreSmallAndKeepARareClass(t *testing.T) {
	data := clouds(1, 6000, 8, 2, 3)
	for i := 0; i < len(data.Y); i += 21 {
		data.Y[i] = 1 - data.Y[i]
	}
	data.Classes, data.Y[1] = 3, 2
	bins, err := binData(t.Context(), data, 0)
	if err != nil {
		t.Fatal(err)
	}
	grow := func(leastStrays int) *forest {
		f, err := forestPlan{style: extraRandom, trees: 8, leastStrays: leastStrays}.grow(t.Context(), bins.columns, data, settings{})
		if err != nil {
			t.Fatal(err)
		}
		return f
	}
	full, stopped, votes := grow(1), grow(8), make([]float64, 3)
	if stopped.predict(votes, data.X[1]); votes[2] != 1 || 4*len(stopped.nodes) > len(full.nodes) {
		t.Errorf("%d nodes in place of %d; the rare class's row gets %v", len(stopped.nodes), len(full.nodes), votes)
	}
}

func TestDecodeRefusesUnsoundTrees(t *testing.T) {
	vote := node{feature: leaf}
	load := func(f forest) error {
		var w wire.Writer
		f.encode(&w)
		r := wire.NewReader(w.Bytes())
		decodeForest(r, 2, 2)
		return r.Close()
	}
	if err := load(forest{[]int32{0, 3}, []node{{next: 1}, vote, vote, vote}}); err != nil {
		t.Fatal(err)
	}
	for name, f := range map[string]forest{
		"no trees":        {nil, []node{vote}},
		"a loop":          {[]int32{0}, []node{{next: 0}, vote}},
		"a missing child": {[]int32{0}, []node{{next: 1}, vote}},
		"a shared tree":   {[]int32{0, 0}, []node{vote}},
		"a shared node":   {[]int32{0, 2}, []node{{next: 1}, vote, vote}},
		"a wrong feature": {[]int32{0}, []node{{feature: 2, next: 1}, vote, vote}},
		"a wrong class":   {[]int32{0}, []node{{feature: leaf, next: 2}}},
	} {
		if load(f) == nil {
			t.Errorf("read a forest with %s", name)
		}
	}
}
