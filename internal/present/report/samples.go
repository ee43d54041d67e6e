package report

import (
	"bufio"
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/malgrain/malgrain/internal/train/table"
)

// A sampleList is a table's writer that also says, in a CSV, what each row is.
type sampleList struct {
	values   table.Writer
	list     *bufio.Writer
	hasFolds bool
}

// WithSampleList returns a writer to values, such as a .npy table, that lists the rows' samples in list.
func WithSampleList(values table.Writer, list io.Writer, hasFolds bool) table.Writer {
	header := "path,label,sha256,group,date,split,near_copy_group"
	if hasFolds {
		header += ",fold"
	}
	w := sampleList{values, bufio.NewWriter(list), hasFolds}
	fmt.Fprintln(w.list, header) // the list keeps its first error
	return w
}

func (w sampleList) Close() error { return cmp.Or(w.values.Close(), w.list.Flush()) }

func (w sampleList) Write(s *table.Row) error {
	var sum, date, copyGroup string
	if !s.Date.IsZero() {
		date = s.Date.Format(time.RFC3339)
	}
	if s.CopyGroup > 0 { // without one, the hash is not known either
		sum = hex.EncodeToString(s.SHA256[:])
		copyGroup = strconv.Itoa(s.CopyGroup)
	}
	cells := []string{s.Path, s.Label, sum, s.Group, date, s.Split(), copyGroup}
	if w.hasFolds {
		cells = append(cells, s.Fold)
	}
	_, err := w.list.Write(append(appendCells(nil, cells...), '\n'))
	return cmp.Or(w.values.Write(s), err)
}
