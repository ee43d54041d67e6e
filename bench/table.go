package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

// A table is printed as Markdown.
type table struct {
	name   string
	header string // the columns' titles, with " | " between them
	rows   []row
}

// A row's name is its first cells, and figures measures the others.
type row struct {
	name    string
	figures func() []string
}

// printTable measures the rows that were asked for, and returns the errors of those that failed.
func (b *bench) printTable(t table, out io.Writer) (failures []error) {
	heading := fmt.Sprintf("\n## %s\n\n| %s |\n%s|\n", t.name, t.header, strings.Repeat("| --- ", strings.Count(t.header, "|")+1))
	for _, r := range t.rows {
		if !b.wanted(t.name+": "+r.name) || b.ctx.Err() != nil {
			continue
		}
		figures, err := r.measure()
		if err != nil {
			figures, failures = []string{"FAILED"}, append(failures, fmt.Errorf("%s: %s: %w", t.name, r.name, err))
		}
		fmt.Fprintf(out, "%s| %s | %s |\n", heading, r.name, strings.Join(figures, " | "))
		heading = ""
	}
	return failures
}

func (r row) measure() (figures []string, err error) {
	defer func() {
		problem := recover()
		if f, ok := problem.(failure); ok {
			err = f.error
		} else if problem != nil {
			panic(problem)
		}
	}()
	return r.figures(), nil
}

// A timing is one run of some work. It is zero for a counterpart that was not given, whose cells stay empty.
type timing struct {
	Seconds    float64
	Prediction float64 // seconds, where Seconds is a classifier's training
	Accuracy   float64
	peak       int64 // bytes of memory, for a whole process
}

// A side does one side's work once.
type side func() timing

// A round of best is left out if the earlier ones took longer than its limit.
var roundLimits = []time.Duration{0, 15 * time.Second, 8 * time.Second, 3 * time.Second, 3 * time.Second}

// best runs two sides in turn, and keeps the least times and the greatest memory of each. The second may be nil.
func (b *bench) best(first, second side) (timing, timing) {
	var kept [2]timing
	start, making := time.Now(), b.making
	for round, limit := range roundLimits[:b.sized(len(roundLimits), 1)] {
		if round > 0 && time.Since(start)-(b.making-making) > limit {
			break
		}
		for i, s := range []side{first, second} {
			if s == nil {
				continue
			}
			t, old := s(), kept[i]
			if round > 0 {
				t.Seconds, t.Prediction, t.peak = min(t.Seconds, old.Seconds), min(t.Prediction, old.Prediction), max(t.peak, old.peak)
			}
			kept[i] = t
		}
	}
	return kept[0], kept[1]
}

// versus is a row of malgrain's time, a counterpart's, and the speed-up.
func (b *bench) versus(name string, ours, theirs side) row {
	return row{name, func() []string {
		o, t := b.best(ours, theirs)
		return compared(o.Seconds, t.Seconds)
	}}
}

func compared(ours, theirs float64) []string {
	return []string{duration(ours), duration(theirs), ratio(theirs, ours)}
}

// given returns s if the option that it needs was given.
func given(option string, s side) side {
	if option == "" {
		return nil
	}
	return s
}

// clock times work, which does count things, and returns the time of one. Short work is repeated, as in counterparts.py.
func (b *bench) clock(count int, work func()) timing {
	least := time.Duration(b.sized(50, 0)) * time.Millisecond
	start := time.Now()
	calls := 0
	for ; calls == 0 || time.Since(start) < least; calls++ {
		work()
	}
	return timing{Seconds: time.Since(start).Seconds() / float64(calls*count)}
}

func (t timing) memory() string {
	if t.peak == 0 {
		return ""
	}
	return commas(int(t.peak>>20)) + " MiB"
}

func duration(seconds float64) string {
	if seconds == 0 {
		return ""
	}
	units := []string{"s", "ms", "µs", "ns"}
	for ; seconds < 1 && len(units) > 1; units = units[1:] {
		seconds *= 1000
	}
	return threeDigits(seconds) + " " + units[0]
}

func ratio(a, b float64) string {
	if a == 0 {
		return ""
	}
	return threeDigits(a / b)
}

func threeDigits(x float64) string {
	return strconv.FormatFloat(x, 'f', min(max(2-int(math.Floor(math.Log10(x))), 0), 2), 64)
}

func commas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", commas(n/1000), n%1000)
}
