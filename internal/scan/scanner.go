// Package scan judges a file, and every file inside it, with one model or several.
package scan

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/filetype"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/plot"
)

// A Scanner is safe for concurrent use.
type Scanner struct {
	// Options has Input decided and, for a single model, all that is inherited from it.
	Options describe.Options
	// Hash names the models, as Result.Model does.
	Hash string

	voters []voter
	reader *source.Reader
	listed map[[sha256.Size]byte]verdict.Verdict
	cores  source.Cores
}

// Lists holds the SHA-256 sums of files whose verdict is known.
type Lists struct{ Allow, Deny [][sha256.Size]byte }

// New checks the options against each model.
func New(models []*modelfile.Model, o describe.Options, u describe.Unpacking, lists Lists) (*Scanner, error) {
	if len(models) == 0 {
		return nil, errors.New("a scanner needs a model")
	}
	if o.Input == "" && slices.ContainsFunc(models, func(m *modelfile.Model) bool { return m.Info.Layout != nil }) {
		o.Input = describe.Bytes
	}
	s := &Scanner{Options: o, listed: map[[sha256.Size]byte]verdict.Verdict{}}
	s.cores.Limit = int32(parallel.Threads(o.Threads))
	for _, model := range models {
		if err := s.add(model, o, u, len(models) > 1); err != nil && len(models) > 1 {
			return nil, fmt.Errorf("model %d of %d: %w", len(s.voters)+1, len(models), err)
		} else if err != nil {
			return nil, err
		}
	}
	if first := s.voters[0].describer.Options; len(models) == 1 {
		s.Options = first
	} else {
		s.Options.Input = first.Input
	}
	s.Hash = strings.Join(slice.Map(models, func(m *modelfile.Model) string { return m.Info.Hash }), "+")
	for _, sum := range lists.Allow {
		s.listed[sum] = verdict.Benign
	}
	for _, sum := range lists.Deny {
		if s.listed[sum] == verdict.Benign {
			return nil, fmt.Errorf("%x is on both the allow list and the deny list", sum)
		}
		s.listed[sum] = verdict.Malicious
	}
	return s, nil
}

func (s *Scanner) add(model *modelfile.Model, o describe.Options, u describe.Unpacking, hasPeers bool) error {
	if model.Ember != nil {
		o.Layout = nil // it draws no picture, so a layout is meant for another model
	}
	o, err := o.Inheriting(modelfile.Owner, modelfile.MethodOf(model.Info))
	if err != nil {
		return err
	}
	d, err := describe.New(o, model.Features)
	if err != nil {
		return err
	}
	d.NoSignature = model.Ember != nil
	s.voters = append(s.voters, voter{Model: model, describer: d, hasPeers: hasPeers})
	if reader := d.Reader(u); s.reader == nil || s.reader.Keep > 0 && (reader.Keep == 0 || reader.Keep > s.reader.Keep) {
		s.reader = reader
	}
	return nil
}

// Scan judges one item.
func (s *Scanner) Scan(ctx context.Context, item source.Item) Result {
	tree := source.ReadTree(ctx, s.reader, item, &s.cores, func(sample *source.Sample) Result {
		r, _ := s.judge(ctx, sample)
		return r
	})
	return resultOf(tree, func(own Result) Result { return own })
}

// resultOf joins the result on a file's own bytes, which own picks out, with its members'.
func resultOf[T any](t *source.Tree[T], own func(T) Result) Result {
	r := own(t.Value)
	if !t.Archive {
		return r
	}
	members := slice.Map(t.Members, func(member *source.Tree[T]) Result { return resultOf(member, own) })
	if r.Allowed = r.Allowed && !slices.ContainsFunc(members, holdsDenied); !r.Allowed {
		r.adopt(members)
	}
	return r
}

func holdsDenied(r Result) bool { return r.Denied || slices.ContainsFunc(r.Members, holdsDenied) }

// judge judges a sample's own bytes, and returns the vote that decided, if one did. It gives a mere container no verdict.
func (s *Scanner) judge(ctx context.Context, sample *source.Sample) (r Result, decider *vote) {
	r = Result{Path: sample.Path, Size: sample.Size, Input: s.Options.Input, Model: s.Hash}
	if r.Input == describe.Bytes && int64(len(sample.Data)) >= min(sample.Size, 1) && (sample.Err == nil || sample.Size > 0) {
		r.Type = filetype.Of(sample.Data)
	}
	if sample.SHA256 != [sha256.Size]byte{} {
		r.SHA256 = hex.EncodeToString(sample.SHA256[:])
		if r.Verdict = s.listed[sample.SHA256]; r.Verdict != "" {
			if r.Allowed, r.Denied = r.Verdict == verdict.Benign, r.Verdict == verdict.Malicious; r.Denied {
				r.Reason = "on the deny list"
			}
			return r, nil
		}
	}
	if sample.HasBytesToJudge() {
		decider = s.judgeBytes(ctx, &r, sample)
	}
	if sample.Err != nil && r.Verdict == verdict.Malicious {
		r.Warnings = append(r.Warnings, "unreadable as an archive: "+sample.Err.Error())
	} else if sample.Err != nil {
		r.fail(sample.Err)
		r.Format = sample.Format
	}
	return r, decider
}

func (s *Scanner) judgeBytes(ctx context.Context, r *Result, sample *source.Sample) *vote {
	votes := make([]vote, len(s.voters))
	for i := range votes {
		var err error
		switch votes[i], err = s.voters[i].vote(ctx, sample, r.Type); {
		case err == nil:
			continue
		case errors.Is(err, plot.ErrEmpty):
			r.Verdict, r.Reason = verdict.Unknown, "the file is empty"
		case s.voters[i].describer.Layout == nil && !plot.IsImage(sample.Data):
			r.fail(fmt.Errorf("%w; %s: %w", err, modelfile.Owner, describe.ErrNoLayout))
		default:
			r.fail(err)
		}
		return nil
	}
	decider := r.tally(votes)
	if s.hasNoModel() {
		r.Opinions, r.Reason = nil, "there is no model"
	} else if decider.Abstains && sample.Format != "" && !sample.Package && sample.Archive {
		r.Reason = "the archive holds bytes beside its listed members, and no model covers them"
	}
	return decider
}
