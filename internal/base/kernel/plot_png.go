package kernel

import "hash/adler32"

// The row filters of PNG, by their numbers in a file.
const (
	filterNone = iota
	filterSub
	filterUp
	filterAverage
	filterPaeth
)

// UnfilterSlack is the capacity that Unfilter needs past the end of each slice.
const UnfilterSlack = 32

var (
	unfilter      = unfilterGo
	updateAdler32 = updateAdler32Go
)

// Unfilter undoes a PNG filter: it rebuilds row from its stored differences and
// the row above, for pixels of step bytes. It reports whether PNG has that
// filter. It may read the slack of all three slices, and overwrite that of row.
func Unfilter(filter byte, row, stored, above []byte, step int) bool {
	if filter > filterPaeth {
		return false
	}
	if step != 1 && step != 3 { // the assembly knows only grey and RGB
		unfilterGo(filter, row, stored, above, step)
		return true
	}
	n := len(row)
	unfilter(filter, row[:n+UnfilterSlack][:n], stored[:n+UnfilterSlack][:n], above[:n+UnfilterSlack][:n], step)
	return true
}

// UpdateAdler32 returns the checksum of the bytes that gave sum, followed by data. That of no bytes is 1.
func UpdateAdler32(sum uint32, data []byte) uint32 { return updateAdler32(sum, data) }

func unfilterGo(filter byte, row, stored, above []byte, step int) {
	switch filter {
	case filterNone:
		copy(row, stored)
	case filterUp:
		for i := range row {
			row[i] = stored[i] + above[i]
		}
	default:
		for channel := range step {
			var left, corner int
			for i := channel; i < len(row); i += step {
				up := int(above[i])
				switch filter {
				case filterAverage:
					left = (left + up) / 2
				case filterPaeth:
					left = paeth(left, up, corner)
				}
				row[i] = stored[i] + byte(left)
				left, corner = int(row[i]), up
			}
		}
	}
}

// paeth returns whichever of the three is nearest to left+up-corner, in a form
// that compiles without branches: corner wins only when it lies well between the others.
func paeth(left, up, corner int) int {
	low, high, threshold := min(left, up), max(left, up), 3*corner-left-up
	if high <= threshold {
		corner = low
	}
	if threshold <= low {
		corner = high
	}
	return corner
}

func updateAdler32Go(sum uint32, data []byte) uint32 {
	return joinAdler32(sum, adler32.Checksum(data), len(data))
}

const adlerModulus = 65521

// joinAdler32 returns the checksum of two pieces from their own, and the length of the second.
func joinAdler32(first, second uint32, length int) uint32 {
	carried := uint64(first&0xffff) + adlerModulus - 1 // each checksum counts the initial 1
	low := (carried + uint64(second&0xffff)) % adlerModulus
	high := (uint64(first>>16) + uint64(second>>16) + carried*uint64(length%adlerModulus)) % adlerModulus
	return uint32(high<<16 | low)
}
