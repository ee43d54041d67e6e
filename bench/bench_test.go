package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	launchIfAsked()
	os.Exit(m.Run())
}

func TestEveryTableCanBeMeasured(t *testing.T) {
	var printed strings.Builder
	needsOneBuild := func(row string) bool { return !strings.Contains(row, "noasm") }
	if err := run(t.Context(), options{quick: true, wanted: needsOneBuild}, &printed); err != nil {
		t.Fatalf("%v\n%s", err, &printed)
	}
	tables := regexp.MustCompile(`(?m)(^\|.*\n)+`).FindAllString(printed.String(), -1)
	if len(tables) != 9 {
		t.Errorf("got %d tables:\n%s", len(tables), &printed)
	}
	for _, table := range tables {
		header, _, _ := strings.Cut(table, "\n")
		for line := range strings.Lines(table) {
			if strings.Count(line, "|") != strings.Count(header, "|") {
				t.Errorf("%q does not fit under %q", line, header)
			}
		}
	}
}

func TestBestKeepsTheLeastTimeAndTheMostMemory(t *testing.T) {
	runs := []timing{{Seconds: 3, peak: 1}, {Seconds: 1, peak: 2}, {Seconds: 2, peak: 9}, {Seconds: 4, peak: 3}, {Seconds: 5, peak: 1}}
	got, absent := new(bench).best(func() (next timing) {
		next, runs = runs[0], runs[1:]
		return next
	}, nil)
	if got != (timing{Seconds: 1, peak: 9}) || absent != (timing{}) {
		t.Errorf("got %+v and %+v", got, absent)
	}
}

func TestCells(t *testing.T) {
	got := strings.Join(append(compared(0.0004567, 125.2), append(compared(1.5, 0), ratio(1, 2), commas(1_002_003))...), "|")
	if want := "457 µs|125 s|274141|1.50 s|||0.50|1,002,003"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
