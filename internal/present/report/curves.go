package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/result"
)

func rateTick(rate, at float64) chart.Tick {
	return chart.Tick{Label: fmt.Sprintf("%.3g%%", 100*rate), At: at}
}

// A logAxis spreads out the low rates of false positives, which are the only ones of use.
// Below the least rate that the benign samples can show, it runs straight to zero.
type logAxis struct{ decades float64 }

func newLogAxis(benignSamples int) logAxis {
	return logAxis{decades: max(math.Floor(math.Log10(float64(benignSamples))), 1)}
}

func (a logAxis) least() float64 { return math.Pow(10, -a.decades) }

func (a logAxis) place(rate float64) float64 {
	if rate < a.least() {
		return rate / a.least() / (a.decades + 1)
	}
	return 1 + math.Log10(rate)/(a.decades+1)
}

func (a logAxis) ticks() []chart.Tick {
	ticks := []chart.Tick{rateTick(0, 0)}
	for power := -a.decades; power <= 0; power++ {
		rate := math.Pow(10, power)
		ticks = append(ticks, rateTick(rate, a.place(rate)))
	}
	return ticks
}

// curve joins the corners by lines that are straight in rates, and so bend on this axis.
func (a logAxis) curve(corners []eval.ROCPoint) []chart.Point {
	const stepGrowth = 1.3
	var points []chart.Point
	var from eval.ROCPoint
	for _, to := range corners {
		for fpr := max(from.FPR*stepGrowth, a.least()); fpr < to.FPR; fpr *= stepGrowth {
			progress := (fpr - from.FPR) / (to.FPR - from.FPR)
			points = append(points, chart.Point{X: a.place(fpr), Y: from.TPR + progress*(to.TPR-from.TPR)})
		}
		points = append(points, chart.Point{X: a.place(to.FPR), Y: to.TPR})
		from = to
	}
	return points
}

func (w *writeUp) addROC() {
	results := slice.Filter(w.Results, func(r result.RecipeResult) bool { return ratesOf(r).AUC.IsKnown() })
	if len(results) == 0 {
		return
	}
	slices.SortStableFunc(results, func(a, b result.RecipeResult) int { return cmp.Compare(b.Detection.AUC, a.Detection.AUC) })
	benignSamples := 0
	for _, class := range results[0].PerClass {
		if class.Label == w.Benign {
			benignSamples = class.Samples / max(w.Repeats, 1)
		}
	}
	axis := newLogAxis(benignSamples)
	lines := chart.Lines{
		XAxis:     fmt.Sprintf("Benign files flagged (FPR; log scale from %.3g%%)", 100*axis.least()),
		YAxis:     "Malware flagged (TPR)",
		XTicks:    axis.ticks(),
		Reference: chart.Line{Name: "chance", Points: axis.curve([]eval.ROCPoint{{}, {FPR: 1, TPR: 1}})},
	}
	for _, r := range results {
		name := fmt.Sprintf("%s (area %.3f)", Safe(r.Recipe), r.Detection.AUC)
		lines.Lines = append(lines.Lines, chart.Line{Name: name, Points: axis.curve(r.Detection.ROC)})
	}
	const title = "ROC curves"
	s := Section{From: Print, Title: title, Guide: "What each threshold catches, and at what cost: nearer the top left is better."}
	s.Figures = []chart.Figure{w.figure("roc", title, lines)}
	if len(results) > chart.MaxLines {
		s.Notes = []string{fmt.Sprintf("These are the %d recipes with the largest areas.", chart.MaxLines)}
	}
	w.add(s)
}

func (w *writeUp) addCalibration(r result.RecipeResult) {
	const minRadius, growth = 2.5, 8
	if r.Verdicts == nil || len(r.Verdicts.Calibration) == 0 {
		return
	}
	total := 0
	for _, bin := range r.Verdicts.Calibration {
		total += bin.Samples
	}
	line := chart.Line{Name: Safe(r.Recipe)}
	for _, bin := range r.Verdicts.Calibration {
		radius := minRadius + growth*math.Sqrt(eval.Share(bin.Samples, total))
		line.Points = append(line.Points, chart.Point{X: bin.Stated, Y: bin.Observed, Radius: radius})
	}
	lines := chart.Lines{
		XAxis:     "Stated probability of the best guess",
		YAxis:     "Guesses that were right",
		Lines:     []chart.Line{line},
		Reference: chart.Line{Name: "perfect", Points: []chart.Point{{}, {X: 1, Y: 1}}},
	}
	for _, rate := range []float64{0, 0.25, 0.5, 0.75, 1} {
		lines.XTicks = append(lines.XTicks, rateTick(rate, rate))
	}
	title := r.Recipe + ": calibration"
	w.add(Section{
		From:    Page,
		Title:   title,
		Guide:   "Dots under the dotted line were too sure of themselves. A larger dot holds more samples.",
		Figures: []chart.Figure{w.figure("calibration-"+r.Recipe, title, lines)},
	})
}
