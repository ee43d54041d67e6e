package result

import (
	"math"
	"strconv"
)

// FormatScore rounds a score down, and near 1 keeps enough digits to tell it from a threshold.
func FormatScore(score float64) string {
	const mostDigits, roundingSlack = 6, 1e-9
	digits := 2
	for digits < mostDigits && score >= 1-math.Pow10(-digits) {
		digits++
	}
	scale := math.Pow10(digits)
	rounded := min(math.Floor(score*scale+roundingSlack), scale-1) / scale
	return strconv.FormatFloat(rounded, 'f', digits, 64)
}
