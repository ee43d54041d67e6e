//go:build !noasm

package kernel

func init() {
	if !hasAVX2 {
		return
	}
	addWeightedRows = func(sums []int32, rows []byte, stride int, weights []int32) {
		n := len(sums) &^ 7
		addWeightedRowsAVX2(sums[:n], rows, stride, weights)
		if n < len(sums) {
			addWeightedRowsGo(sums[n:], rows[n:], stride, weights)
		}
	}
	drainSums = func(dst []byte, sums []int32) {
		n := len(sums) &^ 15
		drainSumsAVX2(dst, sums[:n], WeightBits)
		drainSumsGo(dst[n:], sums[n:])
	}
	transposeBytes = transposeBytesInBlocks
}

// transposeBytesInBlocks lets the last block each way overlap the one before it.
func transposeBytesInBlocks(dst, src []byte, rows, columns int) {
	if min(rows, columns) < TransposeBlock {
		transposeBytesGo(dst, src, rows, columns)
		return
	}
	for left := 0; left < columns; left += TransposeBlock {
		x := min(left, columns-TransposeBlock)
		for top := 0; top < rows; top += TransposeBlock {
			y := min(top, rows-TransposeBlock)
			transposeByteBlockAVX2(&dst[x*rows+y], rows, &src[y*columns+x], columns)
		}
	}
}
