package kernel

import (
	"math"
	"math/bits"
	"sync"
)

// GridSide is the side of the one size of Fourier transform.
const GridSide = 1 << gridLog

const (
	gridLog        = 6
	butterflyCount = gridLog * GridSide / 2
)

// A Grid is a square of numbers, row by row.
type Grid = [GridSide][GridSide]float32

// A ComplexGrid holds real parts, then imaginary parts.
type ComplexGrid = [2]Grid

var (
	butterflies   = butterfliesGo
	transposeGrid = transposeGridGo
	weighGrid     = weighGridGo
	addMagnitudes = addMagnitudesGo
)

// FourierPlace returns the row or column at which Fourier expects index i: i with its bits reversed.
func FourierPlace(i int) int { return int(bits.Reverse8(uint8(i)) >> (8 - gridLog)) }

// Fourier sets dst to the transpose of src's discrete Fourier transform, and overwrites src.
// The rows and columns of src are ordered by FourierPlace; those of dst are in natural order.
func Fourier(dst, src *ComplexGrid) {
	plan := fourierPlan()
	butterflies(src, &plan.rows, &plan.twiddles)
	transposeGrid(&dst[0], &src[0])
	transposeGrid(&dst[1], &src[1])
	butterflies(dst, &plan.rows, &plan.twiddles)
}

// A butterflyPlan is a radix-2 transform of every column at once, as steps that each combine two whole rows.
// The assembly relies on their order: each four steps combine four rows as ab, cd, ac, bd.
type butterflyPlan struct {
	rows     [butterflyCount][2]int
	twiddles [butterflyCount][2]float32 // cosine and sine
}

var fourierPlan = sync.OnceValue(func() *butterflyPlan {
	plan, step := new(butterflyPlan), 0
	add := func(row, half int) {
		sin, cos := math.Sincos(-math.Pi * float64(row%half) / float64(half))
		if 2*(row%half) == half {
			cos = 0 // exactly, or the remnant breeds slow denormal numbers
		}
		plan.rows[step], plan.twiddles[step] = [2]int{row, row + half}, [2]float32{float32(cos), float32(sin)}
		step++
	}
	for half := 1; half < GridSide; half *= 4 {
		for row := range GridSide {
			if row&(3*half) == 0 {
				add(row, half)
				add(row+2*half, half)
				add(row, 2*half)
				add(row+half, 2*half)
			}
		}
	}
	return plan
})

func butterfliesGo(z *ComplexGrid, rows *[butterflyCount][2]int, twiddles *[butterflyCount][2]float32) {
	for step, pair := range rows {
		cos, sin := twiddles[step][0], twiddles[step][1]
		evenRe, evenIm, oddRe, oddIm := &z[0][pair[0]], &z[1][pair[0]], &z[0][pair[1]], &z[1][pair[1]]
		for x := range GridSide {
			re, im := cos*oddRe[x]-sin*oddIm[x], cos*oddIm[x]+sin*oddRe[x]
			evenRe[x], oddRe[x] = evenRe[x]+re, evenRe[x]-re
			evenIm[x], oddIm[x] = evenIm[x]+im, evenIm[x]-im
		}
	}
}

func transposeGridGo(dst, src *Grid) {
	for y := range GridSide {
		for x := range GridSide {
			dst[x][y] = src[y][x]
		}
	}
}

// WeighGrid sets dst to src times gains, element by element.
func WeighGrid(dst, src *ComplexGrid, gains *Grid) { weighGrid(dst, src, gains) }

func weighGridGo(dst, src *ComplexGrid, gains *Grid) {
	for y := range GridSide {
		for x, gain := range &gains[y] {
			dst[0][y][x], dst[1][y][x] = gain*src[0][y][x], gain*src[1][y][x]
		}
	}
}

// AddMagnitudes adds the absolute values in one row of z to sums.
func AddMagnitudes(sums *[GridSide]float32, z *ComplexGrid, row int) { addMagnitudes(sums, z, row) }

func addMagnitudesGo(sums *[GridSide]float32, z *ComplexGrid, row int) {
	for x := range sums {
		re, im := z[0][row][x], z[1][row][x]
		sums[x] += float32(math.Sqrt(float64(re*re + im*im)))
	}
}
