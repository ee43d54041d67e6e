package evaluation

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/train/dataset"
	"github.com/malgrain/malgrain/result"
)

// maxImportedRuns bounds the paired tests, which grow with its square.
const maxImportedRuns = 100

// An importedRun is one recipe's rows in a file of predictions.
type importedRun struct {
	file, recipe string
	task         string // empty, or the suffix of one of the paper's tables
	rows         []dataset.Prediction
}

type importedRuns []importedRun

func readImports(files []string) (importedRuns, error) {
	var runs importedRuns
	places := map[string]int{} // in runs, by task and recipe
	for _, file := range files {
		rows, err := dataset.ReadPredictions(file)
		if err != nil {
			return nil, fmt.Errorf("predictions %q: %w", file, err)
		}
		for _, row := range rows {
			run := runOf(file, row)
			name := dataset.LabelKey(run.recipe) + run.task
			at, isKnown := places[name]
			switch {
			case !isKnown && len(runs) == maxImportedRuns:
				return nil, fmt.Errorf("predictions %q: more than the limit of %d recipes", file, maxImportedRuns)
			case !isKnown:
				places[name] = len(runs)
				runs = append(runs, run)
			case runs[at].file != file:
				return nil, fmt.Errorf("both %q and %q hold a recipe called %q: rename one", runs[at].file, file, run.recipe)
			default:
				runs[at].rows = append(runs[at].rows, row)
			}
		}
	}
	return runs, nil
}

// runOf returns a run of one row. Without a recipe it is named after its file.
func runOf(file string, row dataset.Prediction) importedRun {
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	run := importedRun{file: file, recipe: cmp.Or(row.Recipe, stem), rows: []dataset.Prediction{row}}
	for _, suffix := range []string{result.DetectionSuffix, result.FamiliesSuffix} {
		if name, found := strings.CutSuffix(run.recipe, suffix); found {
			run.recipe = name
			run.task = suffix
		}
	}
	return run
}

func (runs importedRuns) ofTask(task string) []importedRun {
	return slice.Filter(runs, func(r importedRun) bool { return r.task == task })
}

func (runs importedRuns) notes(o Options) []string {
	if o.Paper || len(runs.ofTask("")) == len(runs) {
		return nil
	}
	return []string{"the imported runs behind the paper's Tables 3 and 4 are left out, as those tables were not asked for"}
}

func (c study) scoreImported(run importedRun, plan splitPlan, o Options) (result.RecipeResult, error) {
	predictions, err := c.matchImported(run.rows, plan)
	if err != nil {
		return result.RecipeResult{}, fmt.Errorf("predictions %q, recipe %q: %w", run.file, run.recipe+run.task, err)
	}
	r := c.scoreRun(predictions, plan, o)
	r.Recipe = run.recipe
	r.Imported = true
	return r, nil
}

const sameRunAdvice = "predict the samples and folds that malgrain saves in its own predictions under the same options"

