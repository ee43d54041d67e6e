package scan

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/ember"
	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/verdict"
)

// ErrNoMember is the error of Explain for a member that the item does not hold.
var ErrNoMember = errors.New("no such member")

// An Explanation says why a sample has its verdict.
type Explanation struct {
	// Result is what a scan gives for the sample.
	Result Result
	// Models holds the scanner's, if it has any, and Model is the one that decided, or else the first.
	Model  modelfile.Info
	Models []modelfile.Info
	// Scored says that the probabilities in Result bear on the verdict.
	Scored bool
	// DecidedBy is the path of the member whose verdict the sample took, if it did. Its Evidence is then empty.
	DecidedBy string
	// Container marks an archive that is judged by its members alone.
	Container bool
	// Sole explains the only file in a Container, however deeply it is wrapped. It is nil if there are several.
	Sole *Explanation
	Figures
}

// MarshalJSON gives the Result's object with the evidence added, and no pictures.
func (e *Explanation) MarshalJSON() ([]byte, error) {
	var thresholds *modelfile.Thresholds
	if e.Scored {
		thresholds = &e.Model.Thresholds
	}
	return json.Marshal(struct {
		Result
		DecidedBy  string                `json:"decided_by,omitempty"`
		Thresholds *modelfile.Thresholds `json:"thresholds,omitempty"`
		Neighbours []LookAlike           `json:"neighbours"`
		Regions    []Region              `json:"regions"`
		Occlusion  *Occlusion            `json:"occlusion,omitempty"`
		LeftOut    []Gap                 `json:"left_out,omitempty"`
		Features   []ember.Reason        `json:"features,omitempty"`
		Facts      *facts.Facts          `json:"facts,omitempty"`
	}{e.Result, e.DecidedBy, thresholds, append([]LookAlike{}, e.Nearest...), append([]Region{}, e.Regions...), e.Occlusion, e.LeftOut, e.Reasons, e.Facts})
}

// judged is what Explain keeps of each file. Only one that may be chosen has figures.
type judged struct {
	own     Result
	decider *voter // nil if no model was asked
	scored  bool
	wanted  bool
	figures *Figures
}

// Explain judges and draws the item, or its member of that path. A sum, if given, chooses among members that share a path.
func (s *Scanner) Explain(ctx context.Context, item source.Item, member, sum string) (*Explanation, error) {
	wanted := asInJSON(cmp.Or(member, item.Path))
	var failure, unopened error
	first, gravest := true, verdict.Verdict("")
	tree := source.ReadTree(ctx, s.reader, item, nil, func(sample *source.Sample) (j judged) {
		path := asInJSON(sample.Path)
		if !isAtOrIn(path, wanted) {
			if sample.Err != nil && unopened == nil && isAtOrIn(wanted, path) {
				unopened = fmt.Errorf("%s: %w", sample.Path, sample.Err)
			}
			return j
		}
		var decider *vote
		if j.own, decider = s.judge(ctx, sample); decider != nil {
			j.decider, j.scored = decider.voter, decider.hasScores() && j.own.Verdict == decider.Verdict
		}
		j.wanted = path == wanted && (sum == "" || strings.EqualFold(sum, hex.EncodeToString(sample.SHA256[:])))
		graver := j.wanted && verdict.Gravity(j.own.Verdict) > verdict.Gravity(gravest)
		if graver {
			gravest = j.own.Verdict
		} else if !first {
			decider = nil // it is shown only if a member of it decides, and then needs no evidence
		}
		// Only a container's first file can turn out to be its sole one, and by then its bytes are gone.
		if (graver || first || j.wanted && sample.Archive) && sample.HasBytesToJudge() {
			j.figures = new(Figures)
			failure = cmp.Or(failure, s.illustrate(ctx, j.figures, sample, decider))
		}
		first = false
		return j
	})
	found := s.gravestWanted(tree)
	if found == nil {
		failure = cmp.Or(unopened, fmt.Errorf("%s: %w", wanted, ErrNoMember))
	}
	if err := cmp.Or(ctx.Err(), failure); err != nil {
		return nil, err
	}
	return found, nil
}

// gravestWanted explains the gravest of the files that were asked for, or the first of equals.
func (s *Scanner) gravestWanted(t *source.Tree[judged]) (found *Explanation) {
	if t.Value.wanted {
		return s.explanationOf(t)
	}
	for _, member := range t.Members {
		if e := s.gravestWanted(member); found == nil || e != nil && verdict.Gravity(e.Result.Verdict) > verdict.Gravity(found.Result.Verdict) {
			found = e
		}
	}
	return found
}

func (s *Scanner) explanationOf(t *source.Tree[judged]) *Explanation {
	e := &Explanation{Result: resultOf(t, func(j judged) Result { return j.own }), Container: t.IsContainer()}
	if t.Value.figures != nil {
		e.Figures = *t.Value.figures
	}
	deciding := decidingFile(t, e.Result)
	if e.Scored = deciding.Value.scored; deciding != t {
		e.DecidedBy = deciding.Path
	}
	if deciding != t || e.Result.Verdict == verdict.Error {
		e.Evidence = Evidence{} // it is for a milder verdict
	}
	if !s.hasNoModel() {
		e.Model = modelfile.Clone(cmp.Or(deciding.Value.decider, &s.voters[0]).Info)
		for _, v := range s.voters {
			e.Models = append(e.Models, modelfile.Clone(v.Info))
		}
	}
	if sole := t.Sole(); sole != nil && !e.Result.Allowed {
		e.Sole = s.explanationOf(sole)
	}
	return e
}

// decidingFile returns the file in t whose own bytes gave r, t's result, its verdict.
func decidingFile(t *source.Tree[judged], r Result) *source.Tree[judged] {
	at := slices.IndexFunc(r.Members, func(member Result) bool { return member.Verdict == r.Verdict })
	if at < 0 || t.Value.own.Verdict == r.Verdict {
		return t
	}
	return decidingFile(t.Members[at], r.Members[at])
}

// asInJSON replaces each byte that is not UTF-8, so that a member is found by the path in its JSON result.
func asInJSON(path string) string { return string([]rune(path)) }

func isAtOrIn(path, archive string) bool {
	return path == archive || strings.HasPrefix(path, archive+"!/")
}
