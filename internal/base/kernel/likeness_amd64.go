//go:build !noasm

package kernel

func init() {
	if hasAVX2 {
		hashShingles = hashShinglesVectors
		nextWithin = nextWithinAVX2
	}
}

func hashShinglesVectors(dst []int32, data []byte, floor int32) (kept int) {
	vectors := len(dst) / 32
	if vectors > 0 {
		kept = hashShinglesAVX2(&dst[0], &data[0], vectors, floor)
	}
	return kept + hashShinglesGo(dst[kept:], data[32*vectors:], floor)
}
