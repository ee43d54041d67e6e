package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/malgrain/malgrain/internal/file/source"
)

// maxCSVBytes is room for some millions of samples.
const maxCSVBytes = 512 << 20

func openCSV(ctx context.Context, path string, info fs.FileInfo) (*Set, error) {
	if !info.Mode().IsRegular() {
		return nil, errors.New("neither a folder nor a regular file")
	}
	if info.Size() > maxCSVBytes {
		return nil, fmt.Errorf("not a folder, and larger than the %d MiB that a label CSV may have", maxCSVBytes>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseCSV(ctx, content, filepath.Dir(path))
}

// csvReader gathers a Set from the rows of a table.
type csvReader struct {
	columns
	set     Set
	remarks notes
	dates   []dateCell     // one a sample
	indexOf map[string]int // each path's place among the samples
}

func parseCSV(ctx context.Context, content []byte, dir string) (*Set, error) {
	t, err := newTable(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	r := csvReader{set: Set{Dir: dir}, indexOf: map[string]int{}}
	r.columns, err = findColumns(t, dir, &r.remarks)
	if err != nil {
		return nil, err
	}
	r.set.Own = newOwnTable(r.columns)
	for next, err := range t.rows(r.delimiter) {
		if next.line <= r.header.line {
			r.notePreamble(next)
			continue
		}
		if err == nil {
			err = r.add(next)
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	if len(r.set.Samples) == 0 {
		return nil, fmt.Errorf("no samples after line %d", r.header.line)
	}
	if err := r.setDates(); err != nil {
		return nil, err
	}
	mergeSpellings(r.set.Samples, &r.remarks)
	r.set.Notes = r.remarks.lines()
	return &r.set, nil
}

// notePreamble mentions a skipped row, since it could be a sample that is out of place or lacks its label.
func (r *csvReader) notePreamble(skipped row) {
	if skipped.line < r.header.line || r.header.cells == nil {
		r.remarks.add("passed over rows above the table", "line %d", skipped.line)
	}
}

func (r *csvReader) add(next row) error {
	if r.isFiller(next) {
		return nil
	}
	name := next.cell(r.path)
	if r.path < 0 {
		name = RowName(len(r.set.Samples))
	}
	if err := r.check(next, name); err != nil {
		return fmt.Errorf("line %d: %w", next.line, err)
	}
	sample := Sample{Path: resolve(r.set.Dir, name), Label: next.cell(r.label), Group: next.value(r.group)}
	if source.IsStray(filepath.Base(sample.Path)) {
		r.remarks.add(strayTopic, "%q", name)
		return nil
	}
	if err := r.place(&sample, next); err != nil {
		return err
	}
	if at, repeated := r.indexOf[sample.Path]; repeated {
		return r.passOverRepeat(at, sample, next)
	}
	r.indexOf[sample.Path] = len(r.set.Samples)
	r.set.Samples = append(r.set.Samples, sample)
	r.dates = append(r.dates, dateCell{next.line, next.value(r.date)})
	r.set.Own.keep(next)
	return nil
}

// passOverRepeat refuses a second row for the sample at that place, unless it says the same.
func (r *csvReader) passOverRepeat(at int, again Sample, next row) error {
	first := r.set.Samples[at]
	firstLine := r.dates[at].line
	name := next.cell(r.path)
	switch {
	case LabelKey(first.Label) != LabelKey(again.Label):
		return fmt.Errorf("line %d: %q has the label %q, but %q on line %d", next.line, name, again.Label, first.Label, firstLine)
	case LabelKey(first.Group) != LabelKey(again.Group), r.dates[at].text != next.value(r.date):
		return fmt.Errorf("line %d: %q has another group or date on line %d", next.line, name, firstLine)
	case first.HeldOut != again.HeldOut, first.Fold != again.Fold:
		return fmt.Errorf("line %d: %q has another split or fold on line %d", next.line, name, firstLine)
	case r.set.Own != nil && !slices.Equal(r.set.Own.rows[at].cells, next.cells):
		return fmt.Errorf("line %d: %q has other values on line %d", next.line, name, firstLine)
	}
	r.remarks.add("passed over repeated rows", "line %d", next.line)
	return nil
}

func (r *csvReader) check(next row, name string) error {
	if err := r.checkWidth(next); err != nil {
		return err
	}
	label := next.cell(r.label)
	isUsableName := utf8.ValidString(name) || isFile(resolve(r.set.Dir, name))
	switch {
	case name == "":
		return errors.New("the path is missing")
	case label == "":
		return fmt.Errorf("the label of %q is missing", name)
	case !utf8.ValidString(label), !isUsableName:
		return errors.New("not UTF-8 text: save the file as CSV UTF-8")
	}
	return nil
}

func (r *csvReader) setDates() error {
	if r.date < 0 {
		return nil
	}
	dates, err := parseDates(r.dates)
	if err != nil {
		return err
	}
	for i, date := range dates {
		r.set.Samples[i].Date = date
		if date.IsZero() {
			r.remarks.add("cannot split by date, because some samples have none", "line %d", r.dates[i].line)
		}
	}
	return nil
}

// resolve returns the path of the file that a cell of a CSV in dir names.
func resolve(dir, name string) string {
	join := func(name string) string {
		if filepath.IsAbs(name) {
			return filepath.Clean(name)
		}
		return filepath.Join(dir, name)
	}
	path := join(name)
	if strings.Contains(name, `\`) && !isFile(path) {
		return join(strings.ReplaceAll(name, `\`, "/"))
	}
	if path == "-" { // which a reader would take for standard input
		return "." + separator + path
	}
	return path
}
