package texture

import "math"

// otsuThresholds fills thresholds by splitting the histogram at Otsu's level, then each side in turn.
func otsuThresholds(thresholds []float64, histogram *[256]uint64) {
	clear(thresholds)
	splitLevels(thresholds, histogram, 1, 256)
}

// splitLevels sets the thresholds between bins low and high, which count from 1 and may be fractions.
// The middle one, or the upper of two middles, is Otsu's level. Those that find no room stay 0.
func splitLevels(thresholds []float64, histogram *[256]uint64, low, high float64) {
	if len(thresholds) == 0 || low >= high {
		return
	}
	level := low + otsu(histogram[int(math.Ceil(low))-1:int(math.Ceil(high))])
	middle := len(thresholds) / 2
	thresholds[middle] = 255 * level / 256
	splitLevels(thresholds[:middle], histogram, low, level)
	splitLevels(thresholds[middle+1:], histogram, level+1, high)
}

// otsu returns how many bins the lower class has when the variance between the
// two classes is greatest: the mean over ties, and 0 if the bins cannot be split.
// That variance goes as (M c - m C)² / (c (C - c)), for the count C and first moment M of all bins, and c and m of the lower class.
func otsu(bins []uint64) float64 {
	var total, moment uint64
	for i, count := range bins {
		total += count
		moment += count * uint64(i+1)
	}
	var below, belowMoment uint64
	var spread, best float64
	var positions, ties int
	for i, count := range bins {
		below += count
		if below == total {
			break
		}
		if count > 0 {
			belowMoment += count * uint64(i+1)
			// The outer conversions forbid a fused multiply-add, which would break ties differently on some processors.
			gap := float64(float64(moment)*float64(below)) - float64(float64(belowMoment)*float64(total))
			spread = gap * gap / (float64(below) * float64(total-below))
		}
		if spread > best {
			best, positions, ties = spread, 0, 0
		}
		if spread == best && below > 0 {
			positions += i + 1
			ties++
		}
	}
	return float64(positions) / float64(max(ties, 1))
}
