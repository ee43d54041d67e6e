package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/malgrain/malgrain/internal/judge/trained"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/learn"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

// A spy is a classifier that hears which rows it is asked about. A row's only feature is its entry's number.
type spy struct{ asked func(entry int) }

func (s spy) PredictTo(dst []float64, x []float32) {
	s.asked(int(x[0]))
	dst[0], dst[1] = 0.5, 0.5
}

func (s spy) PredictAllTo(dst []float64, rows [][]float32) {
	for i, x := range rows {
		s.PredictTo(dst[2*i:], x)
	}
}

// testFitter has so many unrelated samples of one family, and then of the benign class.
// predicted hears of each out-of-fold prediction, with the entries that it was fitted to.
func testFitter(malware, benign int, predicted func(entry int, fitted []int)) *Fitter {
	f := &Fitter{Corpus: &corpus.Corpus{Labels: []string{"A", "benign"}, Benign: 1}, MaxFPR: 0.01, Threads: 1, Step: func() {}}
	f.Entries = make([]corpus.Entry, malware+benign)
	for i := range f.Entries {
		f.Classes = append(f.Classes, min(i/malware, 1))
	}
	f.Row = func(_ []float32, i int) ([]float32, error) { return []float32{float32(i)}, nil }
	f.Copies, f.Groups = f.All(), f.All()
	f.Learn = func(_ context.Context, data learn.Data) (Classifier, error) {
		var fitted []int
		for i := range data.Y {
			x, _ := data.Read(nil, i)
			fitted = append(fitted, int(x[0]))
		}
		return spy{func(entry int) { predicted(entry, fitted) }}, nil
	}
	return f
}

func fit(t *testing.T, f *Fitter) *trained.Model {
	j, err := f.FitModel(t.Context(), f.All())
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func TestRelatedSamplesNeverCrossTheCalibrationFolds(t *testing.T) {
	for name, relate := range map[string]func(*Fitter) []int{
		"near-copies": func(f *Fitter) []int { return f.Copies },
		"groups":      func(f *Fitter) []int { return f.Groups },
	} {
		predictions := 0
		f := testFitter(30, 30, func(entry int, fitted []int) {
			predictions++
			for _, other := range fitted {
				if other/3 == entry/3 {
					t.Fatalf("%s: %d was predicted from %d", name, entry, other)
				}
			}
		})
		for i := range relate(f) {
			relate(f)[i] = i / 3
		}
		if fit(t, f); predictions != 60 {
			t.Errorf("%s: %d predictions", name, predictions)
		}
	}
}

func TestAGroupThatCoversAClassIsSplit(t *testing.T) {
	f := testFitter(10, 10, func(entry int, fitted []int) {
		if fitted[0] >= 10 {
			t.Fatalf("%d was predicted without the family", entry)
		}
	})
	clear(f.Groups[:10])
	fit(t, f)
}

func TestCalibrationStopsOnceItHasEnough(t *testing.T) {
	for _, c := range []struct{ malware, benign, want int }{
		{1500, 1500, 3000}, // four folds give 2,400
		{2000, 1500, 2800},
		{3200, 300, 3500}, // four folds give 240 of the 297 benign samples wanted
		{3100, 400, 2800},
	} {
		got := 0
		f := testFitter(c.malware, c.benign, func(int, []int) { got++ })
		if _, err := f.predictOutOfFold(t.Context(), f.All()); err != nil || got != c.want {
			t.Errorf("%+v: %d predictions, %v", c, got, err)
		}
	}
}

func TestTinyIsUsualFromAQuarterOfTheBenignSamples(t *testing.T) {
	for tiny, want := range map[int]bool{0: false, 4: false, 5: true} {
		f := testFitter(20, 20, func(int, []int) {})
		for i := range 20 + tiny { // all the malware too, which must not count
			f.Entries[i].Caveat = result.Tiny
		}
		if got := fit(t, f).Rules.TinyIsUsual; got != want {
			t.Errorf("%d of 20: got %v", tiny, got)
		}
	}
}

func TestRadiusLeavesOutTheFarthestTenth(t *testing.T) {
	class := func(outliers int) []likeness.Signature {
		members := make([]likeness.Signature, 20)
		for i := range outliers {
			members[i] = randomSignature(byte(i))
		}
		return members
	}
	if got := radius(class(1)); math.Abs(got-0.085) > 1e-9 {
		t.Errorf("copies and one outlier have the radius %v", got)
	}
	if got := radius(class(2)); got < 0.9 {
		t.Errorf("copies and two outliers have the radius %v", got)
	}
	if got := radius(class(0)[:1]); got != 0 {
		t.Errorf("a lone sample has the radius %v", got)
	}
}

func randomSignature(seed byte) (s likeness.Signature) {
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(s[:]) // cannot fail
	return s
}
