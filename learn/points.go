package learn

import (
	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/base/wire"
)

// points holds standardised rows in the panels that the distance kernels take.
type points struct {
	count, features int
	panels          []float32 // the last panel is filled up with zeros
}

func newPoints(count, features int) points {
	p := points{count: count, features: features}
	p.panels = make([]float32, p.padded()*features)
	return p
}

// padded returns how many values a kernel writes for these points.
func (p points) padded() int { return roundUp(p.count, kernel.PanelRows) }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// lane returns the panels from the first feature of point i. Its features are PanelRows apart.
func (p points) lane(i int) []float32 {
	return p.panels[i/kernel.PanelRows*kernel.PanelRows*p.features+i%kernel.PanelRows:]
}

// panelOf returns the panel that holds point i, padding included.
func (p points) panelOf(i int) points {
	return points{kernel.PanelRows, p.features, p.lane(i - i%kernel.PanelRows)[:kernel.PanelRows*p.features]}
}

func (p points) set(i int, x []float32) {
	lane := p.lane(i)
	for j, v := range x {
		lane[j*kernel.PanelRows] = v
	}
}

func (p points) get(dst []float32, i int) {
	lane := p.lane(i)
	for j := range dst {
		dst[j] = lane[j*kernel.PanelRows]
	}
}

// scalePoints returns the standardised rows.
func scalePoints(s scaler, rows [][]float32) points {
	p := newPoints(len(rows), len(s.mean))
	for i, row := range rows {
		s.narrow(p.lane(i), kernel.PanelRows, row)
	}
	return p
}

func (p points) encode(w *wire.Writer) {
	w.Int(p.count)
	wire.Put(w, p.panels)
}

func decodePoints(r *wire.Reader, features int) points {
	p := points{count: r.Count(), features: features}
	p.panels = wire.GetN[float32](r, p.padded()*features)
	return p
}
