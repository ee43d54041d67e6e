package report

import (
	"math"
	"strconv"

	"github.com/malgrain/malgrain"
)

// FeatureHeader returns the first line of a CSV of features.
func FeatureHeader(columns []string) []byte {
	return append(appendCells([]byte("path,label,"), columns...), '\n')
}

// AppendFeatures appends a row's line. Each value reads back to the same float64.
func AppendFeatures(line []byte, row malgrain.Row) []byte {
	const fibonacciHash = 0x9e3779b97f4a7c15
	line = appendCells(line, row.Path, row.Label)
	// Shares of small counts recur in a row, and copying their digits is far quicker than finding them.
	var written [256]struct {
		value    float64
		from, to int
	}
	for _, v := range row.Values {
		line = append(line, ',')
		isWhole := v == math.Trunc(v) && math.Abs(v) < 1<<53
		earlier := &written[math.Float64bits(v)*fibonacciHash>>56]
		switch {
		case isWhole:
			line = strconv.AppendInt(line, int64(v), 10) // far quicker, and keeps counts out of exponent form
		case earlier.value == v:
			line = append(line, line[earlier.from:earlier.to]...)
		default:
			earlier.value = v
			earlier.from = len(line)
			line = strconv.AppendFloat(line, v, 'g', -1, 64)
			earlier.to = len(line)
		}
	}
	return append(line, '\n')
}
