package evaluation

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/modelfile"
	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/likeness"
	"github.com/malgrain/malgrain/result"
)

// SavedScores is what only a saved model's result has.
type SavedScores struct {
	// Classes holds the outcomes for each label of the data set.
	Classes map[string]Outcomes `json:"classes"`
	// FamilyTop1 is the share of the FamilySamples, those of a family that the model knows, whose best guess is that family.
	FamilySamples int     `json:"family_samples"`
	FamilyTop1    float64 `json:"family_top1"`
	// Unscored counts the samples for which a scan gives no probability of malware. Detection leaves them out.
	Unscored int `json:"unscored"`
}

// A savedTest is a data set whose samples a saved model has scanned.
type savedTest struct {
	study
	model   *modelfile.Model
	scanner *scan.Scanner
	results []result.Result // each entry's
	spent   time.Duration
}

func evaluateSaved(ctx context.Context, dataset string, load corpus.LoadOptions, o Options) (*Evaluation, error) {
	if len(o.Recipes) > 0 || o.Split != "" || o.Repeats != 0 || o.Paper || o.Compare || o.Quick {
		return nil, errors.New("a saved model is tested as it is: it takes no recipes, split, repeats or tables of the paper")
	}
	listed, reading, err := corpus.List(ctx, dataset, load, o.Model.Info().Benign)
	if err != nil {
		return nil, err
	}
	t := savedTest{study: study{listed}, model: o.Model}
	e := &Evaluation{Dataset: dataset, Model: o.Model.Info().Hash, Benign: t.BenignLabel(), Split: splitNone, Folds: 1, MaxFPR: o.Model.Info().MaxFPR}
	if t.Benign < 0 && load.Benign == "" {
		e.Notes = append(e.Notes, corpus.WithoutBenignNote)
	}
	if train, test := t.GivenSplit(); len(train) > 0 && len(test) > 0 {
		t.Entries = slice.Pick(t.Entries, test)
		e.Notes = append(e.Notes, fmt.Sprintf("only the samples that the data set holds out are tested, and not its %d training samples", len(train)))
	}
	if reading.Input == input.Bytes {
		reading.Layout = load.Layout // the model's applies, and not the default for a new data set
	} else if o.Edits {
		return nil, errEditsNeedFiles
	}
	if t.scanner, err = scan.New([]judge.Model{t.model}, scan.Options{Options: reading}); err != nil {
		return nil, err
	}
	if err := t.scan(ctx, load.Thumbnails); err != nil {
		return nil, err
	}
	if e.Duplicates, err = t.findCopies(ctx); err != nil {
		return nil, err
	}
	t.numberClasses()
	r := t.result()
	if o.Edits {
		edited := newEditor(t.study, o.Threads)
		if err := edited.add(ctx, t.scanner, t.All()); err != nil {
			return nil, err
		}
		r.Edits = edited.scores()
	}
	e.Samples, e.Tested, e.Skipped, e.Unwrapped, e.Classes = len(t.Entries), len(t.Entries), t.Skipped, t.Unwrapped, t.Count(t.All())
	e.Results, e.Notes = []RecipeResult{r}, append(e.Notes, t.notes(r)...)
	return e, nil
}

// scan judges the entries, gives them their signatures, and drops those that cannot be read.
func (t *savedTest) scan(ctx context.Context, thumbnails bool) error {
	o := t.scanner.Options
	d, err := describe.New(o, nil)
	if err != nil {
		return err
	}
	d.Thumbnails = thumbnails
	type scanned struct {
		corpus.Entry
		result result.Result
		spent  time.Duration
	}
	work := func(ctx context.Context, e corpus.Entry) scanned {
		start := time.Now()
		result := t.scanner.Scan(ctx, e.Item)
		spent := time.Since(start)
		if e.Err = d.DescribeItem(ctx, &e.Record, e.Item); e.Err != nil { // such as an archive of several files, which has no one picture
			_, _ = hex.Decode(e.SHA256[:], []byte(result.SHA256))
		}
		return scanned{e, result, spent}
	}
	var kept []corpus.Entry
	step := o.Counter("scanning", len(t.Entries))
	for s := range parallel.Ordered(ctx, o.Threads, slices.Values(t.Entries), work) {
		if step(); s.result.Verdict == result.Error {
			t.Skipped++
			o.Notef("%s: left out: %s", s.Path, s.result.Reason)
			continue
		}
		if s.Unwrapped {
			t.Unwrapped++
		}
		kept, t.results, t.spent = append(kept, s.Entry), append(t.results, s.result), t.spent+s.spent
	}
	if t.Entries = kept; kept == nil && ctx.Err() == nil {
		return errors.New("no sample could be read")
	}
	return ctx.Err()
}

