//go:build !noasm

package kernel

// The routines take one or more whole vectors of 16 bytes, and the twins finish the rest.

// countBitSetsNEON adds to having[s] the number of bytes whose upper nibble has every bit of s, for s from 1 on.
// It takes 1 to 31 blocks of 128 bytes.
//
//go:noescape
func countBitSetsNEON(having *[16]uint64, data []byte)

// sumDistancesNEON takes up to 128 vectors.
//
//go:noescape
func sumDistancesNEON(a, b []byte) int

//go:noescape
func keepUpperNibblesNEON(dst, src []byte)

// skipToMagicNEON returns the start of the first vector of positions in which one passes, or the end of the last.
//
//go:noescape
func skipToMagicNEON(nibbles *[MagicLength][2][16]byte, data *byte, positions int) int

//go:noescape
func hashShinglesNEON(dst []int32, data *byte, floor int32) int

// sumPlaneNEON counts the pixels in the plane with the given bit, and sums their levels. It takes up to 128 vectors.
//
//go:noescape
func sumPlaneNEON(planes []byte, grey *byte, bit int) (count, sum uint64)

// mostSummed is how many bytes can be added up in eight 16-bit lanes.
const mostSummed = 128 * 16

func init() {
	if !hasNEON {
		return
	}
	countNibbles = countNibblesByBits
	sumDistances = func(a, b []byte) (sum int) {
		for len(a) >= 16 {
			n := min(len(a)&^15, mostSummed)
			sum, a, b = sum+sumDistancesNEON(a[:n], b), a[n:], b[n:]
		}
		return sum + sumDistancesGo(a, b)
	}
	keepUpperNibbles = func(dst, src []byte) {
		n := len(src) &^ 15
		if n > 0 {
			keepUpperNibblesNEON(dst, src[:n])
		}
		keepUpperNibblesGo(dst[n:], src[n:])
	}
	indexMagic = func(m *Magics, data []byte, from int) int {
		if n := (len(data) - from - (MagicLength - 1)) &^ 15; n > 0 {
			from += skipToMagicNEON(&m.nibbles, &data[from], n)
		}
		return indexMagicGo(m, data, from)
	}
	hashShingles = func(dst []int32, data []byte, floor int32) (kept int) {
		n := len(dst) &^ 15
		if n > 0 {
			kept = hashShinglesNEON(dst[:n], &data[0], floor)
		}
		return kept + hashShinglesGo(dst[kept:], data[n:], floor)
	}
	sumPlanes = func(counts, sums *[8]uint64, planes, grey []byte) {
		for len(planes) >= 16 {
			n := min(len(planes)&^15, mostSummed)
			for k := range counts {
				count, sum := sumPlaneNEON(planes[:n], &grey[0], 1<<k)
				counts[k], sums[k] = counts[k]+count, sums[k]+sum
			}
			planes, grey = planes[n:], grey[n:]
		}
		sumPlanesGo(counts, sums, planes, grey)
	}
}

// countNibblesByBits counts the nibbles that have each set of bits, and then takes away those that have more.
func countNibblesByBits(data []byte) [16]uint64 {
	const block, longest = 128, 31 * 128
	whole := len(data) &^ (block - 1)
	having := [16]uint64{0: uint64(whole)}
	for at := 0; at < whole; at += longest {
		countBitSetsNEON(&having, data[at:min(at+longest, whole)])
	}
	for bit := 1; bit < 16; bit *= 2 {
		for set := bit; set < 16; set = (set + 1) | bit {
			having[set^bit] -= having[set]
		}
	}
	for _, b := range data[whole:] {
		having[b>>4]++
	}
	return having
}
