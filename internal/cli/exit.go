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

// foundFlags says which verdicts count as found, beside malicious.
type foundFlags struct{ suspicious, unknown string }

func (f *foundFlags) add(cmd *cobra.Command) {
	*f = foundFlags{suspicious: "pass", unknown: "pass"}
	addChoice(cmd, &f.suspicious, "suspicious", "whether a suspicious verdict passes, or counts as found", "pass", "flag")
	addChoice(cmd, &f.unknown, "unknown", "whether an unknown verdict passes, or counts as found, as a suspicious one then does", "pass", "flag")
}

func (f foundFlags) countsUnknown() bool { return f.unknown == "flag" }

func (f foundFlags) countsSuspicious() bool { return f.suspicious == "flag" || f.countsUnknown() }

// isUnremarkable reports a verdict that --infected leaves out.
func (f foundFlags) isUnremarkable(v malgrain.Verdict) bool {
	return v == malgrain.Benign || v == malgrain.Unknown && !f.countsUnknown()
}

const exitCodeHelp = "Exits 1 if anything was malicious, else 2 if anything could not be scanned, else 0.\n" +
	"With --suspicious flag, a suspicious file makes it exit 1 too."

func (f foundFlags) exitCode(t report.Tally) error {
	found := t.Malicious
	if f.countsSuspicious() {
		found += t.Suspicious
	}
	if f.countsUnknown() {
		found += t.Unknown + t.HoldingUnknown
	}
	if found > 0 {
		return exitFound
	}
	return failedIf(t.Errors + t.Incomplete)
}
