package dataset

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A numberReader reads the numbers of one table. A decimal comma is taken only where semicolons separate the cells,
// as spreadsheets pair the two, and never beside a decimal point, since one of them would then mark thousands.
type numberReader struct {
	delimiter          rune
	sawPoint, sawComma bool
}

func (n *numberReader) read(cell string) (float64, error) {
	if cell == "" {
		return 0, errors.New("the value is missing")
	}
	text := cell
	if n.delimiter == ';' {
		n.sawPoint = n.sawPoint || strings.Contains(cell, ".")
		n.sawComma = n.sawComma || strings.Contains(cell, ",")
		text = strings.Replace(cell, ",", ".", 1)
	}
	if n.sawPoint && n.sawComma {
		return 0, fmt.Errorf("%.40q: the numbers hold both points and commas: write them without marks for thousands", cell)
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) {
		return 0, fmt.Errorf("%.40q is not a number such as 1234.5", cell)
	}
	if math.Abs(value) > math.MaxFloat32 {
		return 0, fmt.Errorf("%.40q is too large", cell)
	}
	return value, nil
}
