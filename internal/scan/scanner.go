// Package scan judges a file, and every file inside it, with a model.
package scan

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/parallel"
	"github.com/malgrain/malgrain/internal/slice"
	"github.com/malgrain/malgrain/internal/source"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/plot"
)

// A Scanner is safe for concurrent use.
type Scanner struct {
	model     *modelfile.Model
	describer *describe.Describer
	reader    *source.Reader
	allowed   map[[sha256.Size]byte]bool
	cores     source.Cores
}

// New takes options that were inherited from the model.
func New(model *modelfile.Model, o describe.Options, u describe.Unpacking, allow [][sha256.Size]byte) (*Scanner, error) {
	d, err := describe.New(o, model.Features)
	if err != nil {
		return nil, err
	}
	s := &Scanner{model: model, describer: d, reader: d.Reader(u), allowed: map[[sha256.Size]byte]bool{}}
	s.cores.Limit = int32(parallel.Threads(o.Threads))
	for _, sum := range allow {
		s.allowed[sum] = true
	}
	return s, nil
}

// Scan judges one item.
func (s *Scanner) Scan(ctx context.Context, item source.Item) Result {
	tree := source.ReadTree(ctx, s.reader, item, &s.cores, func(sample *source.Sample) Result { return s.judge(ctx, sample) })
	return resultOf(tree, func(own Result) Result { return own })
}

// resultOf joins the result on a file's own bytes, which own picks out, with its members'.
func resultOf[T any](t *source.Tree[T], own func(T) Result) Result {
	r := own(t.Value)
	if t.Archive && !r.Allowed {
		r.adopt(slice.Map(t.Members, func(member *source.Tree[T]) Result { return resultOf(member, own) }))
	}
	return r
}

// judge judges a sample's own bytes. It gives a mere container no verdict.
func (s *Scanner) judge(ctx context.Context, sample *source.Sample) Result {
	r := Result{Path: sample.Path, Size: sample.Size, Input: s.describer.Input, Model: s.model.Info.Hash}
	if sample.SHA256 != [sha256.Size]byte{} {
		r.SHA256 = hex.EncodeToString(sample.SHA256[:])
		if s.allowed[sample.SHA256] {
			r.Verdict, r.Allowed = verdict.Benign, true
			return r
		}
	}
	if sample.HasBytesToJudge() {
		s.judgeBytes(ctx, &r, sample)
	}
	if sample.Err != nil && r.Verdict == verdict.Malicious {
		r.Warnings = append(r.Warnings, "unreadable as an archive: "+sample.Err.Error())
	} else if sample.Err != nil {
		r.fail(sample.Err)
	}
	return r
}

var records = sync.Pool{New: func() any { return new(describe.Record) }}

// judgeForms gives r the gravest verdict on any form of the sample, or the first of equals.
func (s *Scanner) judgeForms(ctx context.Context, r *Result, sample *source.Sample) error {
	record := records.Get().(*describe.Record)
	defer records.Put(record)
	forms, err := s.describer.Forms(ctx, sample)
	if err != nil {
		return err
	}
	for _, form := range forms {
		err := s.describer.DescribeForm(ctx, record, sample, form)
		if err != nil && !errors.Is(err, describe.ErrMisfit) {
			return err
		}
		d := s.model.Judge.Decide(record.Values, record)
		if err != nil {
			d.Verdict, d.Family, d.Reason = verdict.Unknown, "", err.Error()
		}
		if form.CopiesOnly && (d.Verdict != verdict.Malicious || !s.model.Judge.IsCopyOfMalware(&record.Signature)) {
			continue
		}
		if r.Verdict == "" {
			r.Warnings = record.Warnings
		}
		if verdict.Gravity(d.Verdict) > verdict.Gravity(r.Verdict) {
			r.Verdict, r.Family, r.Reason, r.Candidates = d.Verdict, d.Family, d.Reason, candidates(s.model.Info.Classes, d.Probabilities)
		}
		if r.Verdict == verdict.Malicious {
			break
		}
	}
	return nil
}

func (s *Scanner) judgeBytes(ctx context.Context, r *Result, sample *source.Sample) {
	switch err := s.judgeForms(ctx, r, sample); {
	case err == nil:
	case errors.Is(err, plot.ErrEmpty):
		r.Verdict, r.Reason = verdict.Unknown, "the file is empty"
	case s.describer.Layout == nil && !plot.IsImage(sample.Data):
		r.fail(fmt.Errorf("%w; %s: %w", err, modelfile.Owner, describe.ErrNoLayout))
	default:
		r.fail(err)
	}
}
