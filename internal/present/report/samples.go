package report

import (
	"encoding/hex"
	"strconv"
	"time"
)

// A SampleLine says what one row of a .npy table is.
type SampleLine struct {
	Path, Label, Group, Split, Fold string
	Date                            time.Time // zero if unknown
	SHA256                          [32]byte
	CopyGroup                       int // 0 if neither it nor the hash is known
}

// SamplesHeader starts the CSV of those lines.
func SamplesHeader(hasFolds bool) string {
	header := "path,label,sha256,group,date,split,near_copy_group"
	if hasFolds {
		header += ",fold"
	}
	return header + "\n"
}

// AppendSample appends a line of that CSV.
func AppendSample(line []byte, s SampleLine, hasFolds bool) []byte {
	var sum, date, copyGroup string
	if !s.Date.IsZero() {
		date = s.Date.Format(time.RFC3339)
	}
	if s.CopyGroup > 0 {
		sum = hex.EncodeToString(s.SHA256[:])
		copyGroup = strconv.Itoa(s.CopyGroup)
	}
	cells := []string{s.Path, s.Label, sum, s.Group, date, s.Split, copyGroup}
	if hasFolds {
		cells = append(cells, s.Fold)
	}
	return append(appendCells(line, cells...), '\n')
}
