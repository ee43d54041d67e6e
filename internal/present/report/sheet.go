package report

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A sheet collects text for a terminal. Everything put on it is made safe.
type sheet struct{ strings.Builder }

func (s *sheet) line(format string, args ...any) {
	s.WriteString(Safe(fmt.Sprintf(format, args...)) + "\n")
}

// heading starts a section.
func (s *sheet) heading(format string, args ...any) {
	s.WriteByte('\n')
	s.line(format, args...)
}

// table writes indented columns: the first aligned left, the others right.
func (s *sheet) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(Safe(cell)))
		}
	}
	for _, row := range rows {
		line := fmt.Sprintf("  %-*s", widths[0], Safe(row[0]))
		for i, cell := range row[1:] {
			line += fmt.Sprintf("  %*s", widths[i+1], Safe(cell))
		}
		s.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// Percent writes a fraction as a percentage with one decimal.
func Percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }
