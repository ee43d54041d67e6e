package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain"
	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

var hostileText = rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("=+-@ ,;\"'\t\r\n\x1b\x7f\u009b\u202e\U000e0001aé!"))))

func steers(text string) bool {
	return !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) })
}

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{`café 样本!\a`: `café 样本!\a`, "a\x1b[2J\n": `a\x1b[2J\n`, "\xff\u202e": `\xff\u202e`} {
		if got := Safe(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTextAndJSONStayOnOneHarmlessLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := malgrain.Result{Path: hostileText.Draw(t, "path"), Reason: hostileText.Draw(t, "reason")}
		for _, format := range []Format{Text, JSONL} {
			line, err := format.Append(nil, r)
			if err != nil || steers(strings.TrimSuffix(string(line), "\n")) {
				t.Fatalf("%s: %q, %v", format, line, err)
			}
			var back malgrain.Result
			if format == JSONL && (json.Unmarshal(line, &back) != nil || back.Path != r.Path) {
				t.Fatalf("%q reads back as %q", line, back.Path)
			}
		}
	})
}

func TestCSVKeepsItsColumnsAndHoldsNoFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := malgrain.Result{Path: hostileText.Draw(t, "path"), Candidates: []malgrain.Candidate{{Label: hostileText.Draw(t, "label"), Probability: 1}}}
		file, _ := CSV.Append(CSV.Header(), r)
		rows, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
		if err != nil || len(rows) != 2 {
			t.Fatalf("%q: %v", file, err)
		}
		for _, cell := range rows[1] {
			if cell = strings.TrimSpace(cell); len(cell) > 1 && strings.ContainsAny(cell[:1], "=+-@") {
				t.Fatalf("the cell %q is a formula", cell)
			}
		}
		if got := strings.TrimPrefix(rows[1][0], "'"); !steers(r.Path) && got != strings.TrimPrefix(r.Path, "'") {
			t.Fatalf("%q reads back as %q", r.Path, got)
		}
	})
}

func TestFeaturesReadBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.Float64().Draw(t, "value")
		line := AppendFeatures(nil, malgrain.Row{Values: []float64{value}})
		if back, err := strconv.ParseFloat(strings.Trim(string(line), ",\n"), 64); err != nil || back != value {
			t.Fatalf("%v was written as %q", value, line)
		}
	})
}
