package kernel

import "math"

// A GridRow is one row of a picture that is GridSide wide.
type GridRow = [GridSide]float64

// GradientBins is the number of equal parts into which Gradients divides a half turn.
const GradientBins = 9

// binCotangents are those of 20, 40, 60 and 80 degrees.
var binCotangents = [4]float64{2.7474774194546225, 1.19175359259421, 0.5773502691896257, 0.17632698070846498}

var (
	logRow    = logRowGo
	gradients = gradientsGo
)

// LogRow replaces each value v, which must be finite and not negative, by ln(1 + v).
func LogRow(row *GridRow) { logRow(row) }

func logRowGo(row *GridRow) {
	for x, v := range row {
		row[x] = math.Log(1 + v)
	}
}

// Gradients gives the length of each vector (across, down), and the bin of its angle.
func Gradients(lengths *GridRow, bins *[GridSide]int64, across, down *GridRow) {
	gradients(lengths, bins, across, down, &binCotangents)
}

func gradientsGo(lengths *GridRow, bins *[GridSide]int64, across, down *GridRow, cotangents *[4]float64) {
	signBit := func(v float64) int64 { return int64(math.Float64bits(v) >> 63) } // a branch would be mispredicted
	for x := range lengths {
		lengths[x], bins[x] = math.Sqrt(float64(across[x]*across[x])+float64(down[x]*down[x])), 0
		if down[x] != 0 {
			cotangent := across[x] / down[x]
			slant := math.Abs(cotangent)
			passed := signBit(cotangents[0]-slant) + signBit(cotangents[1]-slant) + signBit(cotangents[2]-slant) + signBit(cotangents[3]-slant)
			bins[x] = GradientBins/2 + (2*signBit(cotangent)-1)*passed
		}
	}
}
