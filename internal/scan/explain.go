package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/malgrain/malgrain/internal/corpus"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/source"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/internal/view"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/texture"
)

const (
	figureWidth, figureHeight = 160, 224
	lookAlikesShown           = 5
)

// ErrNoMember is the error of Explain for a member that the item does not hold.
var ErrNoMember = errors.New("no such member")

// An Explanation shows a sample as the model sees it.
type Explanation struct {
	// Result is what a scan gives for the sample.
	Result Result
	Model  modelfile.Info
	// Container marks an archive that is judged by its members alone.
	Container bool
	// Sole explains the only file in a Container, however deeply it is wrapped. It is nil if there are several.
	Sole *Explanation
	Figures
}

// Figures is empty for a container, and for a sample that is empty or unreadable.
type Figures struct {
	Survey    *view.Survey
	Borders   []texture.BorderFigure
	Responses []texture.GaborFigure
	Thumbnail plot.Picture
	// Nearest holds the training samples most like this one, nearest first.
	Nearest []LookAlike
}

// A LookAlike is a training sample. Its Thumbnail has no pixels if the model keeps none.
type LookAlike struct {
	corpus.Neighbour
	Thumbnail plot.Picture
}

// evidence is what Explain keeps of each file. Only one that may be chosen has figures.
type evidence struct {
	own     Result
	figures *Figures
}

// Explain is malgrain.Scanner.Explain.
func (s *Scanner) Explain(ctx context.Context, item source.Item, member string) (*Explanation, error) {
	wanted := asInJSON(cmp.Or(member, item.Path))
	var failure, unopened error
	first, gravest := true, verdict.Verdict("")
	tree := source.ReadTree(ctx, s.reader, item, nil, func(sample *source.Sample) (e evidence) {
		path := asInJSON(sample.Path)
		if !isAtOrIn(path, wanted) {
			if sample.Err != nil && unopened == nil && isAtOrIn(wanted, path) {
				unopened = fmt.Errorf("%s: %w", sample.Path, sample.Err)
			}
			return e
		}
		e.own, _ = s.judge(ctx, sample)
		graver := path == wanted && (sample.Archive || verdict.Gravity(e.own.Verdict) > verdict.Gravity(gravest))
		if graver {
			gravest = e.own.Verdict
		}
		// Only a container's first file can turn out to be its sole one, and by then its bytes are gone.
		if (graver || first) && sample.HasBytesToJudge() {
			e.figures = new(Figures)
			failure = cmp.Or(failure, s.illustrate(ctx, e.figures, sample))
		}
		first = false
		return e
	})
	found := s.gravestAt(tree, wanted)
	if found == nil {
		failure = cmp.Or(unopened, fmt.Errorf("%s: %w", wanted, ErrNoMember))
	}
	if err := cmp.Or(ctx.Err(), failure); err != nil {
		return nil, err
	}
	return found, nil
}

// gravestAt explains the gravest of the files with this path, or the first of equals.
func (s *Scanner) gravestAt(t *source.Tree[evidence], path string) (found *Explanation) {
	if asInJSON(t.Path) == path {
		return s.explanationOf(t)
	}
	for _, member := range t.Members {
		if e := s.gravestAt(member, path); found == nil || e != nil && verdict.Gravity(e.Result.Verdict) > verdict.Gravity(found.Result.Verdict) {
			found = e
		}
	}
	return found
}

func (s *Scanner) explanationOf(t *source.Tree[evidence]) *Explanation {
	e := &Explanation{Result: resultOf(t, func(e evidence) Result { return e.own }), Model: modelfile.Clone(s.voters[0].Info), Container: t.IsContainer()}
	if t.Value.figures != nil {
		e.Figures = *t.Value.figures
	}
	if sole := t.Sole(); sole != nil && !e.Result.Allowed {
		e.Sole = s.explanationOf(sole)
	}
	return e
}

// asInJSON replaces each byte that is not UTF-8, so that a member is found by the path in its JSON result.
func asInJSON(path string) string { return string([]rune(path)) }

func isAtOrIn(path, archive string) bool {
	return path == archive || strings.HasPrefix(path, archive+"!/")
}

// illustrate draws the figures, if the sample has a picture. If it has none, its Result says why.
func (s *Scanner) illustrate(ctx context.Context, f *Figures, sample *source.Sample) error {
	thumbnails, err := s.voters[0].Thumbnails()
	if err != nil {
		return err
	}
	drawable := false
	err = s.voters[0].describer.WithPicture(ctx, sample, func(p plot.Picture) error {
		drawable = true
		survey, inert, err := view.Of(ctx, s.voters[0].describer, sample, p)
		if err != nil {
			return err
		}
		f.Survey = survey
		f.Borders = texture.BorderFigures(ctx, inert, figureWidth, figureHeight)
		f.Responses = texture.GaborFigures(ctx, inert, figureWidth, figureHeight)
		f.Thumbnail, _ = describe.NewThumbnail(inert).Picture()
		for _, n := range likeness.Nearest(new(likeness.Of(ctx, p)), s.voters[0].Index.Signatures, lookAlikesShown, int(s.cores.Limit)) {
			alike := LookAlike{Neighbour: s.voters[0].Index.Neighbour(n)}
			if thumbnails != nil {
				alike.Thumbnail, _ = thumbnails[n.Index].Picture()
			}
			f.Nearest = append(f.Nearest, alike)
		}
		return nil
	})
	if !drawable {
		return nil
	}
	return err
}
