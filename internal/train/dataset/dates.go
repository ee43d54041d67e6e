package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A dateCell is a date as written, and its line.
type dateCell struct {
	line int
	text string
}

var (
	// plainDays can be read in one way only. Nobody puts the month first with dots.
	plainDays = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2006-01", "2.1.2006",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
	}
	dayFirstDays   = []string{"2/1/2006", "2-1-2006"}
	monthFirstDays = []string{"1/2/2006", "1-2-2006"}
	clocks         = []string{
		"", "T15:04:05Z07:00", "T15:04:05Z0700", "T15:04:05", "T15:04",
		" 15:04:05", " 15:04", " 15:04:05Z07:00", " 15:04:05Z07", " 15:04:05 Z0700", " 15:04:05 UTC", " 3:04:05 PM", " 3:04 PM",
	}
)

// unixDigits tells seconds since 1970 from 20240201, and from a spreadsheet's count of days.
const unixDigits = 9

// A dateParser tries layouts, starting with the one that last fitted.
type dateParser struct {
	layouts []string
	last    int
}

func newDateParser(days []string) *dateParser {
	var p dateParser
	for _, clock := range clocks {
		for _, day := range days {
			p.layouts = append(p.layouts, day+clock)
		}
	}
	return &p
}

func (p *dateParser) parse(text string) (time.Time, bool) {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil && len(text) >= unixDigits {
		return time.Unix(int64(seconds), 0).UTC(), true
	}
	for range p.layouts {
		if date, err := time.Parse(p.layouts[p.last], text); err == nil {
			return date.UTC(), true
		}
		p.last = (p.last + 1) % len(p.layouts)
	}
	return time.Time{}, false
}

// parseDates reads a column; a blank cell gives the zero time. A date such as
// 01/02/2024 is read in the order that the rest of the column proves, or refused.
func parseDates(cells []dateCell) ([]time.Time, error) {
	byDay, dayErr := parseDatesAs(cells, dayFirstDays)
	byMonth, monthErr := parseDatesAs(cells, monthFirstDays)
	// The order that gets further down the column is the one meant.
	if len(byMonth) > len(byDay) {
		return byMonth, monthErr
	}
	if len(byDay) > len(byMonth) || dayErr != nil {
		return byDay, dayErr
	}
	for i, cell := range cells {
		if !byDay[i].Equal(byMonth[i]) {
			return nil, fmt.Errorf("line %d: the date %q is ambiguous: write it as %s or %s",
				cell.line, cell.text, byDay[i].Format(time.DateOnly), byMonth[i].Format(time.DateOnly))
		}
	}
	return byDay, nil
}

// parseDatesAs reads plain dates and those in one order of day and month, up to the first that is neither.
func parseDatesAs(cells []dateCell, ordered []string) ([]time.Time, error) {
	parser := newDateParser(slices.Concat(ordered, plainDays))
	dates := make([]time.Time, len(cells))
	for i, cell := range cells {
		if cell.text == "" {
			continue
		}
		var ok bool
		dates[i], ok = parser.parse(strings.Join(strings.Fields(cell.text), " "))
		if !ok {
			return dates[:i], fmt.Errorf("line %d: cannot read the date %q: write all dates as YYYY-MM-DD", cell.line, cell.text)
		}
	}
	return dates, nil
}
