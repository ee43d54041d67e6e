package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain/result"
)

// A Format is a way to write scan results, one line each.
type Format string

// The formats.
const (
	Text  Format = "text"
	JSONL Format = "jsonl"
	CSV   Format = "csv"
)

// resultColumns names the values that resultCells gives.
var resultColumns = []string{
	"path", "sha256", "size", "input", "verdict", "family", "reason", "warnings",
	"label1", "probability1", "label2", "probability2", "label3", "probability3",
	"allowed", "model", "type", "malware_probability",
}

func resultCells(r result.Result) []string {
	candidates := make([]string, 6)
	for i, c := range r.Candidates {
		candidates[2*i] = c.Label
		candidates[2*i+1] = number(c.Probability)
	}
	score := ""
	if r.MalwareProbability != nil {
		score = number(*r.MalwareProbability)
	}
	return slices.Concat(
		[]string{r.Path, r.SHA256, strconv.FormatInt(r.Size, 10), string(r.Input), string(r.Verdict), r.Family, r.Reason, strings.Join(r.Warnings, " | ")},
		candidates,
		[]string{strconv.FormatBool(r.Allowed), r.Model, string(r.Type), score},
	)
}

func number(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// Header returns what comes before the first result.
func (f Format) Header() []byte { return f.headerOf(resultColumns...) }

// Append appends one result's line.
func (f Format) Append(line []byte, r result.Result) ([]byte, error) {
	switch f {
	case JSONL:
		return AppendJSON(line, r)
	case CSV:
		line = appendCells(line, resultCells(r)...)
	default:
		line = append(line, Safe(sentence(r))...)
	}
	return append(line, '\n'), nil
}

// Outcome gives "PATH: VERDICT, FAMILY (MEMBER: JUDGE: REASON)", without the parts that do not apply.
func Outcome(r result.Result) string {
	verdict := string(r.Verdict)
	if r.Family != "" {
		verdict += ", " + r.Family
	} else if r.Verdict == result.Malicious && len(r.Candidates) > 0 {
		verdict += ", family unsure"
	}
	why := Why(r)
	if len(r.Findings) > 0 { // no other reason quotes the file
		why = Defang(why)
	}
	return r.Path + ": " + verdict + " (" + why + ")"
}

// sentence is Outcome with the warnings.
func sentence(r result.Result) string {
	text := Outcome(r)
	if r.Verdict == result.Benign { // its warnings are those of models that abstained
		return text
	}
	for _, warning := range r.Warnings {
		text += " [" + warning + "]"
	}
	return text
}

// Why gives the member and the judge that decided a result, where there are such, and the reason.
func Why(r result.Result) string {
	var parts []string
	reason := r.Reason
	if r.DecidedBy != "" {
		parts = append(parts, strings.TrimPrefix(r.DecidedBy, r.Path+"!/"))
		reason = strings.TrimPrefix(reason, r.DecidedBy+": ")
	}
	if r.Judge != "" && !r.Allowed && !r.Denied { // a list's reason names it
		parts = append(parts, r.Judge)
	}
	return strings.Join(append(parts, reason), ": ")
}
