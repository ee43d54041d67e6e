// Package entropy measures how random bytes look.
package entropy

import "math"

// Of returns the Shannon entropy of data, from 0 to 8 bits a byte.
func Of(data []byte) float64 {
	var h Histogram
	for _, b := range data {
		h[b]++
	}
	return h.Entropy()
}

// small holds n log2 n for the counts that a short block mostly has.
var small = func() (table [128]float64) {
	for n := 1; n < len(table); n++ {
		table[n] = float64(n) * math.Log2(float64(n))
	}
	return table
}()

func timesLog(n int) float64 {
	if n < len(small) {
		return small[n]
	}
	return float64(n) * math.Log2(float64(n))
}

const (
	probes    = 16
	probeSize = 1024
	// Random bytes reach about 7.8 bits in a probe, and machine code stays under 7.
	packedBits = 7.3
)

// LooksPacked reports whether most of data looks compressed or encrypted,
// judging by evenly spaced probes so that its cost does not grow with the data.
func LooksPacked(data []byte) bool {
	count, random := min(probes, len(data)/probeSize), 0
	for i := range count {
		if Of(data[len(data)/count*i:][:probeSize]) > packedBits {
			random++
		}
	}
	return 2*random > count
}
