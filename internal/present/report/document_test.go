package report

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/result"
)

// awkwardNames holds every character below U+0180, at the start of a name and inside it, and more.
func awkwardNames() []string {
	names := []string{`\input{x}`, "[1cm]", "*", "^^5c", "a|b", "<script>", "[a](b)", "病毒", "Вирус", "\xff\u202e", strings.Repeat("%", 5000)}
	for first := rune(0); first < 0x180; first += 8 {
		var name []rune
		for r := first; r < first+8; r++ {
			name = append(name, r)
		}
		names = append(names, string(name))
	}
	return names
}

// documentOf is that of a model that is always right.
func documentOf(labels []string) Document {
	e := &result.Evaluation{Dataset: labels[0], Benign: labels[1], Notes: labels, Samples: len(labels)}
	r := result.RecipeResult{Recipe: labels[2], Confusion: eval.NewConfusion(len(labels), nil, nil)}
	for class, label := range labels {
		r.Confusion[class][class] = 1
		r.PerClass = append(r.PerClass, result.ClassScore{Class: result.Class{Label: label, Samples: 1}, Recall: 1})
		e.Classes = append(e.Classes, r.PerClass[class].Class)
		e.Examples = append(e.Examples, result.Example{Label: label})
	}
	e.Results = []result.RecipeResult{r, r}
	return NewDocument(e, filepath.Base)
}

func compileLaTeX(t *testing.T, d Document) (log string) {
	cmd := exec.Command(testenv.Program(t, "pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "report.tex")
	cmd.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(cmd.Dir, "report.tex"), []byte(d.LaTeX()), 0o666); err != nil {
		t.Fatal(err)
	}
	out, err := cmd.Output()
	if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return string(out)
}

func TestLaTeXCompilesWhateverTheNames(t *testing.T) {
	compileLaTeX(t, documentOf(awkwardNames()))
}

func TestTablesFitThePageInAnyScript(t *testing.T) {
	log := compileLaTeX(t, documentOf([]string{"Alpha", "Other", "recipe", "Вирус", "Троянская программа", strings.Repeat("病毒", 30)}))
	if strings.Contains(log, `Overfull \hbox`) {
		t.Error(log)
	}
}

func TestFileNameDropsTheFoldersOfAnySystem(t *testing.T) {
	for _, path := range []string{"a.exe", "/home/ann/a.exe", `C:\Users\ann\a.exe`, `\\server\ann\a.exe`} {
		if got := FileName(path); got != "a.exe" {
			t.Errorf("FileName(%q) = %q", path, got)
		}
	}
}

func TestNamesStayTextInMarkdown(t *testing.T) {
	markdown := strings.TrimPrefix(documentOf(awkwardNames()).Markdown(""), "<!-- malgrain evaluate -->")
	unescaped := regexp.MustCompile(`\\.`).ReplaceAllString(markdown, "")
	if at := strings.IndexAny(unescaped, "<>[]*_`$"); at >= 0 {
		t.Errorf("markup at %.30q", unescaped[at:])
	}
	for block := range strings.SplitSeq(strings.TrimSpace(unescaped), "\n\n") {
		lines := strings.Split(block, "\n")
		for _, line := range lines {
			if strings.Count(line, "|") != strings.Count(lines[0], "|") {
				t.Errorf("%q does not fit under %q", line, lines[0])
			}
		}
	}
}

func TestEachFigureIsAWellFormedFileOfItsOwnName(t *testing.T) {
	names := map[string]bool{}
	for _, figure := range documentOf(awkwardNames()).Figures() {
		if names[figure.Name] || !regexp.MustCompile(`^[a-z0-9-]+$`).MatchString(figure.Name) {
			t.Errorf("the name %q", figure.Name)
		}
		names[figure.Name] = true
		file := figure.File()
		if found := regexp.MustCompile(`<script|NaN|Inf|%!\w\(`).FindString(file); found != "" {
			t.Errorf("%s holds %q", figure.Name, found)
		}
		var err error
		for decoder := xml.NewDecoder(strings.NewReader(file)); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Errorf("%s: %v", figure.Name, err)
		}
	}
	if len(names) < 7 {
		t.Errorf("only the figures %v", names)
	}
}

