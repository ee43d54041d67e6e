package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// The headings of each column, best first, as headingKey gives them.
var (
	pathHeadings  = []string{"path", "filepath", "relativepath", "fullpath", "imagepath", "samplepath", "file", "filename", "image", "imagename", "sample", "name"}
	labelHeadings = []string{"label", "family", "malwarefamily", "familyname", "class", "classname", "classlabel", "category", "target"}
	groupHeadings = []string{"group", "groupid", "nearcopygroup"}
	dateHeadings  = []string{"date", "firstseen"}
)

// columns says how to read a table. A column that it lacks is -1.
type columns struct {
	delimiter                rune
	path, label, group, date int
	split, fold              int
	width                    int // the cells that a row may have
	header                   row // with no cells if there is none; samples start after its line
}

func headingKey(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// matching returns the columns of r that have one of the headings, or its plural, best first.
func matching(r row, headings []string) []int {
	var found []int
	for _, heading := range headings {
		for column, cell := range r.cells {
			if key := headingKey(cell); key == heading || key == heading+"s" {
				found = append(found, column)
			}
		}
	}
	return found
}

// has reports whether r has a column with one of the headings.
func (r row) has(headings []string) bool { return len(matching(r, headings)) > 0 }

func (c columns) checkWidth(r row) error {
	if len(r.cells) > c.width {
		return fmt.Errorf("%d cells in a table of %d columns: name every column, and quote a cell that holds %q", len(r.cells), c.width, c.delimiter)
	}
	return nil
}

// isFiller reports a comment, or the header again, as in files that were joined.
func (c columns) isFiller(r row) bool {
	// A file's name may start with #, so a comment that the delimiter has split also needs a space.
	isComment := strings.HasPrefix(r.cell(0), "#") && len(r.cells) == 1 || strings.HasPrefix(r.cell(0), "# ")
	return isComment || slices.EqualFunc(r.cells, c.header.cells, strings.EqualFold)
}

// findHeader returns the first row that is a header under any delimiter. Failing that, it returns
// a row with no cells, and the delimiter that splits the most of the leading rows, with those.
func (t table) findHeader(isHeader func(row) bool) (header row, delimiter rune, split []row) {
	for _, d := range t.delimiters {
		rows := slices.DeleteFunc(leading(t.rows(d)), func(r row) bool { return len(r.cells) < 2 })
		if at := slices.IndexFunc(rows, isHeader); at >= 0 {
			return rows[at], d, rows[at+1:]
		}
		if len(rows) > len(split) {
			split = rows
			delimiter = d
		}
	}
	return row{}, delimiter, split
}

var errNoRows = errors.New("no rows with a path and a label, separated by a comma, a semicolon or a tab")

// findColumns looks for a header, and failing that for two bare columns.
func findColumns(t table, dir string, remarks *notes) (columns, error) {
	isHeader := func(r row) bool { return r.has(labelHeadings) && (r.has(pathHeadings) || isOwnHeader(r)) }
	header, delimiter, rows := t.findHeader(isHeader)
	if header.cells != nil {
		return headedColumns(header, delimiter, remarks)
	}
	return bareColumns(rows, delimiter, func(cell string) bool { return isFile(resolve(dir, cell)) }, remarks)
}

// A columnFinder finds columns by their headings, and keeps the first error.
type columnFinder struct {
	header  row
	remarks *notes
	err     error
}

// best returns the column with the best of the headings, or -1.
func (f *columnFinder) best(headings ...string) int {
	found := matching(f.header, headings)
	if len(found) == 0 {
		return -1
	}
	if len(found) > 1 {
		best := f.header.cells[found[0]]
		next := f.header.cells[found[1]]
		if headingKey(best) == headingKey(next) {
			f.err = cmp.Or(f.err, fmt.Errorf("line %d: two columns are called %q: rename one", f.header.line, best))
		}
		f.remarks.add("chose between columns", "%q over %q", best, next)
	}
	return found[0]
}

func headedColumns(header row, delimiter rune, remarks *notes) (columns, error) {
	find := columnFinder{header: header, remarks: remarks}
	c := columns{
		delimiter: delimiter, header: header, width: len(header.cells),
		path:  find.best(pathHeadings...),
		label: find.best(labelHeadings...),
		group: find.best(groupHeadings...),
		date:  find.best(dateHeadings...),
		split: find.best(splitHeadings...),
		fold:  find.best(foldHeadings...),
	}
	if c.path < 0 { // the rows of a table of own features need not be files
		c.path = find.best(slices.Concat([]string{"id"}, hashHeadings)...)
	}
	return c, find.err
}

func pathThenLabel(delimiter rune, width int) columns {
	return columns{delimiter: delimiter, width: width, path: 0, label: 1, group: -1, date: -1, split: -1, fold: -1}
}

// bareColumns reads a table with no known header. It must have two columns;
// the one that names more files, or else looks more like paths, holds the paths.
func bareColumns(rows []row, delimiter rune, isSample func(cell string) bool, remarks *notes) (columns, error) {
	if len(rows) == 0 {
		return columns{}, errNoRows
	}
	const nothingLikeAPath, dotted, slashed, existing = 0, 1, 2, 4
	likeness := func(cell string) int {
		switch {
		case isSample(cell):
			return existing
		case strings.ContainsAny(cell, `/\`):
			return slashed
		case strings.Contains(cell, "."):
			return dotted
		}
		return nothingLikeAPath
	}
	var votes [2]int
	for _, r := range rows {
		if len(r.cells) > 2 {
			return columns{}, fmt.Errorf(`line %d has %d columns, and no header says which is which: name two of them "path" and "label"`, r.line, len(r.cells))
		}
		votes[0] += likeness(r.cells[0])
		votes[1] += likeness(r.cells[1])
	}
	c := pathThenLabel(delimiter, 2)
	if votes[1] > votes[0] {
		c.path = 1
		c.label = 0
	}
	first := slices.IndexFunc(rows, func(r row) bool { return likeness(r.cells[c.path]) > nothingLikeAPath })
	switch first {
	case -1:
		return columns{}, fmt.Errorf(`line %d: neither %q nor %q names a file: add the header "path,label"`, rows[0].line, rows[0].cells[0], rows[0].cells[1])
	case 0:
		c.header.line = rows[0].line - 1
	default:
		c.header = rows[first-1]
		remarks.add("took unknown headings for path and label", "%q and %q on line %d", c.header.cells[c.path], c.header.cells[c.label], c.header.line)
	}
	return c, nil
}
