package evaluation

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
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

// A savedTest is a data set whose samples a saved model has scanned.
type savedTest struct {
	study
	model   *modelfile.Model
	scanner *scan.Scanner
	results []result.Result // each entry's
	spent   time.Duration
}

func evaluateSaved(ctx context.Context, dataset string, load corpus.LoadOptions, o Options) (*result.Evaluation, error) {
	asksToFit := len(o.Recipes) > 0 || o.Split != "" || o.followsPaper() || o.wantsTests() || o.Quick
	if asksToFit {
		return nil, errors.New("a saved model is tested as it is: it takes no recipes, split, repeats, other predictions or tables of the paper")
	}
	info := o.Model.Info()
	listed, reading, err := corpus.List(ctx, dataset, load, info.Benign)
	if err != nil {
		return nil, err
	}
	t := savedTest{study: study{Corpus: listed}, model: o.Model}
	e := &result.Evaluation{Dataset: dataset, Model: info.Hash, Benign: t.BenignLabel(), Split: result.SplitNone, Folds: 1, MaxFPR: info.MaxFPR}
	if t.hasHeldOut() {
		train, test := t.GivenSplit()
		t.Entries = slice.Pick(t.Entries, test)
		e.Notes = append(e.Notes, fmt.Sprintf("only the samples that the data set holds out are tested, and not its %d training samples", len(train)))
	}
	if reading.Input == input.Bytes {
		reading.Layout = load.Layout // the model's applies, and not the default for a new data set
	} else if o.Edits {
		return nil, errEditsNeedFiles
	}
	t.scanner, err = scan.New([]judge.Model{t.model}, scan.Options{Options: reading})
	if err != nil {
		return nil, err
	}
	if err := t.scan(ctx, load.Thumbnails); err != nil {
		return nil, err
	}
	t.study = newStudy(t.Corpus)
	e.Duplicates, err = t.findCopies(ctx)
	if err != nil {
		return nil, err
	}
	t.numberClasses()
	r := t.score()
	if o.Edits {
		editor := newEditor(t.study, o.Threads)
		if err := editor.add(ctx, t.scanner, t.All()); err != nil {
			return nil, err
		}
		r.Edits = editor.scores()
	}
	e.Samples = len(t.Entries)
	e.Tested = len(t.Entries)
	e.Skipped = t.Skipped
	e.Unwrapped = t.Unwrapped
	e.Classes = t.Count(t.All())
	e.Results = []result.RecipeResult{r}
	e.Notes = slices.Concat(t.notes(e, load), e.Notes, t.notesOnScores(r))
	if load.Thumbnails {
		e.Examples = t.examples(ctx, t.scanner.Options)
	}
	return e, ctx.Err()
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
		e.Err = d.DescribeItem(ctx, &e.Record, e.Item)
		if e.Err != nil { // such as an archive of several files, which has no one picture
			_, _ = hex.Decode(e.SHA256[:], []byte(result.SHA256))
		}
		return scanned{e, result, spent}
	}
	var kept []corpus.Entry
	step := o.Counter("scanning", len(t.Entries))
	for s := range parallel.Ordered(ctx, o.Threads, slices.Values(t.Entries), work) {
		step()
		if s.result.Verdict == result.Error {
			t.Skipped++
			o.Notef("%s: left out: %s", s.Path, s.result.Reason)
			continue
		}
		if s.Unwrapped {
			t.Unwrapped++
		}
		kept = append(kept, s.Entry)
		t.results = append(t.results, s.result)
		t.spent += s.spent
	}
	t.Entries = kept
	if kept == nil && ctx.Err() == nil {
		return errors.New("no sample could be read")
	}
	return ctx.Err()
}

