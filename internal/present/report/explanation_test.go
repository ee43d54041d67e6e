package report

import (
	"strings"
	"testing"

	"github.com/malgrain/malgrain/result"
)

func TestAReasonIsDefangedOnlyWhereItQuotesTheFile(t *testing.T) {
	e := new(result.Explanation)
	e.Reasons = []result.FeatureWeight{{Feature: `strings that hold "https://"`, Text: "1 (www.a.b)"}}
	if got, want := Explanation(e), `strings that hold "https://": 1 (www[.]a[.]b)`; !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}

func TestAnExplanationSaysWhatWasLeftOut(t *testing.T) {
	e := new(result.Explanation)
	e.LeftOut = []result.Gap{{Start: 0x100, End: 0x180}}
	if got, want := Explanation(e), "128 bytes of padding or attached data (0x100 up to 0x180)"; !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}

func TestAnInspectionsPathIsNotDefanged(t *testing.T) {
	const path = `\\files.example\www.a.b`
	for _, format := range []Format{Text, CSV} {
		if got, err := format.AppendInspection(nil, result.Inspection{Path: path}); err != nil || !strings.HasPrefix(string(got), path) {
			t.Errorf("as %s: %q, %v", format, got, err)
		}
	}
}
