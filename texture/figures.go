package texture

import (
	"context"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

// A BorderFigure shows one of the seven border images behind the descriptor sfta.
type BorderFigure = result.BorderFigure

// BorderFigures runs the descriptor sfta on p and returns what it saw, shrunk to at most width by height.
func BorderFigures(ctx context.Context, p plot.Picture, width, height int) []BorderFigure {
	const thresholds = 4
	figures := make([]BorderFigure, 2*thresholds-1)
	grid := newFigureGrid(p, width, height, len(figures))
	work := sftaWork{watch: func(top int, borders []byte) {
		for y := range len(borders) / p.Width {
			for plane := range figures {
				if cells := grid.row(plane, top+y); cells != nil {
					for x, planes := range borders[y*p.Width:][:p.Width] {
						cells[grid.columns[x]] += float64(planes >> plane & 1)
					}
				}
			}
		}
	}}
	values := make([]float64, 3*len(figures))
	work.describe(ctx, values, p, thresholds)
	for i, means := range grid.means() {
		f := BorderFigure{Picture: grid.picture(means, 1), Dimension: values[3*i], Pixels: values[3*i+2]}
		f.Above = work.thresholds[i%thresholds]
		if i >= thresholds {
			f.Below = work.thresholds[i-thresholds+1]
		}
		figures[i] = f
	}
	return figures
}

// A GaborFigure shows one of the six filters of the descriptor gabor, and its response.
type GaborFigure = result.GaborFigure

// GaborFigures runs the descriptor gabor on p and returns what it saw, shrunk to at most width by height.
func GaborFigures(ctx context.Context, p plot.Picture, width, height int) []GaborFigure {
	const scales, orientations = 3, 2
	figures := make([]GaborFigure, scales*orientations)
	grid := newFigureGrid(p, width, height, len(figures))
	var work gaborWork
	work.watch = func(filter, left, columns int, response []kernel.TileRow) {
		for y := range response {
			if cells := grid.row(filter, work.top+y); cells != nil {
				for x, value := range response[y][:columns] {
					cells[grid.columns[left+x]] += math.Abs(float64(value))
				}
			}
		}
	}
	values := make([]float64, 2*len(figures))
	work.describe(ctx, values, p, gaborStages(scales, orientations))

	// The strongest hundredth is clipped, or a few sharp edges would leave all else dark.
	// Under one grey level there is only the faint answer to a flat picture.
	means := grid.means()
	sorted := slices.Sorted(slices.Values(slices.Concat(means...)))
	white := max(sorted[len(sorted)*99/100], 1)
	for i := range figures {
		const reach = 10 // as far out as the weights show
		f := GaborFigure{Picture: grid.picture(means[i], white), Amplitude: values[2*i+1]}
		f.Wavelength = gaborWavelength(i/orientations, scales)
		f.Angle = float64(180 * (i % orientations) / orientations)
		f.Filter = filterPicture(f.Wavelength, f.Angle, reach)
		figures[i] = f
	}
	return figures
}

// rowsPerCell is about how many of a tall picture's rows are averaged into a cell. More would not show.
const rowsPerCell = 64

// A figureGrid averages several full-size layers into cells, as their rows go by.
type figureGrid struct {
	width, height int
	rows, step    int   // the picture's height, and the distance between the rows that count
	columns       []int // the cell of each column
	sums          [][]float64
}

func newFigureGrid(p plot.Picture, width, height, layers int) *figureGrid {
	g := &figureGrid{width: min(max(width, 1), p.Width), height: min(max(height, 1), p.Height), rows: p.Height, columns: make([]int, p.Width)}
	g.step = p.Height/(g.height*rowsPerCell) | 1 // odd, so as not to beat with the powers of two in a file
	for x := range g.columns {
		g.columns[x] = x * g.width / p.Width
	}
	for range layers {
		g.sums = append(g.sums, make([]float64, g.width*g.height))
	}
	return g
}

// row returns the cells to which the picture's row y adds, or nil if that row does not count.
func (g *figureGrid) row(layer, y int) []float64 {
	if y%g.step != 0 {
		return nil
	}
	return g.sums[layer][y*g.height/g.rows*g.width:][:g.width]
}

// means turns the sums into means, and returns them by layer.
func (g *figureGrid) means() [][]float64 {
	across, down := make([]float64, g.width), make([]float64, g.height)
	for _, cell := range g.columns {
		across[cell]++
	}
	for y := 0; y < g.rows; y += g.step {
		down[y*g.height/g.rows]++
	}
	for _, layer := range g.sums {
		for i := range layer {
			layer[i] /= across[i%g.width] * down[i/g.width]
		}
	}
	return g.sums
}

func (g *figureGrid) picture(means []float64, white float64) plot.Picture {
	grey := make([]byte, len(means))
	for i, mean := range means {
		grey[i] = byte(math.Round(255 * min(mean/white, 1)))
	}
	p, _ := plot.NewPicture(g.width, g.height, 1, grey) // the sizes agree
	return p
}
