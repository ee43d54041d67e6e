package kernel

import "math"

// PanelRows is the number of rows in a panel: a block of a matrix, stored
// column by column so that each row's sum has a vector lane to itself.
const PanelRows = 32

// minExponent is where ScaledExp gives up: e to that power is just above the least normal number.
const minExponent = -708.0

var (
	dots             = dotsGo
	panelDots        = panelDotsGo
	panelDistances   = panelDistancesGo
	groupDistances   = groupDistancesGo
	scaledExp        = scaledExpGo
	standardise      = standardiseGo
	addDeviations    = addDeviationsGo
	weightedDistance = weightedDistanceGo
)

// Dots sets each dst[i] to the dot product of x and the row that starts at rows[i*stride].
func Dots(dst, x, rows []float64, stride int) {
	if len(dst) > 0 && (stride < 0 || (len(dst)-1)*stride+len(x) > len(rows)) {
		panic("kernel: too few rows")
	}
	dots(dst, x, rows, stride)
}

func dotsGo(dst, x, rows []float64, stride int) {
	for i := range dst {
		row := rows[i*stride:][:len(x)]
		var sum float64
		for j, v := range x {
			sum += v * row[j]
		}
		dst[i] = sum
	}
}

// PanelDots sets dst to the dot product of x, which is not empty, and each row of the panels.
// A panel is len(x) columns. Sums are taken in float32.
func PanelDots(dst []float64, x, panels []float32) {
	rows := panelledRows(x, panels)
	panelDots(dst[:rows], 0, rows, x, panels)
}

// PanelDistances is PanelDots for squared Euclidean distances.
func PanelDistances(dst []float64, x, panels []float32) {
	rows := panelledRows(x, panels)
	panelDistances(dst[:rows], 0, rows, x, panels)
}

// GroupSize is how many vectors GroupDistances takes.
const GroupSize = 6

// GroupDistances gives just what PanelDistances gives for each vector of a group, but reads the panels once.
// Element j of vector k is group[j*GroupSize+k], and its results start at dst[k*stride].
func GroupDistances(dst []float64, stride int, group, panels []float32) {
	features := len(group) / GroupSize
	rows := panelledRows(group[:features], panels)
	if stride < rows {
		panic("kernel: the results overlap")
	}
	groupDistances(dst[:(GroupSize-1)*stride+rows], stride, rows, group[:features*GroupSize], panels)
}

func groupDistancesGo(dst []float64, stride, rows int, group, panels []float32) {
	x := make([]float32, len(group)/GroupSize)
	for k := range GroupSize {
		for j := range x {
			x[j] = group[j*GroupSize+k]
		}
		panelDistancesGo(dst[k*stride:], 0, rows, x, panels)
	}
}

func panelledRows(x, panels []float32) int { return len(panels) / len(x) / PanelRows * PanelRows }

func panelDotsGo(dst []float64, _, rows int, x, panels []float32) {
	for at := 0; at < rows; at += 4 {
		lanes := panels[at/PanelRows*PanelRows*len(x)+at%PanelRows:]
		var a, b, c, d float32
		for j, v := range x {
			four := (*[4]float32)(lanes[j*PanelRows:])
			a, b, c, d = a+v*four[0], b+v*four[1], c+v*four[2], d+v*four[3]
		}
		dst[at], dst[at+1], dst[at+2], dst[at+3] = float64(a), float64(b), float64(c), float64(d)
	}
}

func panelDistancesGo(dst []float64, _, rows int, x, panels []float32) {
	for at := 0; at < rows; at += 4 {
		lanes := panels[at/PanelRows*PanelRows*len(x)+at%PanelRows:]
		var a, b, c, d float32
		for j, v := range x {
			four := (*[4]float32)(lanes[j*PanelRows:])
			p, q, r, s := v-four[0], v-four[1], v-four[2], v-four[3]
			a, b, c, d = a+p*p, b+q*q, c+r*r, d+s*s
		}
		dst[at], dst[at+1], dst[at+2], dst[at+3] = float64(a), float64(b), float64(c), float64(d)
	}
}

// ScaledExp replaces each value v by exp(scale v), to 1e-13 relative.
// Exponents above 708 count as 708. NaN, and exponents below -708, give 0.
func ScaledExp(values []float64, scale float64) { scaledExp(values, scale) }

func scaledExpGo(values []float64, scale float64) {
	for i, v := range values {
		values[i] = 0
		if scale*v >= minExponent {
			values[i] = math.Exp(min(scale*v, -minExponent))
		}
	}
}

// Standardise sets dst[j] to (x[j] - mean[j]) scale[j].
func Standardise(dst []float64, x []float32, mean, scale []float64) {
	standardise(dst[:len(x)], x, mean[:len(x)], scale[:len(x)])
}

func standardiseGo(dst []float64, x []float32, mean, scale []float64) {
	for j, v := range x {
		dst[j] = (float64(v) - mean[j]) * scale[j]
	}
}

// AddDeviations adds x[j] - origin[j] to sums[j], and its square to squares[j].
func AddDeviations(sums, squares []float64, x, origin []float32) {
	addDeviations(sums[:len(x)], squares[:len(x)], x, origin[:len(x)])
}

func addDeviationsGo(sums, squares []float64, x, origin []float32) {
	for j, v := range x {
		d := float64(v) - float64(origin[j])
		sums[j] += d
		squares[j] += d * d
	}
}

// WeightedDistance returns the sum of weights[j] (x[j] - mean[j])².
func WeightedDistance(x []float32, mean, weights []float64) float64 {
	return weightedDistance(x, mean[:len(x)], weights[:len(x)])
}

func weightedDistanceGo(x []float32, mean, weights []float64) (sum float64) {
	for j, v := range x {
		d := float64(v) - mean[j]
		sum += weights[j] * d * d
	}
	return sum
}
