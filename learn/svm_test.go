package learn

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestSVMDecisionsMatchScikitLearn(t *testing.T) {
	ref, data := readReference(t)
	for _, name := range []string{"svm", "svm-cubic"} {
		model := mustFit(t, Config{Classifier: name}, data)
		m, probabilities := model.predictor.(*svm), predictRows(model, ref.Queries)
		for i, x := range ref.Queries {
			decisions := newMatrix(data.Classes, data.Classes)
			m.decide(decisions, make([]float64, m.vectors.padded()), *m.scaler.point(x))
			var got []float64
			for a := range decisions.rows {
				got = append(got, decisions.row(a)[a+1:]...)
				// No other class may be the clear answer if this one wins every pair.
				if slices.Min(decisions.row(a)) >= 0 && floats.MaxIdx(probabilities[i]) != a && floats.Max(probabilities[i]) > 0.6 {
					t.Errorf("%s, query %d: class %d wins every pair, but probabilities are %v", name, i, a, probabilities[i])
				}
			}
			if want := ref.Expected[name][i]; !floats.EqualApprox(got, want, 0.01) {
				t.Errorf("%s, query %d: got %v, want %v", name, i, got, want)
			}
		}
	}
}

func TestSVMProbabilitiesAreGraded(t *testing.T) {
	model := mustFit(t, Config{Classifier: "svm"}, Data{X: [][]float32{{-1}, {1}}, Y: []int{0, 1}, Classes: 2})
	p := predictRows(model, [][]float32{{0}, {0.3}, {1}})
	if onMargin := 1 / (1 + math.Exp(-svmSlope)); !floats.EqualApprox([]float64{p[0][1], p[2][1]}, []float64{0.5, onMargin}, 1e-6) || p[1][1] < 0.6 || p[1][1] > 0.9 {
		t.Errorf("got %v", p)
	}
}

func solveClouds(ctx context.Context, budget int) (solution []float64, rowsKept int) {
	data := clouds(1, 150, 4, 1, 0)
	s := newScaler(measureMoments(data))
	cache := kernelCache{kernel: rbfKernel, gamma: 0.25, budget: budget}
	cache.reset(scalePoints(s, data.X[:70]), scalePoints(s, data.X[70:]))
	solution = make([]float64, 151)
	solution[150] = solvePair(ctx, &cache, svmPenalty.fallback, slices.Repeat([]float64{1}, 150), solution[:70], solution[70:150])
	return solution, len(cache.slots)
}

func TestSVMCacheSizeMakesNoDifference(t *testing.T) {
	want, _ := solveClouds(t.Context(), svmCacheBytes)
	for budget, rows := range map[int]int{0: 2, 20_000: 13} {
		if got, kept := solveClouds(t.Context(), budget); !slices.Equal(got, want) || kept != rows {
			t.Errorf("%d bytes: kept %d rows, want %d; same solution: %v", budget, kept, rows, slices.Equal(got, want))
		}
	}
}

// countdown is a context that ends after it has been asked so many times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationHalfwayGivesNoModel(t *testing.T) {
	data := clouds(1, 200, 140, 3, 0.2)
	for _, name := range []string{"gda", "qda", "svm"} {
		for _, checks := range []int64{1, 10, 100} {
			ctx := &countdown{Context: t.Context()}
			ctx.left.Store(checks)
			if _, err := (Config{Classifier: name}).Fit(ctx, data); !errors.Is(err, context.Canceled) {
				t.Errorf("%s after %d checks: got %v", name, checks, err)
			}
		}
	}
}

func TestSVMRefusesTooManyClasses(t *testing.T) {
	_, err := Config{Classifier: "svm"}.Fit(t.Context(), clouds(1, maxSVMClasses+1, 1, maxSVMClasses+1, 1))
	if err == nil || !strings.Contains(err.Error(), "the limit is 512") {
		t.Errorf("got %v", err)
	}
}
