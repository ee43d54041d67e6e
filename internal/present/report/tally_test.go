package report

import (
	"testing"

	"github.com/malgrain/malgrain/result"
)

func TestATallyCountsTheFilesGivenAndWhatTheirVerdictsHide(t *testing.T) {
	locked := result.Result{Verdict: result.Error, Cause: result.Encrypted}
	var got Tally
	got.Count(result.Result{Verdict: result.Suspicious, Members: []result.Result{{Verdict: result.Suspicious}, locked}})
	got.Count(result.Result{Verdict: result.Error, Members: []result.Result{{Verdict: result.Unknown}, locked}})
	got.Count(result.Result{Verdict: result.Benign, Members: []result.Result{{Verdict: result.Benign}}})
	if want := (Tally{Suspicious: 1, Errors: 1, Benign: 1, Incomplete: 1, HoldingUnknown: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
