package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
)

// The exit codes are ClamAV's.
const (
	exitFound  exitCode = 1
	exitFailed exitCode = 2
)

// An exitCode ends a command that has already said all that there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// failedIf returns exitFailed if any file failed.
func failedIf(failures int) error {
	if failures > 0 {
		return exitFailed
	}
	return nil
}

// unknownFlag is the value of --unknown, which says whether that verdict counts as found.
type unknownFlag string

func (f *unknownFlag) add(cmd *cobra.Command) {
	*f = "pass"
	addChoice(cmd, (*string)(f), "unknown", "whether an unknown verdict passes, or counts as found", "pass", "flag")
}

func (f unknownFlag) countsAsFound() bool { return f == "flag" }

// passes reports a verdict that leaves the exit code 0.
func (f unknownFlag) passes(v malgrain.Verdict) bool {
	return v == malgrain.Benign || v == malgrain.Unknown && !f.countsAsFound()
}

const exitCodeHelp = "Exits 1 if anything was malicious, else 2 if anything could not be scanned, else 0."

func (f unknownFlag) exitCode(t report.Tally) error {
	if t.Malicious > 0 || f.countsAsFound() && t.Unknown > 0 {
		return exitFound
	}
	return failedIf(t.Errors)
}
