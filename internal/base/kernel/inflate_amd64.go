//go:build !noasm

package kernel

func init() {
	if hasAVX2 {
		inflateBulk = inflateVector
	}
}

func inflateVector(s *Inflation) {
	if len(s.In)-s.Bit/8 < 8 { // it reads a word before it looks at the ends
		return
	}
	lengths, distances := (*uint32)(&s.Lengths.entries[0]), (*uint32)(&s.Distances.entries[0])
	var written int
	s.Bit, written, s.Pending, s.Distance = inflateAVX2(lengths, distances, s.In, s.Bit, s.Out)
	s.Out = s.Out[:written]
}
