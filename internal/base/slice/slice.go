// Package slice holds what the standard package slices lacks.
package slice

// Map returns convert's result for each element.
func Map[In, Out any](in []In, convert func(In) Out) []Out {
	out := make([]Out, len(in))
	for i, v := range in {
		out[i] = convert(v)
	}
	return out
}

// Pick returns the values at the given indices.
func Pick[T any](values []T, indices []int) []T {
	return Map(indices, func(i int) T { return values[i] })
}

// Partition divides values by their position, and keeps their order.
func Partition[T any](values []T, isSecond func(at int) bool) (first, second []T) {
	for at, v := range values {
		if isSecond(at) {
			second = append(second, v)
		} else {
			first = append(first, v)
		}
	}
	return first, second
}
