package plot

import "github.com/malgrain/malgrain/internal/base/kernel"

// verticalFirstRatio is how many times taller than wide a picture must be for
// Pillow to shrink its height before its width. Each pass rounds, so the order shows.
const verticalFirstRatio = 100

// Resize returns p resampled to width by height with a Lanczos filter, with the
// samples that Pillow 12 gives. A side below 1 counts as 1. It reads p once, in strips.
func Resize(p Picture, width, height int) Picture {
	width, height = max(width, 1), max(height, 1)
	if p.Height > verticalFirstRatio*p.Width && height < p.Height && width != p.Width {
		p = Resize(p, p.Width, height)
	}
	stride := width * p.Channels
	samples := make([]byte, stride*height)
	across := newRowResizer(p.Width, width, p.Channels)
	down := newColumnResizer(samples, p.Height, height)

	var scratch []byte
	step := rowsPerStrip(max(stride, p.Width*p.Channels))
	step = max(step-step%kernel.TransposeBlock, kernel.TransposeBlock)
	for top := 0; top < p.Height; top += step {
		down.add(across.resize(p.Rows(&scratch, top, min(top+step, p.Height))))
	}
	return Picture{Width: width, Height: height, Channels: p.Channels, samples: samples}.collapsed()
}

// A rowResizer changes the width of strips. It transposes them, so that
// it too adds up whole rows, which is what vector instructions do well.
type rowResizer struct {
	from, to, channels int
	firsts             []int // each output column's first input column
	weights            [][]int32
	columns, narrowed  []byte
	sums               []int32
}

func newRowResizer(from, to, channels int) *rowResizer {
	r := &rowResizer{from: from, to: to, channels: channels}
	if from != to {
		filter := newLanczos(from, to)
		r.firsts, r.weights = make([]int, to), make([][]int32, to)
		for x := range to {
			r.firsts[x], _ = filter.window(x)
			r.weights[x] = filter.weights(nil, x)
		}
	}
	return r
}

// resize returns the strip at the new width, valid until the next call.
func (r *rowResizer) resize(strip []byte) []byte {
	if r.from == r.to {
		return strip
	}
	rows := len(strip) / (r.from * r.channels)
	columnLen := rows * r.channels
	columns := resized(&r.columns, max(r.from, r.to)*columnLen)
	narrowed := resized(&r.narrowed, r.to*columnLen)
	sums := resized(&r.sums, columnLen)

	kernel.TransposeBytes(columns, strip, rows, r.from*r.channels)
	for x, weights := range r.weights {
		kernel.AddWeightedRows(sums, columns[r.firsts[x]*columnLen:], weights)
		kernel.DrainSums(narrowed[x*columnLen:], sums)
	}
	kernel.TransposeBytes(columns, narrowed, r.to*r.channels, rows)
	return columns[:len(narrowed)]
}

// A columnResizer changes the height of a picture that arrives in strips. It
// holds only the few output rows whose windows reach past the latest strip.
type columnResizer struct {
	out            []byte
	from, to       int
	filter         *lanczos
	seen, finished int // input and output rows so far
	open           map[int]*partialRow
	spare          []*partialRow
}

type partialRow struct{ weights, sums []int32 }

func newColumnResizer(out []byte, from, to int) *columnResizer {
	return &columnResizer{out: out, from: from, to: to, filter: newLanczos(from, to), open: map[int]*partialRow{}}
}

// add takes the next rows of the input.
func (c *columnResizer) add(strip []byte) {
	stride := len(c.out) / c.to
	top, bottom := c.seen, c.seen+len(strip)/stride
	c.seen = bottom
	if c.from == c.to {
		copy(c.out[top*stride:], strip)
		return
	}
	for y := c.finished; y < c.to; y++ {
		first, end := c.filter.window(y)
		if first >= bottom {
			break
		}
		row := c.open[y]
		if row == nil {
			row = c.begin(y, stride)
		}
		from, to := max(first, top), min(end, bottom)
		kernel.AddWeightedRows(row.sums, strip[(from-top)*stride:], row.weights[from-first:to-first])
		if end > bottom {
			c.open[y] = row
			continue
		}
		kernel.DrainSums(c.out[y*stride:], row.sums)
		delete(c.open, y)
		c.spare = append(c.spare, row)
		c.finished++
	}
}

// begin returns output row y with nothing added yet.
func (c *columnResizer) begin(y, stride int) *partialRow {
	var row *partialRow
	if last := len(c.spare) - 1; last >= 0 {
		row, c.spare = c.spare[last], c.spare[:last]
	} else {
		row = &partialRow{sums: make([]int32, stride)}
	}
	row.weights = c.filter.weights(row.weights, y)
	return row
}
