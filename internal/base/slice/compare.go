package slice

// CompareBools is cmp.Compare for sorting by a condition. It puts false before true.
func CompareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
