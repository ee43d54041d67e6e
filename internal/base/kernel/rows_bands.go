package kernel

// BandRows is the number of rows in a band: a block of a float64 matrix, stored column by column.
const BandRows = 12

var (
	bandProducts        = bandProductsGo
	subtractBandSquares = subtractBandSquaresGo
)

// Vectors is Count vectors in Values. Element j of vector i is at i*Stride + j*Step.
type Vectors struct {
	Values              []float64
	Count, Stride, Step int
}

// BandProducts sets the BandRows values from dst[i*stride] to start + band x, for each vector i of xs.
// What a vector gives does not depend on the others.
func BandProducts(dst []float64, stride int, xs Vectors, start *[BandRows]float64, band []float64) {
	checkBand(len(dst)-BandRows, stride, xs, band)
	bandProducts(dst, stride, xs.Values, xs.Stride, xs.Step, xs.Count, start, band)
}

// SubtractBandSquares lowers dst[i*stride] by the squared length of start + band x.
func SubtractBandSquares(dst []float64, stride int, xs Vectors, start *[BandRows]float64, band []float64) {
	checkBand(len(dst)-1, stride, xs, band)
	subtractBandSquares(dst, stride, xs.Values, xs.Stride, xs.Step, xs.Count, start, band)
}

func checkBand(lastPlace, stride int, xs Vectors, band []float64) {
	last, columns := xs.Count-1, len(band)/BandRows
	if min(last, stride, xs.Stride, xs.Step) < 0 || len(band)%BandRows != 0 ||
		last*stride > lastPlace || last*xs.Stride+(columns-1)*xs.Step >= len(xs.Values) {
		panic("kernel: the band does not fit")
	}
}

func bandProductsGo(dst []float64, dstStride int, a []float64, aStride, aStep, rows int, start *[BandRows]float64, band []float64) {
	for i := range rows {
		x, out := a[i*aStride:], dst[i*dstStride:][:BandRows]
		for at := 0; at < BandRows; at += 4 {
			p, q, r, s := start[at], start[at+1], start[at+2], start[at+3]
			for j := range len(band) / BandRows {
				v, four := x[j*aStep], (*[4]float64)(band[j*BandRows+at:])
				p, q, r, s = p+v*four[0], q+v*four[1], r+v*four[2], s+v*four[3]
			}
			out[at], out[at+1], out[at+2], out[at+3] = p, q, r, s
		}
	}
}

func subtractBandSquaresGo(dst []float64, dstStride int, a []float64, aStride, aStep, rows int, start *[BandRows]float64, band []float64) {
	var products [BandRows]float64
	for i := range rows {
		bandProductsGo(products[:], 0, a[i*aStride:], 0, aStep, 1, start, band)
		for _, v := range &products {
			dst[i*dstStride] -= v * v
		}
	}
}
