package texture

import (
	"context"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/plot"
)

const (
	sftaMaxThresholds = 8
	sftaPlanes        = 8 // binary images that the kernels take at once
)

// sfta is segmentation-based fractal texture analysis, after Costa, Humpire-Mamani and Traina (2012).
// Its n thresholds t give 2n-1 binary images: grey > t[i] for each, then t[i] < grey < t[i+1] for each pair.
// A set pixel is on the border if one of its eight neighbours is unset, and all outside the picture counts as set.
// Each border gives its box-counting dimension, its mean grey level and its number of pixels.
// An empty border gives zeros, where the authors' code gives NaN.
func sfta(name string, n int) descriptor {
	return descriptor{
		name:    name,
		version: 1,
		columns: func() []string {
			images := slices.Concat(numbered(name+"_above%d", n+1)[1:], numbered(name+"_between%d", n)[1:])
			return crossed(images, "dimension", "grey", "pixels")
		},
		describe: func(ctx context.Context, dst []float64, p plot.Picture) {
			work := sftaPool.get()
			defer sftaPool.put(work)
			work.describe(ctx, dst, greyIfSmall(&work.whole, p), n)
		},
	}
}

var sftaPool workPool[sftaWork]

type sftaWork struct {
	whole, strip, planes []byte
	histogram            [256]uint64
	thresholds           [sftaMaxThresholds]float64
	classes              kernel.Classes
	boxes                boxCounter
	greySums             [sftaPlanes]uint64

	watch func(top int, borders []byte) // if set, sees each strip's borders, a plane a bit
}

func (w *sftaWork) describe(ctx context.Context, dst []float64, p plot.Picture, n int) {
	clear(dst)
	thresholds := w.findThresholds(ctx, p, n)
	for first := 0; first < 2*n-1; first += sftaPlanes {
		images := min(sftaPlanes, 2*n-1-first)
		w.chooseImages(thresholds, first, images)
		w.boxes.reset(p.Width, p.Height, stripHeight(p.Width))
		w.greySums = [sftaPlanes]uint64{}
		pixels := w.boxes.pixels()
		for top, bottom := range rowRanges(ctx, p.Height, stripHeight(p.Width)) {
			borders := pixels.planes[:(bottom-top)*p.Width]
			grey := w.findBorders(borders, p, top, bottom)
			if w.watch != nil {
				w.watch(top, borders)
			}
			kernel.SumPlanes(&pixels.counts, &w.greySums, borders, grey)
			w.boxes.add(bottom-top, bottom == p.Height)
		}
		if ctx.Err() != nil {
			return
		}
		for k := range images {
			if count := float64(pixels.counts[k]); count > 0 {
				values := dst[3*(first+k):]
				values[0], values[1], values[2] = w.boxes.dimension(k), float64(w.greySums[k])/count, count
			}
		}
	}
}

func (w *sftaWork) findThresholds(ctx context.Context, p plot.Picture, n int) []float64 {
	w.histogram = [256]uint64{}
	// Long strips, because each call has tables to clear and merge.
	for top, bottom := range rowRanges(ctx, p.Height, max(1, 16*stripPixels/p.Width)) {
		kernel.GreyHistogram(&w.histogram, p.GreyRows(&w.strip, top, bottom))
	}
	otsuThresholds(w.thresholds[:n], &w.histogram)
	return w.thresholds[:n]
}

// chooseImages assigns count binary images, from the first given, to the planes.
func (w *sftaWork) chooseImages(thresholds []float64, first, count int) {
	var table [256]byte
	for k := range count {
		low, high := 0.0, 256.0
		if i := first + k - len(thresholds); i < 0 {
			low = thresholds[first+k]
		} else {
			low, high = thresholds[i], thresholds[i+1]
		}
		for level, end := int(low)+1, int(math.Ceil(high)); level < end; level++ {
			table[level] |= 1 << k
		}
	}
	w.classes.Set(&table)
}

// findBorders fills borders with the planes' borders in rows top to bottom-1, and returns those rows.
func (w *sftaWork) findBorders(borders []byte, p plot.Picture, top, bottom int) []byte {
	from, to := max(top-1, 0), min(bottom+1, p.Height)
	grey := p.GreyRows(&w.strip, from, to)
	w.planes = sized(w.planes, len(borders)+2*p.Width+2)
	rows := w.planes[1 : len(w.planes)-1]
	w.classes.Classify(rows[(from-top+1)*p.Width:], grey)
	// Repeating the edge row adds no unset neighbour, so it stands for a row that is all set.
	if top == 0 {
		copy(rows, rows[p.Width:2*p.Width])
	}
	if bottom == p.Height {
		copy(rows[len(borders)+p.Width:], rows[len(borders):])
	}
	kernel.PlaneBorders(borders, w.planes, p.Width)
	return grey[(top-from)*p.Width:][:len(borders)]
}
