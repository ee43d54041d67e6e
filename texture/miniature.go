package texture

import (
	"context"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

const miniatureSide = kernel.GridSide

// miniaturePixels is the miniature itself, row by row.
var miniaturePixels = descriptor{
	name:    "miniature",
	version: 1,
	columns: func() []string { return gridColumns("miniature", miniatureSide) },
	describe: func(ctx context.Context, dst []float64, p plot.Picture) {
		m := miniaturePool.get()
		defer miniaturePool.put(m)
		m.draw(ctx, p)
		for y := range m.pixels {
			copy(dst[y*miniatureSide:], m.pixels[y][:])
		}
	},
}

var miniaturePool workPool[miniature]

// gridColumns names the values of a square picture by row and column.
func gridColumns(name string, side int) []string {
	return crossed(numbered(name+"_%d", side), numbered("%d", side)...)
}

// IsPicture reports whether the named descriptor's values are a square picture, row by row, as a convolutional network needs.
func IsPicture(name string) bool { return name == miniaturePixels.name || name == dct.name }

// A miniature is a picture at a fixed size, each pixel the mean grey level of the area that it covers.
// Unlike plot.Resize it rounds nothing, can be cancelled and needs no more memory for a taller picture.
type miniature struct {
	pixels [miniatureSide][miniatureSide]float64

	strip            []byte
	weights, columns []int32
}

// draw works in whole numbers. Along a side of n pixels, it takes each of the
// picture's to be miniatureSide long and each of its own to be n long.
func (m *miniature) draw(ctx context.Context, p plot.Picture) {
	m.pixels = [miniatureSide][miniatureSide]float64{}
	m.columns = sized(m.columns, p.Width)
	for top, bottom := range rowRanges(ctx, p.Height, stripHeight(p.Width)) {
		grey := p.GreyRows(&m.strip, top, bottom)
		for row := top * miniatureSide / p.Height; row*p.Height < bottom*miniatureSide; row++ {
			start, end := row*p.Height, (row+1)*p.Height
			first := max(start/miniatureSide, top)
			m.weights = m.weights[:0]
			for y := first; y < bottom && y*miniatureSide < end; y++ {
				m.weights = append(m.weights, int32(min(end, (y+1)*miniatureSide)-max(start, y*miniatureSide)))
			}
			clear(m.columns)
			kernel.AddWeightedRows(m.columns, grey[(first-top)*p.Width:], m.weights)
			addAreas(&m.pixels[row], m.columns)
		}
	}
	area := float64(p.Width) * float64(p.Height)
	for y := range m.pixels {
		for x := range m.pixels[y] {
			m.pixels[y][x] /= area
		}
	}
}

// addAreas adds to each pixel of row its share of columns.
func addAreas(row *[miniatureSide]float64, columns []int32) {
	var whole, previous int64 // the sum of columns[:next], and the area up to the last pixel's end
	next := 0
	for x := range row {
		end := uint((x + 1) * len(columns))
		for ; next < int(end/miniatureSide); next++ {
			whole += int64(columns[next])
		}
		area := whole * miniatureSide
		if next < len(columns) {
			area += int64(columns[next]) * int64(end%miniatureSide)
		}
		row[x] += float64(area - previous)
		previous = area
	}
}
