package texture

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"
)

// plainDCT uses gonum's transform, whose CosSequence is the DCT-II times 4.
func plainDCT(g greyGrid) (values []float64) {
	var table [byteValues][byteValues]float64
	total := 0.0
	for i := 1; i < len(g.pixels); i++ {
		if first, second := g.pixels[i-1], g.pixels[i]; first != 0 || second != 0 {
			table[first][second]++
			total++
		}
	}
	fft := fourier.NewQuarterWaveFFT(byteValues)
	for range 2 {
		var turned [byteValues][byteValues]float64
		for i := range table {
			for k, v := range fft.CosSequence(table[i][:], table[i][:]) {
				turned[k][i] = v / 4 * math.Sqrt(2.0/byteValues)
			}
			turned[0][i] /= math.Sqrt2
		}
		table = turned
	}
	for _, row := range table[:dctSide] {
		for _, v := range row[:dctSide] {
			values = append(values, v/max(total, 1))
		}
	}
	return values
}

func TestDCTMatchesDefinition(t *testing.T) {
	tolerance{absolute: 1e-8}.checkDefinition(t, "dct", plainDCT, 3000, [2]int{1, 1}, [2]int{200, 300}, [2]int{stripPixels + 1, 2})
}

func TestMiniatureOfItsOwnSizeIsThePicture(t *testing.T) {
	g, want := patchyGrid(1, miniatureSide, miniatureSide, 256), make([]float64, miniatureSide*miniatureSide)
	widen(want, g.pixels)
	tolerance{}.check(t, valuesOf(t, "miniature", g.picture(t)), want)
}
