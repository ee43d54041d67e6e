package scan

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/result"
)

// ErrNoMember is the error of Explain for a member that the item does not hold.
var ErrNoMember = errors.New("no such member")

// An explained is a file in a tree. It has figures only if it may be the one to show.
type explained = source.Tree[Visited[*result.Figures]]

// A request is the search of an item for the file to explain.
type request struct {
	path, sum string
	gravest   result.Verdict // of the files met so far that match
	metDepths []int          // at which a file inside the wanted one has been met
	unopened  error          // of an archive around the wanted file
}

func (r *request) matches(s *source.Sample) bool {
	return asInJSON(s.Path) == r.path && (r.sum == "" || strings.EqualFold(r.sum, hex.EncodeToString(s.SHA256[:])))
}

// mayShow reports whether a file may turn out to be the one to show. That is known only once its bytes are gone.
func (r *request) mayShow(s *source.Sample, own result.Verdict) bool {
	path := asInJSON(s.Path)
	switch {
	case r.matches(s):
		isGraver := own.Gravity() > r.gravest.Gravity()
		if isGraver {
			r.gravest = own
		}
		return isGraver || s.Archive
	case isInside(path, r.path): // the sole file of a container is the first at its depth
		isFirst := s.IsContentOf(r.path) && !slices.Contains(r.metDepths, s.Depth)
		if isFirst {
			r.metDepths = append(r.metDepths, s.Depth)
		}
		return isFirst
	case s.Err != nil && isInside(r.path, path):
		r.unopened = cmp.Or(r.unopened, fmt.Errorf("%s: %w", s.Path, s.Err))
	}
	return false
}

// Explain judges and draws the item, or its member of that path. A sum, if given, chooses among members that share a path.
func (s *Scanner) Explain(ctx context.Context, item source.Item, member, sum string) (*result.Explanation, error) {
	r := &request{path: asInJSON(cmp.Or(member, item.Path)), sum: sum}
	var failure error
	tree := visit(ctx, s, item, nil, func(file *judge.File, h *hearing) *result.Figures {
		own := judge.Combine(h.Case)
		if !r.mayShow(file.Sample, own.Verdict) || !file.HasBytesToJudge() {
			return nil
		}
		figures, err := s.illustrate(ctx, file, s.supporters(h, own))
		failure = cmp.Or(failure, err)
		return figures
	})
	found := r.gravestMatch(tree)
	if found == nil {
		failure = cmp.Or(r.unopened, fmt.Errorf("%s: %w", r.path, ErrNoMember))
	}
	if err := cmp.Or(ctx.Err(), failure); err != nil {
		return nil, err
	}
	return s.explanationOf(found), nil
}

// supporters returns the models whose opinions went into a decision, the one that decided first.
func (s *Scanner) supporters(h *hearing, d judge.Decision) []model {
	var models []model
	for i, opinion := range h.ofModels {
		agrees := opinion.Verdict == d.Verdict || opinion.Family != "" && opinion.Family == d.Family
		switch {
		case opinion.Abstains():
		case opinion.Judge == d.Judge:
			models = slices.Insert(models, 0, s.models[i])
		case agrees:
			models = append(models, s.models[i])
		}
	}
	return models
}

// gravestMatch returns the gravest of the files that were asked for, or the first of equals.
func (r *request) gravestMatch(t *explained) *explained {
	if r.matches(t.Sample) {
		return t
	}
	var gravest *explained
	for _, member := range t.Members {
		match := r.gravestMatch(member)
		if match == nil {
			continue
		}
		if gravest == nil || match.Value.Result.Verdict.Gravity() > gravest.Value.Result.Verdict.Gravity() {
			gravest = match
		}
	}
	return gravest
}

func (s *Scanner) explanationOf(t *explained) *result.Explanation {
	e := &result.Explanation{Result: t.Value.Result, Container: t.IsContainer()}
	if t.Value.Made != nil {
		e.Figures = *t.Value.Made
	}
	if e.Result.DecidedBy != "" || e.Result.Verdict == result.Error {
		e.Evidence = result.Evidence{} // it is for another verdict
	}
	decider := decidingFile(t).Value
	if decider.decision.Score != nil {
		e.Thresholds = &decider.decision.Thresholds
	}
	for _, m := range s.models {
		e.Models = append(e.Models, m.info.Clone())
	}
	for i, opinion := range decider.hearing.ofModels {
		if opinion.Judge != "" && opinion.Judge == decider.decision.Judge {
			e.Model = e.Models[i]
		}
	}
	if sole := t.Sole(); sole != nil && e.Container {
		e.Sole = s.explanationOf(sole)
	}
	return e
}

// decidingFile returns the file in t whose own bytes gave t its verdict.
func decidingFile(t *explained) *explained {
	for i, member := range t.Members {
		if t.Value.decision.Member == &t.Value.hearing.Members[i] {
			return decidingFile(member)
		}
	}
	return t
}

// asInJSON replaces each byte that is not UTF-8, so that a member is found by the path in its JSON result.
func asInJSON(path string) string { return string([]rune(path)) }

func isInside(path, archive string) bool { return strings.HasPrefix(path, archive+"!/") }
