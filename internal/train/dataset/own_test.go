package dataset

import (
	"math"
	"testing"
)

func TestFoldsHaveOneSpelling(t *testing.T) {
	for cell, want := range map[string]string{"0": "0", "1.0": "1", "2,0": "2", "-1": "", "NaN": "", "n/a": "", "Fold  A": "fold a"} {
		if got := FoldName(cell); got != want {
			t.Errorf("%q is the fold %q, want %q", cell, got, want)
		}
	}
}

func FuzzOwnTable(f *testing.F) {
	f.Add("id;label;own_x;fold\na;A;0,5;1\nb;B;2;2\n")
	f.Add("label,own_x,split\nA,1e3,train\n")
	f.Fuzz(func(t *testing.T, text string) {
		set, err := parseCSV(t.Context(), []byte(text), t.TempDir())
		if err != nil || set.Own == nil {
			return
		}
		rows, err := set.Own.Numbers(ownColumnsOf(set.Own.header))
		if err == nil && len(rows) != len(set.Samples) {
			t.Fatalf("%d rows for %d samples", len(rows), len(set.Samples))
		}
		for _, row := range rows {
			for _, value := range row {
				if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
					t.Fatalf("the value %v", value)
				}
			}
		}
	})
}

func FuzzReadPredictions(f *testing.F) {
	f.Add("path,predicted,probability,malware_probability,verdict,fold\na,A,0.5,NaN,Benign,1\n")
	f.Fuzz(func(t *testing.T, text string) {
		predictions, _ := ReadPredictions(writeCSV(t, text))
		for _, p := range predictions {
			if min(p.Probability, p.Malice) < 0 || max(p.Probability, p.Malice) > 1 {
				t.Fatalf("%+v", p)
			}
		}
	})
}
