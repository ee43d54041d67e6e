package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain/result"
)

// benign is the class that some label files give by their conventions, and not in so many words.
const benign = "benign"

// ErrLabelColumn asks which column holds the labels.
var ErrLabelColumn = errors.New("no column is plainly the label")

// The further headings of a label file.
var (
	nameHeadings   = slices.Concat(pathHeadings, []string{"id"})
	hashHeadings   = []string{"sha256", "sha256hash", "sha1", "sha1hash", "md5", "md5hash", "sha", "hash", "filehash"}
	familyHeadings = []string{"family", "malwarefamily", "familyname", "avclass", "signature"}
	seenHeadings   = []string{"firstseenutc", "firstsubmissiondate", "appeared", "timestamp"}
)

var (
	hexRun = regexp.MustCompile(`[0-9a-f]{32,}`)
	// flagClasses gives the class for each value of a column that only tells malware from benign files. EMBER's -1 is neither.
	flagClasses = map[string]string{
		"0": benign, "0.0": benign, "benign": benign, "1": result.NoFamily, "1.0": result.NoFamily, "malware": result.NoFamily, "malicious": result.NoFamily,
		"-1": "", "-1.0": "", "": "",
	}
)

// isHash reports an MD5, a SHA-1 or a SHA-256 in hex.
func isHash(text string) bool {
	return slices.Contains([]int{32, 40, 64}, len(text)) && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

// A labelTable is a label file whose columns are known.
type labelTable struct {
	columns // path is any kind of name, or -1 if there are only hashes
	rows    iter.Seq2[row, error]
	hashes  []int
	// flag is a column that may only tell malware from benign files, and family then names the malware.
	// flag becomes -1 at the first row that shows otherwise.
	flag, family int
	blank        string // the class of a row with no label
}

// openLabelTable finds the columns. column, if set, is the heading of the labels.
func openLabelTable(t table, column string, isSample func(cell string) bool, remarks *notes) (*labelTable, error) {
	l := &labelTable{flag: -1, family: -1}
	labels := slices.Concat(labelHeadings, []string{"avclass", "signature"})
	if column != "" {
		labels = []string{headingKey(column)}
	}
	first, err := l.findHeader(t, labels, isSample)
	if err != nil {
		return nil, err
	}
	if l.header.cells == nil {
		return l, l.findBare(first, column, isSample, remarks)
	}

	find := columnFinder{header: l.header, remarks: remarks}
	findLabel := columnFinder{header: l.header, remarks: new(notes)} // the join's note names it
	l.width = len(l.header.cells)
	l.hashes = matching(l.header, hashHeadings)
	l.path = find.best(nameHeadings...)
	l.label = findLabel.best(labels...)
	l.group = find.best(groupHeadings...)
	l.date = find.best(slices.Concat(dateHeadings, seenHeadings)...)
	l.split = find.best(splitHeadings...)
	l.fold = find.best(foldHeadings...)
	for _, r := range first {
		for column, cell := range r.cells {
			if l.path < 0 && l.hashes == nil && column != l.label && isSample(cell) {
				l.path = column
			}
		}
	}
	switch {
	case find.err != nil, findLabel.err != nil:
		return nil, cmp.Or(find.err, findLabel.err)
	case l.label < 0 && column != "":
		return nil, fmt.Errorf("no column is called %q: the columns are %.500q", column, strings.Join(l.header.cells, ", "))
	case l.label < 0:
		return nil, fmt.Errorf("%w: the columns are %.500q", ErrLabelColumn, strings.Join(l.header.cells, ", "))
	case l.path < 0 && l.hashes == nil:
		return nil, errors.New(`no column names the samples: call one "path", "name" or "sha256"`)
	}
	l.findConventions(column != "")
	return l, nil
}

// findHeader also returns the first rows. The header has no cells if there is none.
func (l *labelTable) findHeader(t table, labels []string, isSample func(cell string) bool) (first []row, err error) {
	if t.isJSON() {
		l.header, l.rows, err = t.jsonLines()
		if err != nil {
			return nil, err
		}
		return leading(l.rows), nil
	}
	if !strings.ContainsAny(t.head, string(t.delimiters)) {
		t.delimiters = []rune{' '}
	}
	// A title or a sample's row may hold one known word, so a row with two comes first.
	l.header, l.delimiter, first = t.findHeader(func(r row) bool {
		hasTwo := r.has(slices.Concat(labels, labelHeadings)) && r.has(slices.Concat(hashHeadings, nameHeadings))
		return hasTwo && !slices.ContainsFunc(r.cells, isSample)
	})
	if l.header.cells == nil {
		l.header, l.delimiter, first = t.findHeader(func(r row) bool {
			hasOne := r.has(labels) || len(r.cells) > 2 && r.has(hashHeadings)
			return hasOne && !slices.ContainsFunc(r.cells, isSample)
		})
	}
	l.rows = t.rows(l.delimiter)
	return first, nil
}

// findBare reads a table with no known header: two columns or, as AVClass writes, a hash, a family and anything else.
func (l *labelTable) findBare(first []row, column string, isSample func(string) bool, remarks *notes) (err error) {
	if column != "" {
		return fmt.Errorf("no column is called %q in the first %d rows", column, leadingRows)
	}
	at := slices.IndexFunc(first, func(r row) bool { return isHash(r.cells[0]) })
	mayHaveHeader := at > 0 && len(first[at-1].cells) == 2
	if at < 0 || mayHaveHeader {
		l.columns, err = bareColumns(first, l.delimiter, isSample, remarks)
		return err
	}
	for _, r := range first[at:] {
		_, notANumber := strconv.Atoi(r.cells[1])
		isAsAVClassWrites := l.delimiter == '\t' && notANumber != nil && !isHash(r.cells[1])
		if len(r.cells) > 2 && !isAsAVClassWrites {
			return fmt.Errorf(`line %d has %d columns, and no header says which is the label: add one, such as "hash,count,label"`, r.line, len(r.cells))
		}
	}
	l.columns = pathThenLabel(l.delimiter, headBytes)
	l.header.line = first[at].line - 1
	return nil
}

// findConventions recognises the layouts in which a label means more than it says.
func (l *labelTable) findConventions(isChosen bool) {
	first := (&columnFinder{header: l.header, remarks: new(notes)}).best
	has := func(heading string) bool { return first(heading) >= 0 }
	switch {
	case l.label == first("family") && has("sha") && has("timestamp"): // BODMAS
		l.blank = benign
	case l.label == first("signature") && has("sha256hash"): // MalwareBazaar, which holds only malware
		l.blank = result.NoFamily
	case isChosen && l.label != first("label"):
		l.flag = first("label")
		l.family = l.label
	case first(familyHeadings...) >= 0 || has("appeared"): // EMBER, whose first release has no families
		l.flag = first("label")
		if !isChosen {
			l.family = first(familyHeadings...)
		}
	}
}

// classIn returns the class that a row names in a column, or "".
func classIn(r row, column int) string {
	if strings.HasPrefix(strings.ToLower(r.cell(column)), "singleton:") { // AVClass found no family
		return result.NoFamily
	}
	return r.value(column)
}

// checkFlag gives up the flag column if r does not fit it. Classes may well be numbered from 0.
func (l *labelTable) checkFlag(r row) {
	class, known := flagClasses[LabelKey(classIn(r, l.flag))]
	family := LabelKey(classIn(r, l.family))
	isBenignWithAFamily := class == benign && family != "" && family != benign
	if !known || isBenignWithAFamily {
		l.flag = -1
	}
}

// class is empty for a row that gives none. It holds once checkFlag has seen every row.
func (l *labelTable) class(r row) string {
	if l.flag < 0 {
		return cmp.Or(classIn(r, l.label), l.blank)
	}
	class := flagClasses[LabelKey(classIn(r, l.flag))]
	if class == result.NoFamily {
		return cmp.Or(classIn(r, l.family), class)
	}
	return class
}

// agree reports whether two rows give one place and one class, whatever becomes of the flag column.
func (l *labelTable) agree(a, b row) bool {
	differs := func(column int) bool { return LabelKey(classIn(a, column)) != LabelKey(classIn(b, column)) }
	return l.placeAlike(a, b) && !slices.ContainsFunc([]int{l.label, l.flag, l.family}, differs)
}

// source says where the classes came from.
func (l *labelTable) source() string {
	switch {
	case l.header.cells == nil:
		return fmt.Sprintf("column %d", l.label+1)
	case l.flag >= 0 && l.family >= 0:
		return fmt.Sprintf("the columns %q and %q", l.header.cell(l.flag), l.header.cell(l.family))
	}
	return fmt.Sprintf("the column %q", l.header.cell(l.label))
}

// identity returns what a row says that its sample is: a name, hashes in lower case, or both.
func (l *labelTable) identity(r row) (name string, hashes []string) {
	for _, column := range l.hashes {
		if cell := r.cell(column); isHash(cell) {
			hashes = append(hashes, strings.ToLower(cell))
		} else if l.path < 0 { // some call any identifier a hash
			name = cmp.Or(name, r.value(column))
		}
	}
	name = cmp.Or(r.cell(l.path), name)
	if isHash(name) && hashes == nil {
		return "", []string{strings.ToLower(name)}
	}
	return name, hashes
}
