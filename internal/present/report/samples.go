package report

import (
	"encoding/hex"
	"strconv"
	"time"

	"github.com/malgrain/malgrain/internal/train/table"
)

// SamplesHeader starts the CSV that says what each row of a .npy table is.
func SamplesHeader(hasFolds bool) string {
	header := "path,label,sha256,group,date,split,near_copy_group"
	if hasFolds {
		header += ",fold"
	}
	return header + "\n"
}

// AppendSample appends a line of that CSV.
func AppendSample(line []byte, s *table.Row, hasFolds bool) []byte {
	var sum, date, copyGroup string
	if !s.Date.IsZero() {
		date = s.Date.Format(time.RFC3339)
	}
	if s.CopyGroup > 0 { // without one, the hash is not known either
		sum = hex.EncodeToString(s.SHA256[:])
		copyGroup = strconv.Itoa(s.CopyGroup)
	}
	cells := []string{s.Path, s.Label, sum, s.Group, date, s.Split(), copyGroup}
	if hasFolds {
		cells = append(cells, s.Fold)
	}
	return append(appendCells(line, cells...), '\n')
}