// matchImported puts rows in the order of our own predictions. It fails unless they are of the same samples in the same folds.
func (c study) matchImported(rows []dataset.Prediction, plan splitPlan) ([]result.Prediction, error) {
	m := c.newMatcher(plan)
	for _, row := range rows {
		if err := m.add(row); err != nil {
			return nil, fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	missing := slice.Filter(m.predictions, func(p result.Prediction) bool { return !hasGuess(p) })
	if len(missing) > 0 {
		return nil, fmt.Errorf("other samples: %d of the %d predictions are missing, such as that of %q in fold %d; %s",
			len(missing), len(m.predictions), missing[0].Path, missing[0].Fold, sameRunAdvice)
	}
	return m.predictions, nil
}

// A matcher fills in blank predictions from rows.
type matcher struct {
	study
	foldsPerRepeat, repeats int
	predictions             []result.Prediction
	places                  map[string][]int // in predictions, by the key of a sample's path or name
	classes                 map[string]int   // by the key of a label
}

func (c study) newMatcher(plan splitPlan) *matcher {
	m := &matcher{study: c, foldsPerRepeat: len(plan.repeats[0]), repeats: len(plan.repeats), places: map[string][]int{}, classes: map[string]int{}}
	for class, label := range c.Labels {
		m.classes[labelKey(label)] = class
	}
	byName := map[string][]int{}
	foldOf := make([]fold, len(c.Entries))
	for _, folds := range plan.repeats {
		for _, f := range folds {
			for _, i := range f.test {
				foldOf[i] = f
			}
		}
		for _, i := range testedBy(folds) {
			path := pathKey(c.Entries[i].Path)
			name := pathKey(c.Entries[i].Name)
			m.places[path] = append(m.places[path], len(m.predictions))
			byName[name] = append(byName[name], len(m.predictions))
			m.predictions = append(m.predictions, c.blankPrediction(i, foldOf[i]))
		}
	}
	for name, places := range byName {
		isOneSamples := len(places) == m.repeats
		if isOneSamples && m.places[name] == nil {
			m.places[name] = places
		}
	}
	return m
}

func (m *matcher) add(row dataset.Prediction) error {
	p, err := m.find(row)
	if err != nil {
		return err
	}
	if row.Label != "" && labelKey(row.Label) != labelKey(p.Label) {
		return fmt.Errorf("other samples: %q has the label %q, but %q in the data set", row.Path, row.Label, p.Label)
	}
	guess, isClass := m.classes[labelKey(row.Guess)]
	if !isClass {
		return fmt.Errorf("the guess %q is none of the classes (%.500s)", row.Guess, strings.Join(m.Labels, ", "))
	}
	p.Probability = row.Probability
	p.Malice = row.Malice
	p.Verdict = row.Verdict
	p.Family = row.Family
	m.setGuess(p, guess)
	return nil
}

// find returns the blank prediction that a row is for.
func (m *matcher) find(row dataset.Prediction) (*result.Prediction, error) {
	places := m.places[pathKey(row.Path)]
	if places == nil {
		return nil, fmt.Errorf("other samples: %q is not among those tested here, such as %q; %s", row.Path, m.predictions[0].Path, sameRunAdvice)
	}
	if row.Fold == "" && m.foldsPerRepeat > 1 {
		return nil, fmt.Errorf("the fold is missing, so nothing shows that it is the same as here; %s", sameRunAdvice)
	}
	isRepeated := false
	for _, at := range places {
		p := &m.predictions[at]
		if !m.isSameFold(row, p) {
			continue
		}
		if !hasGuess(*p) {
			return p, nil
		}
		isRepeated = true
	}
	if isRepeated {
		return nil, fmt.Errorf("%q is predicted twice in one fold", row.Path)
	}
	folds := slice.Map(places, func(at int) string { return strconv.Itoa(m.predictions[at].Fold) })
	return nil, fmt.Errorf("other folds: %q is in fold %s of repeat %s, and here in fold %.100s; %s",
		row.Path, cmp.Or(row.Fold, "1"), cmp.Or(row.Repeat, "1"), strings.Join(folds, ", "), sameRunAdvice)
}

// isSameFold takes a fold's number as running through all repeats or, beside its repeat, as starting afresh in each.
func (m *matcher) isSameFold(row dataset.Prediction, p *result.Prediction) bool {
	if row.Repeat != "" && row.Repeat != strconv.Itoa(p.Repeat) {
		return false
	}
	withinRepeat := p.Fold - (p.Repeat-1)*m.foldsPerRepeat
	isRestarted := row.Repeat != "" && row.Fold == strconv.Itoa(withinRepeat)
	return row.Fold == "" || row.Fold == strconv.Itoa(p.Fold) || isRestarted
}

// unescaped is the same for a text, and for the cell in which a CSV of ours guards it against spreadsheets and terminals.
func unescaped(text string) string {
	quoted := strconv.QuoteToGraphic(strings.TrimLeft(text, "' "))
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\\`, `\`)
}

func labelKey(label string) string { return dataset.LabelKey(unescaped(label)) }

// pathKey is the same for a relative path and an absolute one, and under either kind of slash.
func pathKey(path string) string {
	slashed := strings.ReplaceAll(unescaped(strings.TrimSpace(path)), `\`, "/")
	absolute, err := filepath.Abs(slashed)
	if err != nil {
		return slashed
	}
	return absolute
}
