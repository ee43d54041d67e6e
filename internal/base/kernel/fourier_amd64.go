//go:build !noasm

package kernel

func init() {
	if !hasAVX2 {
		return
	}
	butterflies = butterfliesAVX2
	transposeGrid = transposeGridAVX2
	weighGrid = weighGridAVX2
	addMagnitudes = func(sums *[GridSide]float32, z *ComplexGrid, row int) { addMagnitudesAVX2(sums, &z[0][row]) }
}
