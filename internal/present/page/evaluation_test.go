package page

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testbrowser"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/result"
)

func TestEvaluation(t *testing.T) {
	evaluate := func(o malgrain.EvaluateOptions, classes ...string) *result.Evaluation {
		o.Folds = 2
		o.Thumbnails = true
		e := must(malgrain.Evaluate(t.Context(), writeDataset(t, classes...), o))
		e.Dataset = hostile
		return (*result.Evaluation)(e)
	}
	e := evaluate(malgrain.EvaluateOptions{Recipes: []string{"sfta-gda", "gabor-nb"}, Paper: true}, "Alpha", "Beta", "Gamma", specimen.Benign)
	e.Duplicates.Conflicts = [][]result.Reference{{{Path: "/private/" + hostile, Label: hostile}}}
	r := &e.Results[0]
	r.Recipe = hostile
	r.PerClass[0].Label = hostile
	r.Predictions[0].Guess = hostile
	r.Predictions[0].GuessedClass = 1
	r.LeftOut.Families[hostile] = result.Outcomes{Samples: 1}
	_, pictures := checked(t, Evaluation, e, "ROC curves", "calibration", "a family left out", "suspicious", "mean of Equation 3", "true positive rate", ".bin")
	if sftaAndGabor := 8 + 40; pictures <= len(e.Classes)+sftaAndGabor {
		t.Errorf("there are only %d pictures", pictures)
	}
	checked(t, Evaluation, evaluate(malgrain.EvaluateOptions{Recipes: []string{"sfta-gda"}, Edits: true}, "Alpha", "Beta"), "none: malware", "No sample suited these edits: ")
	model := must(malgrain.Train(t.Context(), writeDataset(t, "Alpha", specimen.Benign), malgrain.TrainOptions{Recipe: "sfta-gda"}))
	checked(t, Evaluation, evaluate(malgrain.EvaluateOptions{Model: model}, "Alpha", "Beta"), "with the saved model", "easy to get right", "of families that the model knows")
	checked(t, Evaluation, evaluate(malgrain.EvaluateOptions{Paper: true}, "Alpha", specimen.Benign), "two families or more")
}

// wideEvaluation has more recipes and classes than fit across a page. The count 7000+n marks the confusion of recipe n.
func wideEvaluation(recipes, classes int) *result.Evaluation {
	e := &result.Evaluation{Benign: "family0"}
	for n := range recipes {
		r := malgrain.RecipeResult{Recipe: fmt.Sprint("recipe", n), Confusion: eval.NewConfusion(classes, nil, nil), Timing: result.Timing{PredictMS: 123.4}}
		r.Detection = new(result.Detection)
		for corner := range 10_001 {
			r.Detection.ROC = append(r.Detection.ROC, eval.ROCPoint{FPR: float64(corner) / 1e4, TPR: float64(corner) / 1e4})
		}
		for class := range classes {
			r.Confusion[class][class] = 8000
			r.PerClass = append(r.PerClass, result.ClassScore{Class: malgrain.Class{Label: fmt.Sprint("family", class), Samples: 8000}})
		}
		last := classes - 1
		r.Confusion[last][last] = 1000 - n
		r.Confusion[last][last-1] = 7000 + n
		e.Results = append(e.Results, r)
	}
	return e
}

func TestManyClassesShowTheWorstOnASmallPage(t *testing.T) {
	page, _ := checked(t, Evaluation, wideEvaluation(10, 500), "Of 500 classes", "family499", "(any other)", ">7009<")
	if len(page) > 1<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestEvaluationInABrowser(t *testing.T) {
	const recipes = 10
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = Evaluation(w, wideEvaluation(recipes, 20)) }))
	defer server.Close()
	ctx := testbrowser.NewTab(t)
	must(0, chromedp.Do(ctx, chromedp.EmulateViewport(360, 740), chromedp.Navigate(server.URL)))

	t.Run("a phone keeps the rows' names, and no text leaves its chart", func(t *testing.T) {
		faults := must(chromedp.Run(ctx, chromedp.Evaluate[[]string](`[
			...[...document.querySelectorAll(".scroll:has(table)")].map(box => {
				box.scrollLeft = box.scrollWidth;
				const name = box.querySelector("th[scope=row]");
				return Math.abs(name.getBoundingClientRect().left - box.getBoundingClientRect().left) > 1 && name.textContent + " scrolls away";
			}),
			...[...document.querySelectorAll("svg text")].map(text => {
				const inner = text.getBoundingClientRect(), outer = text.closest("svg").getBoundingClientRect();
				const isInside = inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom;
				return !isInside && text.textContent + " is cut off";
			}),
			document.documentElement.scrollWidth > innerWidth && "the whole page scrolls",
		].filter(Boolean)`)))
		if len(faults) > 0 {
			t.Error(faults)
		}
	})

	t.Run("the PDF has every column", func(t *testing.T) {
		read := exec.Command(testenv.Program(t, "pdftotext"), "-", "-")
		read.Stdin = bytes.NewReader(must(chromedp.Run(ctx, chromedp.PrintToPDF())))
		printed := string(must(read.Output()))
		for n := range recipes {
			if strings.Count(printed, "123.4 ms") != recipes || !strings.Contains(printed, fmt.Sprint(7000+n)) {
				t.Errorf("the figures of recipe %d are not all printed", n)
			}
		}
	})
}
