package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/malgrain/malgrain/eval"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/present/chart"
	"github.com/malgrain/malgrain/result"
)

// A Table has a heading for its rows' labels, and then one for each column of cells.
type Table struct {
	Head []string
	Rows []Row
}

// A Row has a cell in each column.
type Row struct {
	Label string
	Cells []Cell
	// IsFooter sets it apart from the rows above, which it sums up or puts in scale.
	IsFooter bool
}

// A Cell is a text, and the bar that would show it.
type Cell struct {
	Text string
	bar  chart.Bar
}

func newTable(head ...string) *Table { return &Table{Head: head} }

func (t *Table) add(label string, cells ...Cell) {
	for len(cells) < len(t.Head)-1 {
		cells = append(cells, textCell(""))
	}
	t.Rows = append(t.Rows, Row{Label: label, Cells: cells})
}

func (t *Table) addFooter(label string, cells ...Cell) {
	t.add(label, cells...)
	t.Rows[len(t.Rows)-1].IsFooter = true
}

// StartsFooter reports whether a row is the first of the footers.
func (t *Table) StartsFooter(row int) bool {
	return row > 0 && t.Rows[row].IsFooter && !t.Rows[row-1].IsFooter
}

// texts returns the headings, and then each row.
func (t *Table) texts() [][]string {
	rows := [][]string{t.Head}
	for _, r := range t.Rows {
		row := []string{r.Label}
		for _, cell := range r.Cells {
			row = append(row, cell.Text)
		}
		rows = append(rows, row)
	}
	return rows
}

// keeping returns the labels and those columns of cells, counted from 0, for which keep is true.
func (t *Table) keeping(keep func(column int) bool) *Table {
	kept := &Table{Head: []string{t.Head[0]}}
	for _, r := range t.Rows {
		kept.Rows = append(kept.Rows, Row{Label: r.Label, IsFooter: r.IsFooter})
	}
	for column, heading := range t.Head[1:] {
		if !keep(column) {
			continue
		}
		kept.Head = append(kept.Head, heading)
		for n, r := range t.Rows {
			kept.Rows[n].Cells = append(kept.Rows[n].Cells, r.Cells[column])
		}
	}
	return kept
}

func (t *Table) only(headings ...string) *Table {
	return t.keeping(func(column int) bool { return slices.Contains(headings, t.Head[1+column]) })
}

func (t *Table) withoutBlankColumns() *Table {
	return t.keeping(func(column int) bool {
		return slices.ContainsFunc(t.Rows, func(r Row) bool { return r.Cells[column].Text != "" && r.Cells[column].Text != noFigure })
	})
}

func (t *Table) rowsWhere(keep func(Row) bool) *Table {
	return &Table{Head: t.Head, Rows: slice.Filter(t.Rows, keep)}
}

func (t *Table) withoutFooters() *Table { return t.rowsWhere(func(r Row) bool { return !r.IsFooter }) }

// Parts divides a table that is too wide for a sheet of paper into tables that each have the rows' labels.
func (t *Table) Parts() []*Table { return t.partsBy(utf8.RuneCountInString) }

// partsBy is Parts, given how many characters a text is printed with.
func (t *Table) partsBy(widthOf func(text string) int) []*Table {
	const paperWidth, gap = 120, 3 // in characters
	widths := make([]int, len(t.Head))
	for _, row := range t.texts() {
		for column, text := range row {
			widths[column] = max(widths[column], gap+min(widthOf(text), maxCellText))
		}
	}
	var parts []*Table
	for from := 0; from < len(t.Head)-1; {
		to := from + 1
		used := widths[0] + widths[1+from]
		for to < len(t.Head)-1 && used+widths[1+to] <= paperWidth {
			used += widths[1+to]
			to++
		}
		parts = append(parts, t.keeping(func(column int) bool { return from <= column && column < to }))
		from = to
	}
	return parts
}

// maxCellText is how many characters of a cell are printed on paper.
const maxCellText = 44

// bars charts the table: a group for each row, and a series for each of the first columns.
func (t *Table) bars(axis string) chart.Bars {
	shown := t.keeping(func(column int) bool { return column < chart.MaxSeries })
	b := chart.Bars{Axis: axis}
	for _, heading := range shown.Head[1:] {
		b.Series = append(b.Series, Safe(heading))
	}
	for _, r := range shown.Rows {
		group := chart.Group{Label: Safe(r.Label)}
		for _, cell := range r.Cells {
			group.Bars = append(group.Bars, cell.bar)
		}
		b.Groups = append(b.Groups, group)
	}
	return b
}

// noFigure stands where there were no samples to measure.
const noFigure = "-"

func textCell(text string) Cell { return Cell{Text: text, bar: chart.Bar{Value: math.NaN()}} }

func valueCell(value float64, text string) Cell {
	if math.IsNaN(value) {
		return textCell(noFigure)
	}
	return Cell{Text: text, bar: chart.Bar{Value: value, Text: text}}
}

func countCell(n int) Cell { return valueCell(float64(n), strconv.Itoa(n)) }

func rateCell[T float64 | result.Rate](rate T) Cell {
	return valueCell(float64(rate), Percent(float64(rate)))
}

func areaCell(area result.Rate) Cell { return valueCell(float64(area), fmt.Sprintf("%.3f", area)) }

// intervalCell takes nil for a rate that some folds lack.
func intervalCell(i *eval.Interval) Cell {
	if i == nil {
		return textCell(noFigure)
	}
	cell := rateCell(i.Mean)
	cell.Text += fmt.Sprintf(" (%.1f to %.1f)", 100*i.Low, 100*i.High)
	cell.bar.Low = i.Low
	cell.bar.High = i.High
	return cell
}
