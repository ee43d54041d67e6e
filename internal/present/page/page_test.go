package page

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image/png"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/train/evaluation"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

const hostile = "\"'><script>\u202e\x1b\xff"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeDataset(t *testing.T, classes ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "private")
	if err := specimen.WriteDataset(dir, classes, 6, 1); err != nil {
		t.Fatal(err)
	}
	return dir
}

var (
	forbidden = regexp.MustCompile(`(?i)<(script|link|iframe|object|form|a)\b|href=|url\(|@import|https?:|private|ZgotmplZ|NaN\b|Inf\b|%!`)
	sources   = regexp.MustCompile(` src="([^"]*)"`)
)

// checked returns a page's text without its pictures, and their number, after the checks that every page must pass.
func checked[T any](t *testing.T, write func(io.Writer, T) error, data T, wanted ...string) (page string, pictures int) {
	t.Helper()
	var out strings.Builder
	if err := write(&out, data); err != nil {
		t.Fatal(err)
	}
	for _, source := range sources.FindAllStringSubmatch(out.String(), -1) {
		pictures++
		encoded := strings.TrimPrefix(html.UnescapeString(source[1]), "data:image/png;base64,")
		picture := must(png.Decode(bytes.NewReader(must(base64.StdEncoding.DecodeString(encoded)))))
		for i, width := 0, picture.Bounds().Dx(); i < width*picture.Bounds().Dy(); i++ {
			if r, g, b, _ := picture.At(i%width, i/width).RGBA(); r%0x1111+g%0x1111+b%0x1111 != 0 {
				t.Fatalf("picture %d has more than four bits a sample", pictures)
			}
		}
	}
	page = sources.ReplaceAllString(out.String(), "")
	if found := forbidden.FindString(page); found != "" {
		t.Errorf("the page holds %q", found)
	}
	if !utf8.ValidString(page) || strings.ContainsFunc(page, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Error("the page holds a control character, or is not UTF-8")
	}
	for _, text := range append(wanted, "default-src 'none'") {
		if !strings.Contains(html.UnescapeString(page), text) {
			t.Errorf("the page does not say %q", text)
		}
	}
	return page, pictures
}

