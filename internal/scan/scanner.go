// Package scan shows a file, and every file inside it, to the judges, and makes a Result of their decision.
package scan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/judge/list"
	"github.com/malgrain/malgrain/internal/judge/structure"
	"github.com/malgrain/malgrain/result"
)

// Options configures a Scanner.
type Options struct {
	describe.Options
	describe.Unpacking
	Lists []input.ListEntry
}

// A Scanner is safe for concurrent use.
type Scanner struct {
	// Options has Input decided and, for a single model, all that is inherited from it.
	Options describe.Options
	// Hash names the models, as Result.Model does.
	Hash string

	builtIn []judge.Judge
	models  []model
	reader  *source.Reader
	cores   source.Cores
}

// A model is a judge that has learnt from samples. Unlike a built-in judge, it is not asked about a mere container.
type model struct {
	judge.ModelJudge
	name    string
	info    result.ModelInfo
	options describe.Options
}

// New checks the options against each model. There need be none.
func New(models []judge.Model, o Options) (*Scanner, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if o.Input == "" {
		o.Input = defaultInput(models, o.Options)
	}
	lists, err := list.New(o.Lists)
	if err != nil {
		return nil, err
	}
	s := &Scanner{Options: o.Options, builtIn: []judge.Judge{lists}, reader: describe.NewReader(o.Input, o.Unpacking)}
	s.cores.Limit = int32(parallel.Threads(o.Threads))
	if o.Input == input.Bytes {
		s.builtIn = append(s.builtIn, structure.Judge{})
	}
	for i, m := range models {
		err := s.add(m)
		if err != nil && len(models) > 1 {
			err = fmt.Errorf("model %d of %d: %w", i+1, len(models), err)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(models) == 1 {
		s.Options = s.models[0].options
	}
	s.Hash = strings.Join(slice.Map(s.models, func(m model) string { return m.info.Hash }), "+")
	return s, nil
}

// defaultInput is raw files, unless there are models and nothing says how to draw a file for them.
func defaultInput(models []judge.Model, o describe.Options) input.Kind {
	hasLayout := func(m judge.Model) bool { return m.Info().Layout != nil }
	if len(models) == 0 || o.Layout != nil || slices.ContainsFunc(models, hasLayout) {
		return input.Bytes
	}
	return input.Plots
}

func (s *Scanner) add(m judge.Model) error {
	info := m.Info()
	options, err := s.Options.For(info)
	if err != nil {
		return err
	}
	j, err := m.NewJudge(options)
	if err != nil {
		return err
	}
	name := j.Name()
	isTaken := slices.ContainsFunc(s.models, func(other model) bool { return other.name == name })
	if isTaken && !info.Pretrained { // EMBER2024's models never judge the same file
		name = fmt.Sprintf("%s %.8s", name, info.Hash)
	}
	s.models = append(s.models, model{ModelJudge: j, name: name, info: info, options: options})
	return nil
}

// Scan judges one item.
func (s *Scanner) Scan(ctx context.Context, item source.Item) result.Result {
	return Visit(ctx, s, item, func(*judge.File) struct{} { return struct{}{} }).Value.Result
}
