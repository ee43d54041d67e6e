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
