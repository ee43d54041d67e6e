package scan

import (
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/verdict"
)

// NoModel returns a model that abstains on every sample, so that one can be read and drawn with no real model.
func NoModel(o describe.Options) *modelfile.Model {
	if o.Layout == nil && o.Input != describe.Plots {
		o.Layout = describe.DefaultLayout()
	}
	judge := &verdict.Judge{Benign: -1, Scorer: noScores{}, Covers: func([]float32) bool { return false }}
	return &modelfile.Model{Info: modelfile.Info{Layout: o.Layout}, Judge: judge}
}

type noScores struct{}

func (noScores) PredictTo([]float64, []float32) {}

func (s *Scanner) hasNoModel() bool { return s.voters[0].Judge.Scorer == noScores{} }
