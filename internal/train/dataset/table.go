package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// sepLine is how Excel is told a file's delimiter.
	sepLine = regexp.MustCompile(`(?i)^"?sep=(.)"?[,;\t ]*\n`)
	// commentedHeader finds quoted headings behind a #, which is how MalwareBazaar writes them.
	commentedHeader = regexp.MustCompile(`(?m)^#[ \t]*("\w+"[,;\t] *"\w+")`)
)

var errNotRegular = errors.New("not a regular file")

// headBytes is how much of a table tells what kind it is.
const headBytes = 64 << 10

// A table is the text of a CSV, with the delimiters that it may use. It is read afresh for each pass, so it may be of any size.
type table struct {
	content    *io.SectionReader
	head       string // stands for the first headSize bytes of the text
	headSize   int64
	delimiters []rune
}

// A row has at least one cell that is not blank, and none that is at its end. Cells are trimmed.
type row struct {
	line  int
	cells []string
}

// cell returns "" for a column that the row or the table lacks.
func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// value is cell, but "" for the words that tools write for a missing value.
func (r row) value(column int) string { return unlessMissing(r.cell(column)) }

func unlessMissing(cell string) string {
	switch strings.ToLower(cell) {
	case "-", "n/a", "#n/a", "na", "nan", "null":
		return ""
	}
	return cell
}

// openTable opens a text file of rows, which the caller must close.
func openTable(path string) (table, *os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return table{}, nil, err
	}
	if !info.Mode().IsRegular() {
		return table{}, nil, errNotRegular
	}
	file, err := os.Open(path)
	if err != nil {
		return table{}, nil, err
	}
	t, err := newTable(file, info.Size())
	if err != nil {
		file.Close()
		return table{}, nil, err
	}
	return t, file, nil
}

func newTable(content io.ReaderAt, size int64) (table, error) {
	t := table{content: io.NewSectionReader(content, 0, size), delimiters: []rune{'\t', ',', ';', '|'}}
	head, err := io.ReadAll(io.LimitReader(t.text(), headBytes))
	if err != nil {
		return table{}, err
	}
	t.head = commentedHeader.ReplaceAllString(string(head), "$1")
	t.headSize = int64(len(head))
	if strings.Contains(t.head, "\x00") {
		return table{}, errors.New("not UTF-8 text: unpack an archive first, and save labels as CSV UTF-8")
	}
	if match := sepLine.FindStringSubmatch(t.head); match != nil {
		t.delimiters = []rune(match[1])
		t.head = t.head[len(match[0])-1:] // its line end stays, so that line numbers hold
	}
	return t, nil
}

func (t table) text() io.Reader {
	encoded := io.NewSectionReader(t.content, 0, t.content.Size())
	rest := &lineFeeds{Reader: transform.NewReader(encoded, unicode.BOMOverride(transform.Nop))}
	_, _ = io.CopyN(io.Discard, rest, t.headSize) // rest keeps any error
	return io.MultiReader(strings.NewReader(t.head), rest)
}

// lineFeeds turns CR and CR LF into LF.
type lineFeeds struct {
	io.Reader
	afterCR bool
}

func (r *lineFeeds) Read(p []byte) (kept int, err error) {
	n, err := r.Reader.Read(p)
	for _, b := range p[:n] {
		if b == '\n' && r.afterCR {
			r.afterCR = false
			continue
		}
		r.afterCR = b == '\r'
		if r.afterCR {
			b = '\n'
		}
		p[kept] = b
		kept++
	}
	return kept, err
}

// rows yields the rows that are not blank, and an error for each that is malformed.
// An error for line 0 is a failure to read, and ends them.
func (t table) rows(delimiter rune) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		reader := csv.NewReader(t.text())
		reader.Comma = delimiter
		reader.FieldsPerRecord = -1
		reader.TrimLeadingSpace = delimiter != '\t' // it would swallow empty cells
		for {
			cells, err := reader.Read()
			if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
				if !yield(row{line: malformed.StartLine}, fmt.Errorf("line %d: %w", malformed.StartLine, malformed.Err)) {
					return
				}
				continue
			} else if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(row{}, err)
				}
				return
			}
			used := 0
			for i := range cells {
				cells[i] = unquote(strings.TrimSpace(cells[i]))
				if cells[i] != "" {
					used = i + 1
				}
			}
			if line, _ := reader.FieldPos(0); used > 0 && !yield(row{line, cells[:used]}, nil) {
				return
			}
		}
	}
}

// unquote removes the quotes that a spreadsheet keeps as text where a space came before them.
func unquote(cell string) string {
	if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		return cell[1 : len(cell)-1]
	}
	return cell
}

// leadingRows is how far into a table its header is sought.
const leadingRows = 50

// leading returns the well-formed rows among the first.
func leading(all iter.Seq2[row, error]) []row {
	var rows []row
	seen := 0
	for r, err := range all {
		if err == nil { // an error is reported later, if it lies below the header
			rows = append(rows, r)
		}
		seen++
		if seen == leadingRows {
			break
		}
	}
	return rows
}
