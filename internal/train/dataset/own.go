package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain/input"
)

// An OwnTable is the rows of a label file that also holds the user's own features. It has a row for each sample of its Set.
type OwnTable struct {
	columns
	rows []row
}

// OwnColumns names the own features in a label file, as columnName spells them. It reads only the file's start.
func OwnColumns(path string) ([]string, error) {
	t, file, err := openTable(path)
	if errors.Is(err, errNotRegular) { // such as a folder
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("data set %q: %w", path, err)
	}
	defer file.Close()
	header, _, _ := t.findHeader(isOwnHeader)
	return ownColumnsOf(header), nil
}

func isOwnHeader(r row) bool {
	holdsNumber := slices.ContainsFunc(r.cells, func(cell string) bool {
		_, err := strconv.ParseFloat(cell, 64)
		return err == nil
	})
	return !holdsNumber && len(ownColumnsOf(r)) > 0
}

func ownColumnsOf(header row) []string {
	var own []string
	for _, heading := range header.cells {
		if name := columnName(heading); strings.HasPrefix(name, input.OwnPrefix) {
			own = append(own, name)
		}
	}
	return own
}

// columnName spells a heading in lower case, with underscores for spaces.
func columnName(heading string) string {
	return strings.Join(strings.Fields(strings.ToLower(heading)), "_")
}

// newOwnTable returns nil if the header names no own features.
func newOwnTable(c columns) *OwnTable {
	if !isOwnHeader(c.header) {
		return nil
	}
	return &OwnTable{columns: c}
}

// keep adds the row of the next sample. A nil table keeps nothing.
func (t *OwnTable) keep(r row) {
	if t != nil {
		t.rows = append(t.rows, r)
	}
}

// HasNames reports whether any column names the samples.
func (t *OwnTable) HasNames() bool { return t.path >= 0 }

// Name returns what the table calls a sample, which need not be a file.
func (t *OwnTable) Name(sample int) string {
	return cmp.Or(t.rows[sample].cell(t.path), RowName(sample))
}

// RowName names a sample of a table that has no paths. Rows count from 0, as in pandas.
func RowName(sample int) string { return strconv.Itoa(sample) }

// Locate returns where the named columns are.
func (t *OwnTable) Locate(names []string) ([]int, error) {
	places := map[string][]int{}
	for column, heading := range t.header.cells {
		name := columnName(heading)
		places[name] = append(places[name], column)
	}
	var found []int
	for _, name := range names {
		switch len(places[name]) {
		case 0:
			return nil, fmt.Errorf("it lacks the column %s", name)
		case 1:
			found = append(found, places[name][0])
		default:
			return nil, fmt.Errorf("line %d: two columns are called %q: rename one", t.header.line, name)
		}
	}
	return found, nil
}

// Numbers returns each sample's values in the named columns.
func (t *OwnTable) Numbers(names []string) ([][]float32, error) {
	places, err := t.Locate(names)
	if err != nil {
		return nil, err
	}
	reader := numberReader{delimiter: t.delimiter}
	var all [][]float32
	for _, r := range t.rows {
		values := make([]float32, len(places))
		for i, column := range places {
			value, err := reader.read(r.cell(column))
			if err != nil {
				return nil, fmt.Errorf("line %d, column %q: %w", r.line, names[i], err)
			}
			values[i] = float32(value)
		}
		all = append(all, values)
	}
	return all, nil
}
