package report

import (
	"encoding/hex"
	"strconv"
	"time"

	"github.com/malgrain/malgrain/internal/train/table"
)

// SamplesHeader starts the CSV that says what each row of a .npy table is.
const SamplesHeader = "path,label,sha256,group,date,split,near_copy_group\n"

// AppendSample appends a line of that CSV.
func AppendSample(line []byte, row *table.Row) []byte {
	var sum, date, copyGroup string
	if !row.Date.IsZero() {
		date = row.Date.Format(time.RFC3339)
	}
	if row.CopyGroup > 0 {
		sum, copyGroup = hex.EncodeToString(row.SHA256[:]), strconv.Itoa(row.CopyGroup)
	}
	return append(appendCells(line, row.Path, row.Label, sum, row.Group, date, row.Split(), copyGroup), '\n')
}
