package report

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/result"
	"github.com/malgrain/malgrain/texture"
)

const tilesAcross = 6

// wrongGuesses lists each misjudged sample once, the surest mistakes first.
func wrongGuesses(r result.RecipeResult) []result.Prediction {
	wrong := slice.Filter(r.Predictions, func(p result.Prediction) bool { return p.Guess != "" && !p.Right() })
	slices.SortStableFunc(wrong, func(a, b result.Prediction) int { return cmp.Compare(b.Probability, a.Probability) })
	seen := map[string]bool{}
	return slices.DeleteFunc(wrong, func(p result.Prediction) bool {
		isRepeat := seen[p.Path]
		seen[p.Path] = true
		return isRepeat
	})
}

// variedMistakes returns the first few, and of those only a few with the same truth and guess.
func variedMistakes(wrong []result.Prediction) []result.Prediction {
	const maxShown, maxAlike = 12, 4
	type kind struct{ label, guess string }
	var varied []result.Prediction
	seen := map[kind]int{}
	for _, p := range wrong {
		k := kind{p.Label, p.Guess}
		seen[k]++
		if seen[k] <= maxAlike && len(varied) < maxShown {
			varied = append(varied, p)
		}
	}
	return varied
}

func (w *writeUp) addMistakes(r result.RecipeResult) {
	wrong := wrongGuesses(r)
	if len(wrong) == 0 {
		return
	}
	t := newTable("sample", "class", "guessed", "scan")
	gallery := chart.Gallery{Across: tilesAcross}
	for _, p := range variedMistakes(wrong) {
		t.add(w.pathShown(p.Path), textCell(p.Label), textCell(p.Guess), textCell(string(p.Verdict)))
		caption := []string{Safe(p.Label), "guessed " + Safe(p.Guess), Safe(w.pathShown(p.Path))}
		if p.Verdict != "" {
			caption = append(caption, "scan: "+string(p.Verdict))
		}
		gallery.Tiles = append(gallery.Tiles, chart.Tile{Picture: p.Picture, Caption: caption})
	}
	s := Section{
		From:  Page,
		Title: r.Recipe + ": samples that were guessed wrong",
		Guide: fmt.Sprintf("%d of %d: a few of each kind, and the surest first where guesses have probabilities. Check their labels.", len(t.Rows), len(wrong)),
		Table: t.withoutBlankColumns(),
	}
	if _, hasPictures := wrong[0].Thumbnail(); hasPictures {
		s.Figures = []chart.Figure{w.figure("mistakes-"+r.Recipe, s.Title, gallery)}
		s.ReplaceTable = true
	}
	w.add(s)
}

func (w *writeUp) addData() {
	classes, notes := largestClasses(w.Classes)
	s := Section{From: Print, Title: "The data set", Table: newTable("class", "samples", "share"), Notes: notes}
	for _, class := range classes {
		s.Table.add(class.Label, countCell(class.Samples), rateCell(eval.Share(class.Samples, w.Samples)))
	}
	bars := s.Table.only("samples").bars("Samples")
	bars.Counts = true
	s.Table.addFooter("all", countCell(w.Samples))
	s.Figures = []chart.Figure{w.figure("classes", "Samples in each class (the paper's Figure 6)", bars)}

	gallery := chart.Gallery{Across: tilesAcross}
	for _, example := range w.Examples {
		gallery.Tiles = append(gallery.Tiles, chart.Tile{Picture: example.Picture, Caption: []string{Safe(example.Label)}})
	}
	if len(gallery.Tiles) > 0 {
		s.Figures = append(s.Figures, w.figure("gallery", "The first sample of each class (the paper's Figure 7)", gallery))
	}
	w.add(s)
}

// addDescriptors illustrates the paper's method, whatever the recipes.
func (w *writeUp) addDescriptors() {
	s := Section{From: Folder, Title: "What the paper's descriptors see"}
	if w.Paper != nil {
		s.From = Print
	}
	if len(w.Examples) > 0 {
		example := slices.MaxFunc(w.Examples, func(a, b result.Example) int { return cmp.Compare(structureOf(a), structureOf(b)) })
		s.Figures = append(s.Figures, w.figure("sfta", "The borders that SFTA finds in one picture (the paper's Figure 2)", bordersOf(example)))
	}
	bank := chart.Gallery{Across: texture.BankOrientations}
	for _, f := range texture.GaborBank() {
		bank.Tiles = append(bank.Tiles, chart.Tile{Picture: f.Filter, Caption: []string{fmt.Sprintf("%.3g px, %g°", f.Wavelength, f.Angle)}})
	}
	s.Figures = append(s.Figures, w.figure("gabor", "The filters of gabor40, by wavelength and angle (the paper's Figure 3)", bank))
	w.add(s)
}

// structureOf is high where the borders have regions to show, and low for a picture that is flat or all noise.
func structureOf(example result.Example) float64 {
	if len(example.Borders) == 0 {
		return 0
	}
	borders := example.Borders[0].Picture
	var rowMeans []float64
	for row := range slices.Chunk(borders.GreyRows(new([]byte), 0, borders.Height), borders.Width) {
		rowMeans = append(rowMeans, stat.Mean(slice.Map(row, func(grey byte) float64 { return float64(grey) }), nil))
	}
	return stat.PopVariance(rowMeans, nil)
}

func bordersOf(example result.Example) chart.Gallery {
	gallery := chart.Gallery{Across: 4, Tiles: []chart.Tile{{Picture: example.Picture, Caption: []string{Safe(example.Label)}}}}
	for _, border := range example.Borders {
		levels := fmt.Sprintf("grey over %.0f", border.Above)
		if border.Below > 0 {
			levels = fmt.Sprintf("grey %.0f to %.0f", border.Above, border.Below)
		}
		gallery.Tiles = append(gallery.Tiles, chart.Tile{Picture: border.Picture, Caption: []string{levels, fmt.Sprintf("dimension %.2f", border.Dimension)}})
	}
	return gallery
}
