package kernel

var (
	countNibbles = countNibblesGo
	sumDistances = sumDistancesGo
)

// CountNibbles returns how many of data's bytes have each upper nibble.
func CountNibbles(data []byte) [16]uint64 { return countNibbles(data) }

func countNibblesGo(data []byte) (counts [16]uint64) {
	for _, b := range data {
		counts[b>>4]++
	}
	return counts
}

// SumDistances returns the sum of |a[i] - b[i]|. b is at least as long as a.
func SumDistances(a, b []byte) int { return sumDistances(a, b[:len(a)]) }

func sumDistancesGo(a, b []byte) int {
	sum := 0
	for i, v := range a {
		d := int(v) - int(b[i])
		sum += max(d, -d)
	}
	return sum
}
