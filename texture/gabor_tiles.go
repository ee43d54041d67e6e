package texture

import (
	"context"
	"encoding/binary"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

// A picture is cut into strips of rows, a strip into panels that are turned to
// floats, and a panel into tiles, which are filtered across and then down.
// A picture thinner than 16 columns or 8 rows therefore costs more for each pixel.
const (
	gaborReach = 17 // the longest wavelength's radius
	// Each strip filters the rows within reach of it again, so strips are tall,
	// as far as a tile fits the second-level cache and a strip fits gaborStripPixels.
	gaborMaxRows, gaborMinRows = 384, 32
	gaborStripPixels           = 4 << 20

	panelWidth  = 8 * kernel.TileWidth
	panelMargin = 24                         // gaborReach in whole vectors
	panelStride = panelWidth + 2*panelMargin // whole cache lines
	panelShift  = kernel.TileWidth / 2
)

var gaborPool workPool[gaborWork]

type gaborWork struct {
	strip, margin  []byte
	panel          []float32
	shifted        []float32        // the panel again, from panelShift on, for AcrossOctaves
	cosines, sines []kernel.TileRow // a tile after each row filter, with gaborReach rows around it
	even, odd      []kernel.TileRow // the two separable responses of an oblique pair
	moments        [2]kernel.Moments

	height      int // of the picture
	top, bottom int // the strip's rows
	from, to    int // the picture's rows within reach of them

	// watch, if set, sees each tile of an upright or level filter's response, from the picture's column left.
	watch func(filter, left, columns int, response []kernel.TileRow)
	left  int // the panel's first column
}

func (w *gaborWork) describe(ctx context.Context, dst []float64, p plot.Picture, stages []gaborStage) {
	clear(dst)
	w.height = p.Height
	for top, bottom := range rowRanges(ctx, p.Height, min(max(gaborStripPixels/p.Width, gaborMinRows), gaborMaxRows)) {
		w.top = top
		w.bottom = bottom
		w.from = max(top-gaborReach, 0)
		w.to = min(bottom+gaborReach, p.Height)
		grey := p.GreyRows(&w.strip, w.from, w.to)
		for left := 0; left < p.Width && ctx.Err() == nil; left += panelWidth {
			w.left = left
			w.fillPanel(grey, p.Width, left)
			if stages[0].octaves {
				w.shifted = sized(w.shifted, panelShift+len(w.panel))
				copy(w.shifted[panelShift:], w.panel)
			}
			for x := 0; x < min(panelWidth, p.Width-left); x += kernel.TileWidth {
				for i := range stages {
					w.filterTile(dst, &stages[i], x, min(kernel.TileWidth, p.Width-left-x))
				}
			}
		}
	}
	pixels := float64(p.Width) * float64(p.Height)
	for i := 0; i < len(dst); i += 2 {
		dst[i] /= 255 * 255 * pixels
		dst[i+1] /= 255 * pixels
	}
}

// fillPanel converts the columns from left on, with a margin that is mirrored where the picture ends.
// Columns further out keep old pixels, which reach only results that are thrown away.
func (w *gaborWork) fillPanel(grey []byte, width, left int) {
	rows, origin := w.to-w.from, left-panelMargin
	w.panel = sized(w.panel, rows*panelStride)
	from, to := max(origin, 0), min(origin+panelStride, width)
	kernel.WidenRows(w.panel[from-origin:], panelStride, grey[from:], width, to-from, rows)

	if left == 0 {
		w.fillMargin(w.panel, grey, width, -panelMargin, panelMargin)
	}
	if beyond := origin + panelStride - width; beyond > 0 {
		w.fillMargin(w.panel[width-origin:], grey, width, width, min(beyond, panelMargin))
	}
}

// fillMargin converts columns columns of a margin, which starts at x: just after the picture, or just before it.
func (w *gaborWork) fillMargin(dst []float32, grey []byte, width, x, columns int) {
	rows := w.to - w.from
	w.margin = sized(w.margin, rows*panelMargin)
	if width >= panelMargin {
		source := mirrored(x+panelMargin-1, width)
		for y := range rows {
			in := (*[panelMargin]byte)(grey[y*width+source:])
			out := (*[panelMargin]byte)(w.margin[y*panelMargin:])
			binary.BigEndian.PutUint64(out[0:], binary.LittleEndian.Uint64(in[16:]))
			binary.BigEndian.PutUint64(out[8:], binary.LittleEndian.Uint64(in[8:]))
			binary.BigEndian.PutUint64(out[16:], binary.LittleEndian.Uint64(in[0:]))
		}
	} else {
		for i := range panelMargin {
			source := mirrored(x+i, width)
			for y := range rows {
				w.margin[y*panelMargin+i] = grey[y*width+source]
			}
		}
	}
	kernel.WidenRows(dst, panelStride, w.margin, panelMargin, columns, rows)
}

// filterTile adds to sums the moments of the stage's responses in the given columns of the panel.
func (w *gaborWork) filterTile(sums []float64, stage *gaborStage, x, columns int) {
	rows := w.bottom - w.top
	stride, first := rows+2*gaborReach, w.from-w.top+gaborReach
	w.cosines, w.sines = sized(w.cosines, kernel.MaxRowFilters*stride), sized(w.sines, kernel.MaxRowFilters*stride)
	w.even, w.odd = sized(w.even, rows), sized(w.odd, rows)
	if stage.octaves {
		// The margin ends half way along a cache line, so it is the shifted copy in which a tile starts one.
		stage.cosines.AcrossOctaves(w.cosines[first:], stride, w.shifted[panelShift:], w.panel, panelMargin+x, panelStride, w.to-w.from)
	} else {
		stage.cosines.Across(w.cosines[first:], stride, w.panel, panelMargin+x, panelStride, w.to-w.from)
		stage.sines.Across(w.sines[first:], stride, w.panel, panelMargin+x, panelStride, w.to-w.from)
	}

	sines := w.sines
	for i := range stage.pairs {
		pair := &stage.pairs[i]
		cosine := w.mirrorRows(w.cosines[i*stride:], pair.cosY.Radius())
		w.moments = [2]kernel.Moments{}
		if pair.oblique() {
			pair.cosY.Down(w.even, cosine)
			pair.sinY.Down(w.odd, w.mirrorRows(sines, pair.sinY.Radius()))
			sines = sines[stride:]
			kernel.PairMoments(&w.moments, w.even, w.odd)
			addColumns(sums[2*pair.mirror:], &w.moments[1], columns)
		} else {
			pair.cosY.DownMoments(&w.moments[0], cosine)
			if w.watch != nil {
				pair.cosY.Down(w.even, cosine)
				w.watch(pair.filter, w.left+x, columns, w.even)
			}
		}
		addColumns(sums[2*pair.filter:], &w.moments[0], columns)
	}
}

// mirrorRows fills in the tile's rows beyond the picture, and returns those within radius of the strip.
func (w *gaborWork) mirrorRows(tile []kernel.TileRow, radius int) []kernel.TileRow {
	origin := w.top - gaborReach
	for y := w.top - radius; y < 0; y++ {
		tile[y-origin] = tile[mirrored(y, w.height)-origin]
	}
	for y := w.height; y < w.bottom+radius; y++ {
		tile[y-origin] = tile[mirrored(y, w.height)-origin]
	}
	return tile[w.top-radius-origin : w.bottom+radius-origin]
}

func addColumns(sums []float64, moments *kernel.Moments, columns int) {
	var squares, magnitudes float64
	for x := range columns {
		squares += float64(moments[0][x])
		magnitudes += float64(moments[1][x])
	}
	sums[0] += squares
	sums[1] += magnitudes
}