// findCopies also counts as a copy an archive that holds a training sample.
func (t *savedTest) findCopies(ctx context.Context) (result.Duplicates, error) {
	training := t.model.Index
	drawn := t.Where(func(i int) bool { return t.Entries[i].Err == nil })
	groups, err := likeness.NearCopies(ctx, slices.Concat(t.Signatures(drawn), training.Signatures), t.scanner.Options.Threads)
	if err != nil {
		return result.Duplicates{}, err
	}
	alike := slice.Map(t.All(), func(i int) int { return -1 - i })
	for at, i := range drawn {
		alike[i] = groups[at]
	}
	same, _ := t.numberByHash()
	t.Copies = eval.Merge(alike, same)
	t.Classes, _ = eval.Number(slice.Map(t.Entries, func(e corpus.Entry) string { return e.Label })) // for conflicts, until numberClasses
	d := t.duplicates(nil)
	if len(training.Samples) == 0 {
		d.InTraining = result.Unknowable
		return d, nil
	}
	trainedGroups := setOf(groups[len(drawn):])
	trainedSums := map[string]bool{}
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
	t.Labels = nil
	t.Benign = -1
	t.Classes = slice.Map(t.Entries, func(e corpus.Entry) int { return t.class(e.Label, e.Label == benign) })
	if modelsBenign := t.model.Info().Benign; modelsBenign != "" {
		t.class(modelsBenign, true) // on malware alone too, a guess of benign is a miss and any other a find
	}
}

// class numbers a label of the data set or of the model, and adds it if it is new.
func (t *savedTest) class(label string, benign bool) int {
	if benign && t.Benign >= 0 {
		return t.Benign
	}
	if !benign && !t.namesFamilies() {
		label = malwareLabel
	}
	for class, known := range t.Labels {
		isSameFamily := !benign && class != t.Benign && strings.EqualFold(known, label)
		if isSameFamily {
			return class
		}
	}
	t.Labels = append(t.Labels, label)
	if benign {
		t.Benign = len(t.Labels) - 1
	}
	return len(t.Labels) - 1
}

func (t *savedTest) predict(i int) result.Prediction {
	r := t.results[i]
	benign := t.model.Info().Benign
	p := t.blankPrediction(i, fold{repeat: 1, number: 1})
	p.Label = t.Entries[i].Label // its class may be all malware
	p.Verdict = r.Verdict
	p.Family = r.Family
	if r.MalwareProbability != nil {
		p.Malice = *r.MalwareProbability
	}
	switch {
	case len(r.Candidates) > 0:
		best := r.Candidates[0]
		p.Probability = best.Probability
		t.setGuess(&p, t.class(best.Label, best.Label == benign))
	case hasMalice(p):
		p.Probability = max(p.Malice, 1-p.Malice)
		t.setGuess(&p, t.class(benign, p.Malice < 0.5))
	}
	return p
}

func (t *savedTest) score() result.RecipeResult {
	predictions := slice.Map(t.All(), t.predict)
	scored := slice.Filter(predictions, hasMalice)
	r := t.scoreGuesses(predictions)
	r.Recipe = t.model.Info().Recipe
	r.Detection = t.scoreDetection(scored)
	r.Verdicts = t.scoreVerdicts(predictions)
	r.Timing.PredictMS = milliseconds(t.spent, len(predictions))

	ofFamilies := slice.Filter(predictions, func(p result.Prediction) bool { return t.isMalware(p) && p.Label != result.NoFamily })
	unseen, known := slice.Partition(ofFamilies, func(at int) bool { return t.knows(ofFamilies[at].Label) })
	r.Saved = &result.SavedScores{
		Classes:       outcomesByLabel(predictions),
		FamilySamples: len(known),
		FamilyTop1:    rate(known, result.Prediction.Right),
		Unscored:      len(predictions) - len(scored),
	}
	if len(unseen) > 0 && t.namesFamilies() {
		r.LeftOut = scoreLeftOut(unseen)
	}
	return r
}

func (t *savedTest) notesOnScores(r result.RecipeResult) (notes []string) {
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
	return notes
}
