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
	line = appendCells(line, row.Path, row.Label)
	// Shares of small counts recur in a row, and copying their digits is far quicker than finding them.
	var written [256]struct {
		value    float64
		from, to int
	}
	for _, v := range row.Values {
		if line = append(line, ','); v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			line = strconv.AppendInt(line, int64(v), 10) // far quicker, and keeps counts out of exponent form
		} else if earlier := &written[math.Float64bits(v)*0x9e3779b97f4a7c15>>56]; earlier.value == v {
			line = append(line, line[earlier.from:earlier.to]...)
		} else {
			earlier.value, earlier.from = v, len(line)
			line = strconv.AppendFloat(line, v, 'g', -1, 64)
			earlier.to = len(line)
		}
	}
	return append(line, '\n')
}
