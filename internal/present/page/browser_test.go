package page

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/testkit/testbrowser"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/train/evaluation"
)

// wideEvaluation has more recipes and classes than fit across a page. The count 7000+n marks the heat map of recipe n.
func wideEvaluation(recipes, classes int) *malgrain.Evaluation {
	e := &malgrain.Evaluation{Benign: "family00"}
	for n := range recipes {
		r := malgrain.RecipeResult{
			Recipe: fmt.Sprintf("recipe%02d", n), Confusion: eval.NewConfusion(classes, nil, nil), Timing: evaluation.Timing{PredictMS: 123.456},
			Detection: &evaluation.Detection{ROC: []eval.ROCPoint{{}, {TPR: float64(n) / float64(recipes)}, {FPR: 1, TPR: 1}}},
			LeftOut:   &evaluation.LeftOutScores{Outcomes: evaluation.Outcomes{Samples: 1}, Families: map[string]evaluation.Outcomes{fmt.Sprintf("unseen%02d", n): {}}},
		}
		for class := range classes {
			r.Confusion[class][class] = 1000
			r.PerClass = append(r.PerClass, evaluation.ClassScore{Class: malgrain.Class{Label: fmt.Sprintf("family%02d", class), Samples: 8000}})
		}
		r.Confusion[0][classes-1], r.PerClass[0].Recall = 7000+n, float64(500+n)/1000
		e.Results = append(e.Results, r)
	}
	return e
}

func TestEvaluationInABrowser(t *testing.T) {
	const recipes = 10
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = Evaluation(w, wideEvaluation(recipes, 20)) }))
	defer server.Close()
	ctx := testbrowser.NewTab(t)
	must(0, chromedp.Do(ctx, chromedp.EmulateViewport(360, 740), chromedp.Navigate(server.URL)))
	list := func(script string) []string { return must(chromedp.Run(ctx, chromedp.Evaluate[[]string](script))) }

	t.Run("a phone keeps the rows' names, and says what scrolls", func(t *testing.T) {
		faults := list(`[...document.querySelectorAll(".scroll")].flatMap(box => {
			box.scrollLeft = box.scrollWidth;
			const name = box.querySelector("th[scope=row]"), left = box.getBoundingClientRect().left;
			const hinted = parseFloat(getComputedStyle(box, "::before").height) > 0;
			return [
				Math.abs(name.getBoundingClientRect().left - left) > 1 && name.textContent + " scrolls away",
				name.offsetWidth > 0.6 * box.clientWidth && name.textContent + " hides the figures",
				hinted !== box.scrollLeft > 0 && "the hint is wrong beside " + name.textContent,
			];
		}).concat(
			[...document.querySelectorAll(".rates th[scope=col]")].filter(th => th.scrollWidth > th.clientWidth).map(th => th.textContent + " overlaps"),
			document.documentElement.scrollWidth > innerWidth && "the whole page scrolls",
			!document.querySelector(".heat").parentNode.scrollLeft && "no table was too wide",
		).filter(Boolean)`)
		if len(faults) > 0 {
			t.Error(faults)
		}
	})

	t.Run("each ROC curve has its own look and key", func(t *testing.T) {
		const look = `(e => getComputedStyle(e).stroke + getComputedStyle(e).strokeDasharray)`
		curves := list(`[...document.querySelectorAll(".curves polyline.line")].map(e => e.textContent + "|" + ` + look + `(e))`)
		keys := list(`[...document.querySelectorAll(".curves .key .line")].map(e => e.closest("span").textContent + "|" + ` + look + `(e))`)
		looks := map[string]bool{}
		for _, curve := range curves {
			looks[strings.Split(curve, "|")[1]] = true
		}
		if len(looks) != recipes || fmt.Sprint(curves) != fmt.Sprint(keys) {
			t.Errorf("the curves are %q, and the keys %q", curves, keys)
		}
	})

	t.Run("the PDF has every column and every closed section", func(t *testing.T) {
		list(`[...document.querySelectorAll("details")].map(section => String(section.open = false))`)
		read := exec.Command(testenv.Program(t, "pdftotext"), "-", "-")
		read.Stdin = bytes.NewReader(must(chromedp.Run(ctx, chromedp.PrintToPDF())))
		printed := string(must(read.Output()))
		for n := range recipes {
			// The last is in the table of recalls, and again in the recipe's own section.
			for text, want := range map[string]int{"123.456": recipes, fmt.Sprint(7000 + n): 1, fmt.Sprintf("unseen%02d", n): 1, fmt.Sprintf("%.1f%%", float64(500+n)/10): 2} {
				if got := strings.Count(printed, text); got != want {
					t.Errorf("%q is printed %d times, want %d", text, got, want)
				}
			}
		}
	})
}

func TestABackslashCutsANameOnlyOnWindows(t *testing.T) {
	for path, want := range map[string]string{`in/a\b.exe`: `a\b.exe`, `x.zip!/dir\b.exe`: `dir\b.exe`, `C:\in\b.exe`: "b.exe", `\\host\in\b.exe`: "b.exe"} {
		if os.PathSeparator == '\\' {
			want = "b.exe"
		}
		if got := fileName(path); got != want {
			t.Errorf("%s is shown as %s, want %s", path, got, want)
		}
	}
}
