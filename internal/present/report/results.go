package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain"
)

// A Format is a way to write scan results, one line each.
type Format string

// The formats.
const (
	Text  Format = "text"
	JSONL Format = "jsonl"
	CSV   Format = "csv"
)

// Header returns what comes before the first result.
func (f Format) Header() []byte {
	if f != CSV {
		return nil
	}
	return []byte("path,sha256,size,input,verdict,family,reason,warnings,label1,probability1,label2,probability2,label3,probability3,allowed,model,type,malware_probability\n")
}

// Append appends one result's line.
func (f Format) Append(line []byte, r malgrain.Result) ([]byte, error) {
	switch f {
	case JSONL:
		return AppendJSON(line, r)
	case CSV:
		candidates, probability := make([]string, 6), ""
		if r.MalwareProbability != nil {
			probability = number(*r.MalwareProbability)
		}
		for i, c := range r.Candidates {
			candidates[2*i], candidates[2*i+1] = c.Label, number(c.Probability)
		}
		line = appendCells(line, r.Path, r.SHA256, strconv.FormatInt(r.Size, 10), string(r.Input), string(r.Verdict), r.Family, r.Reason, strings.Join(r.Warnings, " | "))
		line = appendCells(append(line, ','), append(candidates, strconv.FormatBool(r.Allowed), r.Model, string(r.Type), probability)...)
		return append(line, '\n'), nil
	}
	return append(append(line, Safe(sentence(r))...), '\n'), nil
}

func number(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

func sentence(r malgrain.Result) string {
	text := r.Path + ": " + string(r.Verdict)
	switch {
	case r.Allowed:
		text += " (on the allow list)"
	case r.Family != "" && len(r.Candidates) > 0:
		text += fmt.Sprintf(", %s (%s)", r.Family, likelihood(r.Candidates[0].Probability))
	case r.Verdict == malgrain.Malicious && len(r.Candidates) > 0:
		text += ", family unsure"
	case r.Reason != "":
		text += " (" + r.Reason + ")"
	}
	for _, warning := range r.Warnings {
		text += " [" + warning + "]"
	}
	return text
}

// likelihood never rounds up to certainty.
func likelihood(p float64) string { return fmt.Sprintf("%.0f%%", min(100*p, 99)) }

// A Tally counts results by verdict.
type Tally struct {
	Malicious int `json:"malicious"`
	Benign    int `json:"benign"`
	Unknown   int `json:"unknown"`
	Errors    int `json:"errors"`
}

// Count adds one result.
func (t *Tally) Count(v malgrain.Verdict) {
	switch v {
	case malgrain.Malicious:
		t.Malicious++
	case malgrain.Benign:
		t.Benign++
	case malgrain.Unknown:
		t.Unknown++
	default:
		t.Errors++
	}
}

func (t Tally) String() string {
	return fmt.Sprintf("%s: %d malicious, %d benign, %d unknown, %s",
		Count(t.Malicious+t.Benign+t.Unknown+t.Errors, "sample"), t.Malicious, t.Benign, t.Unknown, Count(t.Errors, "error"))
}

// Count returns a number with its noun, such as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
