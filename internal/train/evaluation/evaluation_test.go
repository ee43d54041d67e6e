package evaluation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/packer"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/internal/train/corpus"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

func writeLines(t *testing.T, name string, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

var labels = []string{"benign", "Alpha", "=Beta"}

// writeTable writes 120 samples, whose one feature tells their class. more gives each its further cells.
func writeTable(t *testing.T, headings string, more func(n int) string) string {
	lines := []string{"id,label,own_x" + headings}
	for n := range 120 {
		lines = append(lines, fmt.Sprintf("s%d,%s,%g%s", n, labels[n%3], float64(n%3)+float64(n)/1000, more(n)))
	}
	return writeLines(t, "table.csv", lines...)
}

func plainTable(t *testing.T) string { return writeTable(t, "", func(int) string { return "" }) }

func evaluate(t *testing.T, dataset string, o Options) (*result.Evaluation, error) {
	o.Recipes = []string{"own-gda"}
	return Evaluate(t.Context(), dataset, corpus.LoadOptions{}, o)
}

func mustEvaluate(t *testing.T, dataset string, o Options) *result.Evaluation {
	t.Helper()
	e, err := evaluate(t, dataset, o)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func requireNote(t *testing.T, e *result.Evaluation, wanted string) {
	t.Helper()
	if !strings.Contains(strings.Join(e.Notes, "\n"), wanted) {
		t.Errorf("no note says %q: %q", wanted, e.Notes)
	}
}

func TestATableOfBareNumbers(t *testing.T) {
	e, err := Evaluate(t.Context(), plainTable(t), corpus.LoadOptions{}, Options{Folds: 3})
	if err != nil {
		t.Fatal(err)
	}
	r := e.Results[0]
	if r.Recipe != "own-ensemble" || r.Top1 < 0.95 || r.Verdicts != nil || !e.Duplicates.Unsought || e.Folds != 3 {
		t.Errorf("%s: top-1 %v, %+v, %+v", r.Recipe, r.Top1, r.Verdicts, e.Duplicates)
	}
	requireNote(t, e, "copies cannot be found")
}

func TestTheDataSetsOwnFoldsAndSplitAreUsed(t *testing.T) {
	folded := writeTable(t, ",fold", func(n int) string { return fmt.Sprintf(",%d", n/10) })
	e := mustEvaluate(t, folded, Options{})
	for n, p := range e.Results[0].Predictions {
		if p.Fold != n/10 {
			t.Fatalf("%s was tested in fold %d", p.Path, p.Fold)
		}
	}
	if e.Split != result.SplitGiven || e.Folds != 12 || e.Tested != 120 {
		t.Errorf("%s, %d folds, %d tested", e.Split, e.Folds, e.Tested)
	}
	requireNote(t, mustEvaluate(t, folded, Options{Repeats: 1}), "own folds are not used")

	split := writeTable(t, ",split", func(n int) string { return []string{",Train", ",test"}[n/100] })
	e = mustEvaluate(t, split, Options{})
	if first := e.Results[0].Predictions[0]; e.Tested != 20 || first.Path != "s100" {
		t.Errorf("tested %d, from %s", e.Tested, first.Path)
	}
	requireNote(t, mustEvaluate(t, split, Options{Split: result.SplitGrouped}), "are pooled")
}

// rowsOf returns a file of predictions that guesses benign for the first few samples of each repeat, and is otherwise right.
func rowsOf(e *result.Evaluation, benignFor int) []string {
	rows := []string{"path,label,predicted,fold,repeat"}
	for n, p := range e.Results[0].Predictions {
		guess := p.Label
		if n%e.Tested < benignFor {
			guess = "BENIGN"
		}
		rows = append(rows, fmt.Sprintf("%s,'%s,%s,%d,%d", p.Path, p.Label, guess, p.Fold, p.Repeat))
	}
	return rows
}

func TestImportedPredictionsGetTheSameScoresAndAPairedTest(t *testing.T) {
	table := plainTable(t)
	o := Options{Folds: 4, Repeats: 2}
	rows := rowsOf(mustEvaluate(t, table, o), 30)
	slices.Reverse(rows[1:])
	o.CompareWith = []string{writeLines(t, "mine.csv", rows...)}
	e := mustEvaluate(t, table, o)
	r := e.Results[1]
	if r.Recipe != "mine" || r.Top1 != 100.0/120 || r.Detection.TPR != 0.75 || r.Detection.FPR != 0 || r.Detection.AUC.IsKnown() {
		t.Errorf("%s: top-1 %v, %+v", r.Recipe, r.Top1, r.Detection)
	}
	test := e.PairedTests[0]
	if test.Worse != "mine" || math.Abs(test.Difference.Mean-20.0/120) > 1e-12 || len(r.Folds) != 8 || r.Intervals == nil {
		t.Errorf("%+v over %d folds", test, len(r.Folds))
	}
}

func TestASingleTestSetGetsMcNemarsTest(t *testing.T) {
	table := writeTable(t, ",split", func(n int) string { return []string{",train", ",val"}[n/90] })
	mine := writeLines(t, "own-gda.csv", rowsOf(mustEvaluate(t, table, Options{}), 9)...)
	test := mustEvaluate(t, table, Options{CompareWith: []string{mine}}).PairedTests[0]
	if test.Worse != "own-gda (imported)" || math.Abs(test.P-2.0/64) > 1e-12 { // six samples, all one way
		t.Errorf("%+v", test)
	}
}

func TestOtherSamplesOrFoldsAreRefused(t *testing.T) {
	table := plainTable(t)
	o := Options{Folds: 4}
	good := rowsOf(mustEvaluate(t, table, o), 0)
	withFirst := func(old, replacement string) []string {
		return slices.Concat(good[:1], []string{strings.Replace(good[1], old, replacement, 1)}, good[2:])
	}
	otherSeed := o
	otherSeed.Seed = 7
	for wanted, rows := range map[string][]string{
		"1 of the 120 predictions are missing": good[:120],
		"predicted twice":                      append(slices.Clone(good), good[1]),
		`"x" is not among those tested`:        withFirst("s0", "x"),
		`has the label "Alpha"`:                withFirst("'benign", "Alpha"),
		`"Gamma" is none of the classes`:       withFirst(",benign", ",Gamma"),
		"other folds":                          rowsOf(mustEvaluate(t, table, otherSeed), 0),
		"of repeat 2, and here":                {good[0], strings.TrimSuffix(good[1], "1") + "2"},
		"the fold is missing":                  {"path,predicted", "s0,benign"},
		"not between 0 and 1":                  {"path,predicted,probability", "s0,benign,97"},
	} {
		o.CompareWith = []string{writeLines(t, "mine.csv", rows...)}
		if _, err := evaluate(t, table, o); err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("got %v, want %q", err, wanted)
		}
	}
}

func TestEachLaterPeriodIsScoredInTurn(t *testing.T) {
	lines := []string{"label,own_x,date"}
	for n := range 200 {
		month := 1 + n/20
		value := float64(n%2) + float64(n)/1e4
		if month == 10 && n%4 == 1 { // half of the last month's malware looks benign
			value--
		}
		lines = append(lines, fmt.Sprintf("%s,%g,2020-%02d-05", labels[n%2], value, month))
	}
	drift := mustEvaluate(t, writeLines(t, "t.csv", lines...), Options{Split: result.SplitDate}).Results[0].Drift
	want := []result.Period{
		{Name: "2020-09", Start: firstOfMonth(2020, 9), Malware: 10, Benign: 10, Top1: 1, TPR: 1, F1: 1},
		{Name: "2020-10", Start: firstOfMonth(2020, 10), Malware: 10, Benign: 10, Top1: 0.75, TPR: 0.5, F1: 2.0 / 3},
	}
	if !slices.Equal(drift.Periods, want) || drift.Top1Area != 0.875 {
		t.Errorf("%+v", drift)
	}
}

func TestLongerTimesGetLongerPeriods(t *testing.T) {
	for days, want := range map[int]int{20: 20, 365: 12, 3 * 365: 12, 9 * 365: 9} {
		var dates []time.Time
		for day := range days {
			dates = append(dates, time.Date(2001, 1, 1+day, 12, 0, 0, 0, time.UTC))
		}
		if got := len(divideTime(dates)); got != want {
			t.Errorf("%d days make %d periods, want %d", days, got, want)
		}
	}
}

func TestATestSetWithoutMalwareSaysSoAndKeepsItsFPR(t *testing.T) {
	lines := []string{"label,own_x,date"}
	for n := range 80 {
		lines = append(lines, fmt.Sprintf("%s,%g,2020-01-01", labels[n%2], float64(n%2)+float64(n)/1e3))
	}
	for n := range 20 {
		lines = append(lines, fmt.Sprintf("benign,%d,2021-01-01", min(n%4, 1)))
	}
	e := mustEvaluate(t, writeLines(t, "t.csv", lines...), Options{Split: result.SplitDate})
	r := e.Results[0]
	if d := r.Detection; d.FPR != 0.75 || d.TPR.IsKnown() || d.AUC.IsKnown() || r.PerClass[0].Recall.IsKnown() {
		t.Errorf("%+v, %+v", d, r.PerClass)
	}
	requireNote(t, e, "hold no malware")
	requireNote(t, e, "malware is 50% of the training samples and 0% of the test samples")
	requireNote(t, e, "no test samples: Alpha")
}

func TestAPeriodOfFewSamplesGivesNoAreaUnderTime(t *testing.T) {
	table := writeTable(t, ",date", func(n int) string { return fmt.Sprintf(",2020-%02d-05", 1+n/23) }) // June has five
	drift := mustEvaluate(t, table, Options{Split: result.SplitDate}).Results[0].Drift
	if len(drift.Periods) != 2 || drift.Top1Area.IsKnown() || drift.F1Area.IsKnown() {
		t.Errorf("%+v", drift)
	}
}

func TestALeftOutFamilyTakesItsCopiesAndGroupsOutOfTraining(t *testing.T) {
	c := study{Corpus: &corpus.Corpus{
		Entries: make([]corpus.Entry, 5), Labels: labels, Benign: 0,
		Classes: []int{1, 0, 2, 0, 2},
		Copies:  []int{0, 0, 2, 3, 4},
		Groups:  []int{0, 1, 0, 3, 4},
	}}
	if f := c.leaveFamiliesOut()[0]; !slices.Equal(f.test, []int{0}) || !slices.Equal(f.train, []int{3, 4}) {
		t.Errorf("%+v", f)
	}
}

func TestIntervalsAndTestsAllowForTheOverlapOfFolds(t *testing.T) {
	foldsOf := func(scores ...float64) []result.FoldScore {
		return slice.Map(scores, func(top1 float64) result.FoldScore { return result.FoldScore{Trained: 20, Tested: 10, Top1: top1} })
	}
	folds := foldsOf(0.49, 0.5, 0.51)
	const studentsT, deviation = 4.302653, 0.01
	want := studentsT * deviation * math.Sqrt(1.0/3+10.0/20)
	test := pairedTest(&result.RecipeResult{Folds: folds}, &result.RecipeResult{Folds: foldsOf(0, 0, 0)})
	for _, interval := range []eval.Interval{intervalsOf(folds).Top1, test.Difference} {
		if math.Abs(interval.High-0.5-want) > 1e-6 {
			t.Errorf("got %+v, want a margin of %v", interval, want)
		}
	}
}

func TestThePaperPoolsADataSetsOwnSplit(t *testing.T) {
	c := study{Corpus: &corpus.Corpus{Entries: []corpus.Entry{{}, {Sample: corpus.Sample{HeldOut: true}}}}}
	for _, o := range []Options{{Paper: true}, {Compare: true}} {
		if split := c.defaultSplit(o); split != result.SplitStratified {
			t.Errorf("%+v: %s", o, split)
		}
	}
}

func TestSuspiciousIsRightForMalwareAndWrongForABenignFile(t *testing.T) {
	const benign, malware = 0, 1
	c := study{Corpus: &corpus.Corpus{Labels: labels, Benign: benign}}
	v := c.scoreVerdicts([]result.Prediction{
		{Class: malware, Verdict: result.Suspicious},
		{Class: malware, Verdict: result.Suspicious},
		{Class: malware, Verdict: result.Malicious},
		{Class: malware, Verdict: result.Unknown},
		{Class: benign, Verdict: result.Suspicious},
	})
	if v.Coverage != 0.8 || v.Precision != 0.75 || v.Malware.Suspicious != 0.5 || v.Benign.Suspicious != 1 {
		t.Errorf("%+v", v)
	}
}

func TestPrecisionIsUnknownWithNothingToCheck(t *testing.T) {
	const benign, malware = 0, 1
	c := study{Corpus: &corpus.Corpus{Labels: labels, Benign: benign}}
	undecided := c.scoreVerdicts([]result.Prediction{{Class: malware, Verdict: result.Unknown}})
	if undecided.Precision.IsKnown() {
		t.Errorf("with no verdict, the precision is %v", undecided.Precision)
	}
	named := c.scoreVerdicts([]result.Prediction{{Class: malware, Label: result.NoFamily, Verdict: result.Malicious, Family: "Alpha"}})
	if named.FamilyPrecision.IsKnown() {
		t.Errorf("with no true family, the names' precision is %v", named.FamilyPrecision)
	}
}

func TestTheEditsOfNamesAndSignaturesTakeEffect(t *testing.T) {
	data := specimen.New("Alpha", 1)
	s := editInput{data: data, program: pe.Parse(data), random: rand.New(rand.NewPCG(1, 1))}
	seen := map[string]bool{}
	for range 20 {
		for _, section := range pe.Parse(takePackersName(s)).Sections {
			name := strings.TrimRight(string(section.Name[:]), "\x00")
			if slices.Contains(packer.SectionNames(), name) {
				seen[name] = true
			}
		}
	}
	if len(seen) < 5 {
		t.Errorf("twenty edits gave only the names %v", seen)
	}
	signed := copySignature(s)
	if table := pe.Parse(signed).CertificateSpan(); table.Start < int64(len(data)) || table.End != int64(len(signed)) {
		t.Errorf("the table lies at %v in %d bytes", table, len(signed))
	}
}

func TestEditsAreMadeToTheWholeFileUnderALayoutThatDrawsOnlyItsStart(t *testing.T) {
	content := strings.Repeat("x", 1<<20)
	entry := corpus.Entry{Sample: corpus.Sample{Item: input.Item{Path: writeLines(t, "sample", content)}}}
	e := newEditor(study{Corpus: &corpus.Corpus{Entries: []corpus.Entry{entry}}}, 1)
	scanner, err := scan.New(nil, scan.Options{Options: describe.Options{Layout: &plot.Layout{Channels: 1, MaxBytes: 4096}}})
	if err != nil {
		t.Fatal(err)
	}
	if read := e.read(t.Context(), scanner, 0); len(read) != len(content) {
		t.Errorf("read %d of %d bytes", len(read), len(content))
	}
}