// findCopies also counts as a copy an archive that holds a training sample.
func (t *savedTest) findCopies(ctx context.Context) (Duplicates, error) {
	training := t.model.Index
	drawn := t.Where(func(i int) bool { return t.Entries[i].Err == nil })
	groups, err := likeness.NearCopies(ctx, slices.Concat(t.Signatures(drawn), training.Signatures), t.scanner.Options.Threads)
	if err != nil {
		return Duplicates{}, err
	}
	alike := slice.Map(t.All(), func(i int) int { return -1 - i })
	for at, i := range drawn {
		alike[i] = groups[at]
	}
	same, _ := eval.Number(slice.Map(t.Entries, func(e corpus.Entry) [sha256.Size]byte { return e.SHA256 }))
	t.Copies = eval.Merge(alike, same)
	t.Classes, _ = eval.Number(slice.Map(t.Entries, func(e corpus.Entry) string { return e.Label })) // for conflicts, until numberClasses
	d := t.duplicates(nil)
	if len(training.Samples) == 0 {
		d.InTraining = Unknowable
		return d, nil
	}
	trainedGroups, trainedSums := map[int]bool{}, map[string]bool{}
	for _, group := range groups[len(drawn):] {
		trainedGroups[group] = true
	}
	for _, sample := range training.Samples {
		trainedSums[hex.EncodeToString(sample.SHA256[:])] = true
	}
	isTrained := func(r result.Result) bool { return trainedSums[r.SHA256] }
	for i, r := range t.results {
		if trainedGroups[alike[i]] || r.Contains(isTrained) {
			d.InTraining++
		}
	}
	return d, nil
}

// knows reports whether the model has a class of that label, in any letter case.
func (t *savedTest) knows(label string) bool {
	return slices.ContainsFunc(t.model.Info().Classes, func(c result.Class) bool { return strings.EqualFold(c.Label, label) })
}

func (t *savedTest) namesFamilies() bool {
	return len(t.model.Info().Families()) > 0
}

// numberClasses keeps the data set's classes or, for a model that names no family, only benign and malware.
func (t *savedTest) numberClasses() {
	benign := t.BenignLabel()
	t.Labels, t.Benign = nil, -1
	t.Classes = slice.Map(t.Entries, func(e corpus.Entry) int { return t.class(e.Label, e.Label == benign) })
}

// class numbers a label of the data set or of the model, and adds it if it is new.
func (t *savedTest) class(label string, benign bool) int {
	if !benign && !t.namesFamilies() {
		label = "malware"
	}
	for class, known := range t.Labels {
		if benign == (class == t.Benign) && (benign || strings.EqualFold(known, label)) {
			return class
		}
	}
	if t.Labels = append(t.Labels, label); benign {
		t.Benign = len(t.Labels) - 1
	}
	return len(t.Labels) - 1
}

func (t *savedTest) predict(i int) Prediction {
	e, r := &t.Entries[i], t.results[i]
	p := Prediction{
		Path: e.Path, Label: e.Label, Fold: 1, Probability: math.NaN(), Malice: math.NaN(), Verdict: r.Verdict, Family: r.Family,
		truth: t.Classes[i], guess: noGuess, thumbnail: e.Thumbnail,
	}
	if r.MalwareProbability != nil {
		p.Malice = *r.MalwareProbability
	}
	if len(r.Candidates) > 0 {
		best := r.Candidates[0]
		p.guess, p.Probability = t.class(best.Label, best.Label == t.model.Info().Benign), best.Probability
	} else if r.MalwareProbability != nil {
		p.guess, p.Probability = t.class(t.model.Info().Benign, p.Malice < 0.5), max(p.Malice, 1-p.Malice)
	}
	return t.withGuess(p)
}

func (t *savedTest) result() RecipeResult {
	predictions := slice.Map(t.All(), t.predict)
	r := t.score(predictions, true)
	r.Recipe, r.Timing.PredictMS = t.model.Info().Recipe, milliseconds(t.spent, len(predictions))
	ofFamily := func(known bool) []Prediction {
		return filtered(predictions, func(p Prediction) bool {
			return p.truth != t.Benign && p.Label != result.NoFamily && t.knows(p.Label) == known
		})
	}
	known := ofFamily(true)
	r.Saved = &SavedScores{
		Classes: outcomesByLabel(predictions), FamilySamples: len(known), FamilyTop1: share(known, Prediction.Right),
		Unscored: len(predictions) - len(filtered(predictions, Prediction.scored)),
	}
	if unseen := ofFamily(false); len(unseen) > 0 && t.namesFamilies() {
		r.LeftOut = &LeftOutScores{outcomesOf(unseen), outcomesByLabel(unseen)}
	}
	return r
}

func (t *savedTest) notes(r RecipeResult) (notes []string) {
	if !t.namesFamilies() {
		notes = append(notes, "the model names no family, so its best guess is benign or malware, whichever it finds likelier; verdicts have stricter thresholds")
	}
	if r.LeftOut != nil {
		notes = append(notes, fmt.Sprintf("the best guess is always wrong for a family that the model does not know (%d of the samples)", r.LeftOut.Samples))
	}
	if unguessed := len(t.Entries) - r.Confusion.Total(); unguessed > 0 {
		notes = append(notes, fmt.Sprintf("a sample with no best guess counts among the verdicts only (%d of them)", unguessed))
	}
	if r.Saved.Unscored > 0 && r.Detection != nil {
		notes = append(notes, fmt.Sprintf("TPR, FPR and AUC leave out the samples with no probability of malware, such as packed ones (%d of them)", r.Saved.Unscored))
	}
	return append(notes, t.noFamilyNotes()...)
}
