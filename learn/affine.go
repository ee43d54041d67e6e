package learn

import "github.com/malgrain/malgrain/internal/base/kernel"

const bandRows = kernel.BandRows

// An affine is the map x -> M x + offset, stored for applying to many x at once.
type affine struct {
	inputs  int
	bands   []float64 // M, bandRows rows at a time and column by column; zeros fill the last band
	offsets []float64 // filled up likewise
}

func newAffine(m matrix, offset []float64) affine {
	outputs := roundUp(m.rows, bandRows)
	a := affine{inputs: m.cols, bands: make([]float64, outputs*m.cols), offsets: make([]float64, outputs)}
	copy(a.offsets, offset)
	for i := range m.rows {
		band := a.band(i - i%bandRows)
		for j, v := range m.row(i) {
			band[j*bandRows+i%bandRows] = v
		}
	}
	return a
}

// outputs returns the length of a result, padding included.
func (a affine) outputs() int { return len(a.offsets) }

func (a affine) band(top int) []float64 { return a.bands[top*a.inputs:][:bandRows*a.inputs] }

func (a affine) offset(top int) *[bandRows]float64 { return (*[bandRows]float64)(a.offsets[top:]) }

func (m matrix) vectors() kernel.Vectors {
	return kernel.Vectors{Values: m.values, Count: m.rows, Stride: m.cols, Step: 1}
}

// apply sets each row of dst to the image of that row of xs.
func (a affine) apply(dst, xs matrix) {
	for top := 0; top < a.outputs(); top += bandRows {
		kernel.BandProducts(dst.values[top:], dst.cols, xs.vectors(), a.offset(top), a.band(top))
	}
}

// subtractSquares lowers a column of dst by the squared length of each row's image. M must be lower triangular.
func (a affine) subtractSquares(dst matrix, column int, xs matrix) {
	for top := 0; top < a.outputs(); top += bandRows {
		kernel.SubtractBandSquares(dst.values[column:], dst.cols, xs.vectors(), a.offset(top), a.band(top)[:min(top+bandRows, a.inputs)*bandRows])
	}
}
