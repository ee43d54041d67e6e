package kernel

// WeightBits is the number of fractional bits in a resampling weight.
const WeightBits = 22

// TransposeBlock is the side of the squares that TransposeBytes works in; it is slow on anything thinner.
const TransposeBlock = 16

var (
	addWeightedRows = addWeightedRowsGo
	drainSums       = drainSumsGo
	transposeBytes  = transposeBytesGo
)

// AddWeightedRows adds to sums the first len(weights) rows of rows, each
// len(sums) long and multiplied by its weight.
func AddWeightedRows(sums []int32, rows []byte, weights []int32) {
	if len(weights) > 0 {
		addWeightedRows(sums, rows[:len(sums)*len(weights)], len(sums), weights)
	}
}

// DrainSums rounds and clamps the sums of AddWeightedRows into dst, and zeroes them.
func DrainSums(dst []byte, sums []int32) { drainSums(dst[:len(sums)], sums) }

// TransposeBytes writes to dst the transpose of src, which has the given number of rows and columns.
func TransposeBytes(dst, src []byte, rows, columns int) {
	transposeBytes(dst[:rows*columns], src[:rows*columns], rows, columns)
}

func addWeightedRowsGo(sums []int32, rows []byte, stride int, weights []int32) {
	for y, weight := range weights {
		for x, b := range rows[y*stride:][:len(sums)] {
			sums[x] += weight * int32(b)
		}
	}
}

func drainSumsGo(dst []byte, sums []int32) {
	for i, sum := range sums {
		dst[i] = byte(min(max((sum+1<<(WeightBits-1))>>WeightBits, 0), 255))
	}
	clear(sums)
}

func transposeBytesGo(dst, src []byte, rows, columns int) {
	for y := range rows {
		for x, b := range src[y*columns:][:columns] {
			dst[x*rows+y] = b
		}
	}
}
