package cli

import (
	"testing"

	"github.com/malgrain/malgrain/result"
)

func TestAProgramThatAMemberLeftUnknownLacksNoModel(t *testing.T) {
	program := result.Result{Type: result.PE, Verdict: result.Unknown}
	if !isUnjudgedProgram(program) {
		t.Error("a program that nothing judged gets no hint")
	}
	program.DecidedBy = "a.exe!/@0x4e20"
	if isUnjudgedProgram(program) {
		t.Error("a program that took its member's verdict gets the hint")
	}
}
