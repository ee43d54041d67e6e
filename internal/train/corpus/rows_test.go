package corpus

import (
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/describe"
)

func TestRowsComeBackExactly(t *testing.T) {
	all, _ := describe.ParseFeatures("sfta+miniature+gabor")
	some, _ := describe.ParseFeatures("gabor+sfta")
	values := func(entry int) []float32 {
		row := make([]float32, all.Len())
		for i := range row {
			row[i] = float32(entry) + 1/float32(i+1)
		}
		return row
	}
	c := &Corpus{Features: all}
	for i := range 5 {
		if err := c.add(Entry{Record: describe.Record{Values: values(i)}}); err != nil {
			t.Fatal(err)
		}
	}
	last := len(c.Entries) - 1
	if c.Entries[last].Values != nil {
		t.Error("the last entry's values are in memory")
	}
	for _, i := range []int{0, last - 1, last} {
		want := slices.Concat(values(i)[all.Named("gabor").Start:], values(i)[:all.Named("sfta").End])
		if got, err := c.Rows(some)(nil, i); err != nil || !slices.Equal(got, want) {
			t.Errorf("entry %d: got %v, %v, want %v", i, got, err, want)
		}
	}
}