func TestAClassWithoutTestSamplesHasNoRow(t *testing.T) {
	r := result.RecipeResult{
		Confusion: eval.Confusion{{0, 0}, {3, 1}},
		PerClass:  []result.ClassScore{{Class: result.Class{Label: "untested"}}, {Class: result.Class{Label: "tested", Samples: 4}}},
	}
	text := NewDocument(&result.Evaluation{Results: []result.RecipeResult{r}}, filepath.Base).Text()
	if strings.Count(text, "untested") != 1 || !regexp.MustCompile(`#1 +untested\n +#1 tested +1 +3\n`).MatchString(text) {
		t.Error(text)
	}
}

func TestTheROCAxisIsLogarithmic(t *testing.T) {
	if got, want := fmt.Sprintf("%.4v", newLogAxis(1000).ticks()), "[{0% 0} {0.1% 0.25} {1% 0.5} {10% 0.75} {100% 1}]"; got != want {
		t.Errorf("got the ticks %s, want %s", got, want)
	}
}

func TestNoGuessesGiveNoTop1(t *testing.T) {
	r := result.RecipeResult{Confusion: eval.Confusion{{0}}, PerClass: make([]result.ClassScore, 1)}
	if text := NewDocument(&result.Evaluation{Results: []result.RecipeResult{r}}, filepath.Base).Text(); strings.Contains(text, "%") {
		t.Error(text)
	}
}

// requireRows looks for each row, whose cells are given one space apart, in the text for a terminal.
func requireRows(t *testing.T, e *result.Evaluation, rows ...string) {
	t.Helper()
	text := NewDocument(e, filepath.Base).Text()
	packed := regexp.MustCompile(` +`).ReplaceAllString(text, " ")
	for _, row := range rows {
		if !strings.Contains(packed, "\n "+row+"\n") {
			t.Errorf("no row is %q in\n%s", row, text)
		}
	}
}

func resultOfTwoClasses() result.RecipeResult {
	score := result.ClassScore{Class: result.Class{Label: "A", Samples: 2}}
	return result.RecipeResult{Recipe: "mine", Confusion: eval.Confusion{{1, 1}, {1, 1}}, PerClass: []result.ClassScore{score, score}}
}

func TestEachRateOfThePapersTablesIsInItsRow(t *testing.T) {
	detection := resultOfTwoClasses()
	detection.Top1 = 0.7
	detection.Detection = &result.Detection{Rates: result.Rates{TPR: 0.9, FPR: 0.2}}
	families := resultOfTwoClasses()
	families.Intervals = &result.Intervals{Top1: eval.Interval{Mean: 0.6, Low: 0.5, High: 0.7}}
	tables := &result.PaperTables{Detection: []result.RecipeResult{detection}, Families: []result.RecipeResult{families}}
	requireRows(t, &result.Evaluation{Results: tables.Detection, Paper: tables},
		"accuracy (top-1) 70.0%", "true positive rate 90.0%", "false positive rate 20.0%",
		"mean of Equation 3 60.0% (50.0 to 70.0)") // of two families, it is top-1
}

func TestAPeriodWithoutMalwareHasNoTPR(t *testing.T) {
	unknown := result.Rate(math.NaN())
	r := resultOfTwoClasses()
	r.Drift = &result.Drift{Top1Area: 0.6, F1Area: unknown, Periods: []result.Period{
		{Name: "2020", Malware: 10, Benign: 20, Top1: 0.7, TPR: 0.9, FPR: 0.4, F1: 0.8},
		{Name: "2021", Benign: 10, Top1: 0.5, TPR: unknown, FPR: 0.5, F1: unknown},
	}}
	requireRows(t, &result.Evaluation{Results: []result.RecipeResult{r}},
		"2020 10 20 70.0% 90.0% 40.0% 80.0%", "2021 0 10 50.0% - 50.0% -", "area under time 60.0% -")
}
