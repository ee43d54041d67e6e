package slice

// Filter returns, in a new slice, the values for which keep is true.
func Filter[T any](values []T, keep func(T) bool) []T {
	var kept []T
	for _, v := range values {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

// Count returns the number of values for which counts is true.
func Count[T any](values []T, counts func(T) bool) int {
	n := 0
	for _, v := range values {
		if counts(v) {
			n++
		}
	}
	return n
}
