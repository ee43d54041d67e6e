//go:build !noasm

package kernel

func init() {
	if !hasAVX2 {
		return
	}
	countNibbles = func(data []byte) (counts [16]uint64) {
		for len(data) >= 32 {
			n := min(len(data)/32, 255) * 32 // the assembly's counters are bytes
			countNibblesAVX2(&counts, data[:n])
			data = data[n:]
		}
		for _, b := range data {
			counts[b>>4]++
		}
		return counts
	}
	var masks [64]byte
	for i := range masks[32:] {
		masks[32+i] = 0xff
	}
	sumDistances = func(a, b []byte) int {
		if len(a) < 32 {
			return sumDistancesGo(a, b)
		}
		return sumDistancesAVX2(a, b, &masks)
	}
}
