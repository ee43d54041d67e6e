package report

import (
	"fmt"
	"strconv"

	"github.com/malgrain/malgrain/result"
)

// A Tally counts the files that were given, by verdict. A resume journal holds it as JSON.
type Tally struct {
	Malicious  int `json:"malicious"`
	Suspicious int `json:"suspicious,omitempty"`
	Benign     int `json:"benign"`
	Unknown    int `json:"unknown"`
	Errors     int `json:"errors"`
	// Incomplete counts the flagged files that were not scanned in full.
	Incomplete int `json:"incomplete,omitempty"`
	// HoldingUnknown counts the files with the verdict error that hold an unknown one.
	HoldingUnknown int `json:"holding_unknown,omitempty"`
}

// Count adds one file.
func (t *Tally) Count(r result.Result) {
	switch r.Verdict {
	case result.Malicious:
		t.Malicious++
	case result.Suspicious:
		t.Suspicious++
	case result.Benign:
		t.Benign++
	case result.Unknown:
		t.Unknown++
	default:
		t.Errors++
	}
	if r.Verdict.IsFlagged() && r.Contains(func(inner result.Result) bool { return inner.Cause != "" }) {
		t.Incomplete++
	}
	if r.Verdict == result.Error && r.Contains(func(inner result.Result) bool { return inner.Verdict == result.Unknown }) {
		t.HoldingUnknown++
	}
}

func (t Tally) String() string {
	files := t.Malicious + t.Suspicious + t.Benign + t.Unknown + t.Errors
	text := fmt.Sprintf("%s: %d malicious, %d suspicious, %d benign, %d unknown, %s",
		Count(files, "file"), t.Malicious, t.Suspicious, t.Benign, t.Unknown, Count(t.Errors, "error"))
	if t.Incomplete > 0 {
		text += fmt.Sprintf("; %s could not be scanned in full", Count(t.Incomplete, "flagged file"))
	}
	return text
}

// Count returns a number with its noun, such as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