func TestExplain(t *testing.T) {
	options := malgrain.TrainOptions{Recipe: "sfta-gda"}
	options.Layout = &plot.Layout{Channels: 3, MaxBytes: 20_000}
	model := must(malgrain.Train(t.Context(), writeDataset(t, "Alpha", specimen.Benign), options))
	scanner := must(malgrain.NewScanner(model, malgrain.ScanOptions{}))
	explain := func(data []byte) *malgrain.Explanation {
		return must(scanner.Explain(t.Context(), malgrain.Item{Path: hostile, Data: data}, ""))
	}
	const shown = `"'><script>\u202e\x1b\xff`

	e := explain(specimen.New("Alpha", 1))
	e.Result.Family, e.Result.Reason, e.Result.Candidates[0].Label, e.Model.Recipe = hostile, hostile, hostile, hostile
	e.Result.Warnings = append(e.Result.Warnings, hostile+": "+hostile)
	e.Survey.Sections[1].Name, e.Nearest[0].Label, e.Nearest[0].Path = hostile, hostile, `C:\private\`+hostile
	e.Regions, e.Occlusion.Supports, e.Result.DecidedBy = []result.Region{{End: 1, Weight: 1, Sections: []string{hostile}}}, hostile, hostile
	e.Facts, e.LeftOut = &result.Facts{Signer: hostile, Packer: hostile}, []result.Gap{{Start: 4096, End: 8192}}
	if _, pictures := checked(t, Explain, e, shown, "Not read: ", "0x400", "Regions that speak for"); pictures != 1+1+len(e.Nearest)+7 {
		t.Errorf("got %d pictures", pictures)
	}
	for i := range e.Nearest {
		e.Nearest[i].Thumbnail = plot.Picture{}
	}
	checked(t, Explain, e, "keeps no pictures")
	checked(t, Explain, explain([]byte{}), "the file is empty")
	checked(t, Explain, explain([]byte{7}), "1 byte", "No PE headers")
	checked(t, Explain, must(scanner.Explain(t.Context(), malgrain.Item{Path: "missing"}, "")), "could not be scanned")

	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := range 3 * maxMembersShown {
		must(w.Create(fmt.Sprint(i, strings.Repeat(hostile, 100))))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if page, _ := checked(t, Explain, explain(archive.Bytes()), "Files inside", "And 200 more"); len(page) > 200_000 {
		t.Errorf("an archive's page has %d bytes", len(page))
	}
}

func TestEvaluation(t *testing.T) {
	evaluate := func(o malgrain.EvaluateOptions, classes ...string) *malgrain.Evaluation {
		o.Folds, o.Thumbnails = 2, true
		e := must(malgrain.Evaluate(t.Context(), writeDataset(t, classes...), o))
		e.Dataset = hostile
		return e
	}
	e := evaluate(malgrain.EvaluateOptions{Recipes: []string{"sfta-gda", "gabor-nb"}, Paper: true}, "Alpha", "Beta", "Gamma", specimen.Benign)
	e.Duplicates.Conflicts = [][]result.Reference{{{Path: "/private/" + hostile, Label: hostile}}}
	r := &e.Results[0]
	r.PerClass[0].Label, r.Predictions[0].Guess, r.Predictions[0].Probability = hostile, hostile, 1
	r.LeftOut.Families[hostile] = evaluation.Outcomes{}
	_, pictures := checked(t, Evaluation, e, "ROC curve", "Calibration", "A family left out", "mean of Equation 3", "true positive rate", ".bin")
	if pictures == 0 {
		t.Error("the confused samples have no thumbnails")
	}
	checked(t, Evaluation, evaluate(malgrain.EvaluateOptions{Recipes: []string{"sfta-gda"}, Edits: true}, "Alpha", "Beta"),
		"no ROC curve", "Verdicts after edits", "none: malware", "No sample suited these edits: ")
	model := must(malgrain.Train(t.Context(), writeDataset(t, "Alpha", specimen.Benign), malgrain.TrainOptions{Recipe: "sfta-gda"}))
	checked(t, Evaluation, evaluate(malgrain.EvaluateOptions{Model: model}, "Alpha", "Beta"), "with the saved model", "easy to get right", "of families that the model knows")
	checked(t, Evaluation, evaluate(malgrain.EvaluateOptions{Paper: true}, "Alpha", specimen.Benign), "two families or more", "no verdicts")
}

func TestManyClassesShowTheWorstOnASmallPage(t *testing.T) {
	const classes = 500
	r := malgrain.RecipeResult{Confusion: eval.NewConfusion(classes, nil, nil)}
	for class := range classes {
		r.Confusion[class][class] = 9
		r.PerClass = append(r.PerClass, evaluation.ClassScore{Class: malgrain.Class{Label: fmt.Sprint("family", class), Samples: 9}})
	}
	r.Confusion[480][480], r.Confusion[480][300] = 0, 9
	e := &malgrain.Evaluation{}
	for range 10 {
		e.Results = append(e.Results, r)
	}
	if page, _ := checked(t, Evaluation, e, "Of 500 classes", "100.0% of family480 guessed as (any other)"); len(page) > 1<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestTheROCAxisIsLogarithmicAndItsCurveBounded(t *testing.T) {
	r := malgrain.RecipeResult{PerClass: []evaluation.ClassScore{{Class: malgrain.Class{Samples: 1000}}}, Detection: &evaluation.Detection{}}
	const corners = 100_000
	for i := range corners + 1 {
		r.Detection.ROC = append(r.Detection.ROC, eval.ROCPoint{FPR: float64(i) / corners, TPR: float64(i) / corners})
	}
	c := rocChart(&malgrain.Evaluation{}, r)
	if got, want := fmt.Sprint(c.XTicks), "[{0% 0} {0.1% 80} {1% 160} {10% 240} {100% 320}]"; got != want {
		t.Errorf("got the ticks %s, want %s", got, want)
	}
	if points := strings.Fields(c.Lines[0].Points); len(points) > chartWidth+chartHeight+1 || !strings.Contains(c.Lines[0].Points, " 240,216 ") {
		t.Errorf("the curve misses (10%%, 10%%), or is too long at %d points", len(points))
	}
}
