package page

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/train/evaluation"
)

// The size of a chart's inner area, in the units of its SVG.
const chartWidth, chartHeight = 320, 240

// A chart plots one rate against another. Lines are SVG point lists.
type chart struct {
	XTitle, YTitle string
	XTicks, YTicks []tick
	Lines          []line
	Reference      line // what chance, or a perfect model, would give
	Dots           []dot

	across func(rate float64) float64 // from 0 at the left to 1 at the right
}

// A line has a colour and a pattern of dashes, which together no other line of its chart has.
type line struct {
	Name, Points   string
	Colour, Dashes int
}

// The numbers of colours and of patterns in figures.css.
const lineColours, lineDashes = 7, 4

type tick struct {
	Label string
	At    float64
}

type dot struct {
	X, Y, Radius float64
	Title        string
}

// newChart takes the rates to mark on the x axis.
func newChart(xTitle, yTitle, reference string, across func(float64) float64, marks []float64) *chart {
	c := &chart{XTitle: xTitle, YTitle: yTitle, across: across}
	label := func(rate float64) string { return fmt.Sprintf("%.3g%%", 100*rate) }
	for _, rate := range marks {
		x, _ := c.place(rate, 0)
		c.XTicks = append(c.XTicks, tick{label(rate), x})
	}
	for _, rate := range quarters() {
		_, y := c.place(0, rate)
		c.YTicks = append(c.YTicks, tick{label(rate), y})
	}
	c.Reference = line{Name: reference, Points: c.curve([]eval.ROCPoint{{}, {FPR: 1, TPR: 1}})}
	return c
}

func quarters() []float64 { return []float64{0, 0.25, 0.5, 0.75, 1} }

// place rounds to whole units, which bounds the points of a rising curve however many samples made it.
func (c *chart) place(xRate, yRate float64) (x, y float64) {
	return math.Round(chartWidth * c.across(xRate)), math.Round(chartHeight * (1 - yRate))
}

// curve joins the corners by lines that are straight in rates, and so bend on a logarithmic axis.
func (c *chart) curve(corners []eval.ROCPoint) string {
	const stepGrowth, firstStep = 1.3, 1e-4
	var points []string
	add := func(xRate, yRate float64) { points = append(points, point(c.place(xRate, yRate))) }
	var from eval.ROCPoint
	for _, to := range corners {
		if from.TPR != to.TPR {
			for x := max(from.FPR*stepGrowth, firstStep); x < to.FPR; x *= stepGrowth {
				add(x, from.TPR+(to.TPR-from.TPR)*(x-from.FPR)/(to.FPR-from.FPR))
			}
		}
		add(to.FPR, to.TPR)
		from = to
	}
	return strings.Join(slices.Compact(points), " ")
}

func point(x, y float64) string { return fmt.Sprintf("%g,%g", x, y) }

// rocChart has a logarithmic axis, since only low false positive rates are of use.
// Below the least rate that the benign samples can show, it runs straight to zero.
// It draws as many of the results as it has kinds of lines.
func rocChart(e *malgrain.Evaluation, results ...malgrain.RecipeResult) *chart {
	classes := results[0].PerClass
	benign := classes[slices.IndexFunc(classes, func(c evaluation.ClassScore) bool { return c.Label == e.Benign })]
	decades := max(math.Floor(math.Log10(float64(benign.Samples/max(e.Repeats, 1)))), 1)
	least := math.Pow(10, -decades)
	across := func(rate float64) float64 {
		if rate < least {
			return rate / least / (decades + 1)
		}
		return 1 + math.Log10(rate)/(decades+1)
	}
	marks := []float64{0}
	for power := -decades; power <= 0; power++ {
		marks = append(marks, math.Pow(10, power))
	}
	c := newChart(fmt.Sprintf("Benign files flagged (FPR; log scale from %.3g%%)", 100*least), "Malware flagged (TPR)", "chance", across, marks)
	for i, r := range firstOf(results, lineColours*lineDashes) {
		name := fmt.Sprintf("%s (area %.3f)", r.Recipe, r.Detection.AUC)
		c.Lines = append(c.Lines, line{Name: name, Points: c.curve(r.Detection.ROC), Colour: i % lineColours, Dashes: i / lineColours})
	}
	return c
}

func calibrationChart(bins []eval.Bin) *chart {
	const minRadius, growth = 2.5, 8
	c := newChart("Stated probability of the best guess", "Guesses that were right", "perfect", func(rate float64) float64 { return rate }, quarters())
	total := 0
	for _, bin := range bins {
		total += bin.Samples
	}
	c.Lines = []line{{Name: "a larger dot holds more samples"}}
	for _, bin := range bins {
		x, y := c.place(bin.Stated, bin.Observed)
		c.Lines[0].Points += point(x, y) + " "
		c.Dots = append(c.Dots, dot{
			X: x, Y: y, Radius: minRadius + growth*math.Sqrt(eval.Share(bin.Samples, total)),
			Title: fmt.Sprintf("stated %.0f%%, right %.0f%% of %d", 100*bin.Stated, 100*bin.Observed, bin.Samples),
		})
	}
	return c
}

// A heatMap is a confusion matrix. If classes are left out, each row has a last cell for them all.
type heatMap struct {
	Rows []heatRow
	Note string
}

type heatRow struct {
	Label string
	Cells []heatCell
}

type heatCell struct {
	Guess string
	Count int
	Share float64 // of the row
	Right bool
}

// Span is how many ems wide the heat map is on paper, at most.
func (m heatMap) Span() float64 {
	const labels, digit, padding = 12, 0.65, 0.5
	span := float64(labels)
	for column := range m.Rows[0].Cells {
		largest := 10 // a column is no narrower than its upright heading
		for _, row := range m.Rows {
			largest = max(largest, row.Cells[column].Count)
		}
		span += digit*float64(len(strconv.Itoa(largest))) + padding
	}
	return math.Ceil(span)
}

// Heat is how strongly a cell is tinted. Even one sample in a large class shows.
func (c heatCell) Heat() float64 { return 0.12 + 0.88*c.Share }

func newHeatMap(r malgrain.RecipeResult) heatMap {
	classes, note := shownClasses(r)
	m := heatMap{Note: note}
	for _, truth := range classes {
		score := r.PerClass[truth]
		row, rest := heatRow{Label: score.Label}, score.Samples
		for _, guess := range classes {
			count := r.Confusion[truth][guess]
			row.Cells = append(row.Cells, heatCell{r.PerClass[guess].Label, count, eval.Share(count, score.Samples), guess == truth})
			rest -= count
		}
		if len(classes) < len(r.PerClass) {
			row.Cells = append(row.Cells, heatCell{Guess: "(any other)", Count: rest, Share: eval.Share(rest, score.Samples)})
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}
