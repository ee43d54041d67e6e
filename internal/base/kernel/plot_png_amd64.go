//go:build !noasm

package kernel

func init() {
	if hasAVX2 {
		unfilter, updateAdler32 = unfilterVector, updateAdler32Vector
	}
}

func unfilterVector(filter byte, row, stored, above []byte, step int) {
	switch {
	case filter == filterNone:
		copy(row, stored)
	case filter == filterSub && step == 1:
		unfilterSub1AVX2(row, stored)
	case filter == filterSub:
		unfilterSub3AVX2(row, stored)
	case filter == filterUp:
		unfilterUpAVX2(row, stored, above)
	case filter == filterAverage:
		unfilterAverageAVX2(row, stored, above, step)
	default:
		unfilterPaethAVX2(row, stored, above, step)
	}
}

// adlerRun is the longest run of whole vectors whose weighted sum fits in 32 bits.
const adlerRun = 5536

func updateAdler32Vector(sum uint32, data []byte) uint32 {
	for len(data) >= 32 {
		n := min(len(data)&^31, adlerRun)
		plain, weighted := adlerSumsAVX2(data[:n])
		sum = joinAdler32(sum, (weighted+uint32(n))%adlerModulus<<16|(plain+1)%adlerModulus, n)
		data = data[n:]
	}
	return updateAdler32Go(sum, data)
}
