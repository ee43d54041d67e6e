package cli

import (
	"strings"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/result"
)

func TestWeakening(t *testing.T) {
	detector := func(malware int, recall, threshold float64) malgrain.ModelInfo {
		return malgrain.ModelInfo{
			Classes:    []malgrain.Class{{Label: "Alpha", Samples: malware}, {Label: "benign", Samples: 100}},
			Benign:     "benign",
			MaxFPR:     0.01,
			Recall:     recall,
			Thresholds: result.Thresholds{MaliciousAbove: threshold},
		}
	}
	familiesOnly := malgrain.ModelInfo{Classes: []malgrain.Class{{Label: "Alpha", Samples: 100}}, Recall: 1}
	for name, c := range map[string]struct {
		old, next malgrain.ModelInfo
		want      string
	}{
		"a far higher threshold":    {detector(100, 1, 0.5), detector(100, 1, 0.88), "would rise from 0.50 to 0.88"},
		"a slightly higher one":     {detector(100, 1, 0.83), detector(100, 1, 0.88), ""},
		"half the detections":       {detector(100, 0.9, 0.95), detector(100, 0.45, 0.99), "only 45"},
		"a few of a small model's":  {detector(12, 0.9, 0.9), detector(12, 0.6, 0.9), ""},
		"many new and hard samples": {detector(100, 0.9, 0.9), detector(300, 0.4, 0.9), ""},
		"no benign class any more":  {detector(100, 1, 0.9), familiesOnly, "no benign class"},
		"a large first benign one":  {familiesOnly, detector(100, 0.5, 0.9), ""},
	} {
		got := weakening(c.old, c.next)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
