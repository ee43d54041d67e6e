package learn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/base/slice"
	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

// clouds returns round Gaussian classes whose centres are about spread apart in each feature.
// The centres do not depend on seed, so another seed gives new samples of the same classes.
func clouds(seed uint64, samples, features, classes int, spread float64) Data {
	centres, noise := newMatrix(classes, features), rand.New(rand.NewPCG(seed, 1))
	fixed := rand.New(rand.NewPCG(0, 0))
	for i := range centres.values {
		centres.values[i] = spread * fixed.NormFloat64()
	}
	data := Data{Classes: classes}
	for i := range samples {
		row := make([]float32, features)
		for j, centre := range centres.row(i % classes) {
			row[j] = float32(centre + noise.NormFloat64())
		}
		data.X, data.Y = append(data.X, row), append(data.Y, i%classes)
	}
	return data
}

func mustFit(t testing.TB, config Config, data Data) *Model {
	t.Helper()
	model, err := config.Fit(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func mustMarshal(t testing.TB, model *Model) []byte {
	t.Helper()
	saved, err := model.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func predictRows(model *Model, rows [][]float32) [][]float64 {
	all := make([][]float64, len(rows))
	for i, row := range rows {
		all[i] = slices.Repeat([]float64{math.NaN()}, model.Classes()) // what dst held must not matter
		model.PredictTo(all[i], row)
	}
	return all
}

func shareRight(model *Model, data Data) float64 {
	right := 0
	for i, p := range predictRows(model, data.X) {
		if floats.MaxIdx(p) == data.Y[i] {
			right++
		}
	}
	return float64(right) / float64(len(data.Y))
}

// checkSound requires proper probabilities for rows and for extreme vectors, and returns those for rows.
func checkSound(model *Model, rows [][]float32) ([][]float64, error) {
	queries := slices.Clone(rows)
	for _, v := range []float32{0, 1, math.MaxFloat32, -math.MaxFloat32, math.SmallestNonzeroFloat32} {
		queries = append(queries, slices.Repeat([]float32{v}, model.Features()))
	}
	all, together := predictRows(model, queries), slices.Repeat([]float64{math.NaN()}, len(queries)*model.Classes())
	if model.PredictAllTo(together, queries); !slices.Equal(together, slices.Concat(all...)) {
		return nil, errors.New("rows predicted together differ from those predicted one by one")
	}
	for i, p := range all {
		if !(math.Abs(floats.Sum(p)-1) < 1e-6) || floats.Min(p) < 0 {
			return nil, fmt.Errorf("query %d gives %v", i, p)
		}
	}
	return all[:len(rows)], nil
}

// checkSoundAndStorable also requires the same answers after saving and loading.
func checkSoundAndStorable(model *Model, rows [][]float32) error {
	before, err := checkSound(model, rows)
	if err != nil {
		return err
	}
	saved, err := model.MarshalBinary()
	if err != nil {
		return err
	}
	var loaded Model
	if err := loaded.UnmarshalBinary(saved); err != nil {
		return err
	}
	if !reflect.DeepEqual(before, predictRows(&loaded, rows)) {
		return errors.New("the loaded model predicts differently")
	}
	return nil
}

func forEachClassifier(t *testing.T, test func(t *testing.T, config Config)) {
	for _, c := range registry {
		t.Run(c.name, func(t *testing.T) { test(t, contractConfig(c.name)) })
	}
}

// contractConfig gives a network the smallest picture, and fusion two values beside it.
func contractConfig(name string) Config {
	picture := Part{Name: "picture", Len: 64, Picture: true}
	return Config{Classifier: name, Seed: 1, Parts: map[string][]Part{"cnn": {picture}, "fusion": {{Len: 2}, picture}}[name]}
}

// shaped repeats or cuts each row to the length of config's parts, if it has any.
func shaped(config Config, data Data) Data {
	if length := totalLen(config.Parts); length > 0 {
		data.X = slice.Map(data.X, func(row []float32) []float32 { return slices.Repeat(row, length/len(row)+1)[:length] })
	}
	return data
}

func TestContractAwkwardData(t *testing.T) {
	edited := func(edit func(row []float32, class int)) Data {
		data := clouds(1, 90, 6, 3, 6)
		for i, row := range data.X {
			edit(row, data.Y[i])
		}
		return data
	}
	scaled := func(factor float32) Data {
		return edited(func(row []float32, _ int) {
			for j := range row {
				row[j] *= factor
			}
		})
	}
	lone := clouds(1, 61, 6, 2, 6)
	lone.Classes, lone.Y[60], lone.X[60] = 3, 2, slices.Repeat([]float32{40}, 6)
	gaps := clouds(1, 60, 6, 2, 6)
	gaps.Classes = 5
	for i, y := range gaps.Y {
		gaps.Y[i] = 2*y + 1
	}
	cases := []struct {
		name     string
		data     Data
		accuracy float64 // on the training rows, at least
	}{
		{"constant features", edited(func(row []float32, _ int) { row[0], row[3] = 0.1, 0 }), 0.95},
		{"only constant features", edited(func(row []float32, _ int) { clear(row) }), 0},
		{"collinear features", edited(func(row []float32, _ int) { row[1], row[2] = row[0], 2*row[0]-row[3] }), 0.95},
		{"a class of identical samples", edited(func(row []float32, class int) {
			if class == 1 {
				clear(row)
			}
		}), 0.95},
		{"only identical samples in each class", edited(func(row []float32, class int) { clear(row); row[class] = 1 }), 1},
		{"huge values", scaled(1e37), 0.95},
		{"tiny values", scaled(1e-40), 0.95},
		{"huge beside tiny", edited(func(row []float32, _ int) { row[0] *= 1e37; row[1] *= 1e-37 }), 0.6},
		{"fewer samples than features", clouds(1, 45, 200, 3, 3), 0.95},
		{"thousands of features", clouds(1, 45, 3000, 3, 3), 0.95},
		{"a class of one", lone, 0.95},
		{"only classes of one", clouds(1, 4, 6, 4, 6), 0},
		{"a single class", clouds(1, 20, 6, 1, 6), 1},
		{"a single sample", clouds(1, 1, 1, 1, 6), 1},
		{"classes without samples", gaps, 0.95},
	}
	forEachClassifier(t, func(t *testing.T, config Config) {
		for _, c := range cases {
			c.data = shaped(config, c.data)
			model := mustFit(t, config, c.data)
			if err := checkSoundAndStorable(model, c.data.X); err != nil {
				t.Errorf("%s: %v", c.name, err)
			}
			if got := shareRight(model, c.data); got < c.accuracy {
				t.Errorf("%s: accuracy %.2f, want at least %.2f", c.name, got, c.accuracy)
			}
			if size := len(mustMarshal(t, model)); size > 4<<20 {
				t.Errorf("%s: the model takes %d bytes", c.name, size)
			}
		}
		gaps := shaped(config, gaps)
		if p := predictRows(mustFit(t, config, gaps), gaps.X)[0]; p[0]+p[2]+p[4] != 0 {
			t.Errorf("classes without samples got probability: %v", p)
		}
	})
}

func TestContractAnyFiniteData(t *testing.T) {
	value := rapid.OneOf(rapid.Float32(), rapid.SampledFrom([]float32{0, 1, math.MaxFloat32, -math.MaxFloat32}))
	forEachClassifier(t, func(t *testing.T, config Config) {
		rapid.Check(t, func(t *rapid.T) {
			features := rapid.IntRange(1, 9).Draw(t, "features")
			data := Data{X: rapid.SliceOfN(rapid.SliceOfN(value, features, features), 1, 12).Draw(t, "x"), Classes: 4}
			data.Y = rapid.SliceOfN(rapid.IntRange(0, 3), len(data.X), len(data.X)).Draw(t, "y")
			data = shaped(config, data)
			model, err := config.Fit(t.Context(), data)
			if err == nil {
				err = checkSoundAndStorable(model, data.X)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	})
}

func TestContractLearnsSeparableData(t *testing.T) {
	forEachClassifier(t, func(t *testing.T, config Config) {
		for _, features := range []int{10, 400} {
			model := mustFit(t, config, shaped(config, clouds(1, 200, features, 5, 3)))
			if got := shareRight(model, shaped(config, clouds(2, 200, features, 5, 3))); got < 0.95 {
				t.Errorf("%d features: accuracy %.2f on new samples", features, got)
			}
		}
	})
}

func TestContractThreadsMakeNoDifference(t *testing.T) {
	forEachClassifier(t, func(t *testing.T, config Config) {
		data := shaped(config, clouds(1, 160, 140, 4, 0.3))
		config.Threads = 1
		alone := mustFit(t, config, data)
		config.Threads = 5
		if !bytes.Equal(mustMarshal(t, alone), mustMarshal(t, mustFit(t, config, data))) {
			t.Error("one thread and five fit different models")
		}
		if !reflect.DeepEqual(data, shaped(config, clouds(1, 160, 140, 4, 0.3))) {
			t.Error("fitting changed the data")
		}
		want := predictRows(alone, data.X)
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				if !reflect.DeepEqual(predictRows(alone, data.X), want) {
					t.Error("concurrent predictions differ")
				}
			})
		}
		callers.Wait()
	})
}

func TestContractRowsMayBeRead(t *testing.T) {
	forEachClassifier(t, func(t *testing.T, config Config) {
		data, failure := shaped(config, clouds(1, 2*binTile+3, 5, 3, 1)), errors.New("the disk failed")
		var reads, failing atomic.Int64
		read := Data{Y: data.Y, Classes: data.Classes, Read: func(buffer []float32, i int) ([]float32, error) {
			if reads.Add(1) == failing.Load() {
				return nil, failure
			}
			return append(buffer[:0], data.X[i]...), nil
		}}
		if !bytes.Equal(mustMarshal(t, mustFit(t, config, data)), mustMarshal(t, mustFit(t, config, read))) {
			t.Error("rows that are read give another model")
		}
		for at := reads.Load(); at > 0; at -= binTile {
			reads.Store(0)
			failing.Store(at)
			if _, err := config.Fit(t.Context(), read); !errors.Is(err, failure) {
				t.Errorf("read %d failed, and Fit gave %v", at, err)
			}
		}
	})
}

func TestContractCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	forEachClassifier(t, func(t *testing.T, config Config) {
		kind, checked, _ := config.parse() // Fit itself would stop before the classifier starts
		for _, features := range []int{6, 200} {
			if _, err := kind.fit(ctx, shaped(config, clouds(1, 60, features, 3, 1)), checked); !errors.Is(err, context.Canceled) {
				t.Errorf("%d features: got %v", features, err)
			}
		}
	})
}

func TestContractDamagedModels(t *testing.T) {
	forEachClassifier(t, func(t *testing.T, config Config) {
		saved := mustMarshal(t, mustFit(t, config, shaped(config, clouds(1, 12, 3, 3, 2))))
		random := rand.New(rand.NewPCG(1, 1))
		for range 200 {
			at := random.IntN(len(saved))
			if new(Model).UnmarshalBinary(saved[:at]) == nil {
				t.Errorf("read a model cut to %d of %d bytes", at, len(saved))
			}
			changed := slices.Clone(saved)
			changed[at] = byte(random.Uint32())
			loadAndPredict(t, changed)
		}
	})
}

// loadAndPredict requires that whatever loads predicts soundly.
func loadAndPredict(t *testing.T, saved []byte) {
	var model Model
	if model.UnmarshalBinary(saved) != nil || max(model.Features(), model.Classes()) > 1<<16 {
		return
	}
	if _, err := checkSound(&model, nil); err != nil {
		t.Fatal(err)
	}
}

func FuzzModel(f *testing.F) {
	for _, c := range registry {
		config := contractConfig(c.name)
		f.Add(mustMarshal(f, mustFit(f, config, shaped(config, clouds(1, 6, 2, 3, 2)))))
	}
	f.Fuzz(loadAndPredict)
}

func TestFitNamesWhatIsWrong(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(-1))
	for want, data := range map[string]Data{
		"no samples":         {Classes: 1},
		"1 rows but 2":       {X: [][]float32{{1}}, Y: []int{0, 0}, Classes: 1},
		"row 1 has 2 values": {X: [][]float32{{1}, {1, 2}}, Y: []int{0, 0}, Classes: 1},
		"class 1 of 1":       {X: [][]float32{{1}}, Y: []int{1}, Classes: 1},
		"holds NaN":          {X: [][]float32{{1, nan}}, Y: []int{0}, Classes: 1},
		"holds -Inf":         {X: [][]float32{{inf}}, Y: []int{0}, Classes: 1},
	} {
		if _, err := (Config{Classifier: "nb"}).Fit(t.Context(), data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := (Config{Classifier: "oracle"}).Check(); err == nil || !strings.Contains(err.Error(), "gda") {
		t.Errorf("an unknown classifier gives %v, want the choices", err)
	}
}

func BenchmarkClassifiers(b *testing.B) {
	for _, name := range Names() {
		for _, size := range [][2]int{{700, 33}, {5000, 33}, {5000, 500}} {
			samples, features := size[0], size[1]
			config, spread := Config{Classifier: name, Threads: 1}, 3/math.Sqrt(float64(features))
			b.Run(fmt.Sprintf("%s/%dx%d/fit", name, samples, features), func(b *testing.B) {
				data := clouds(1, samples, features, 10, spread)
				for b.Loop() {
					mustFit(b, config, data)
				}
			})
			b.Run(fmt.Sprintf("%s/%dx%d/predict", name, samples, features), func(b *testing.B) {
				model := mustFit(b, config, clouds(1, samples, features, 10, spread))
				queries, p := clouds(2, 256, features, 10, spread).X, make([]float64, 10)
				for i := 0; b.Loop(); i++ {
					model.PredictTo(p, queries[i%len(queries)])
				}
			})
		}
	}
}
