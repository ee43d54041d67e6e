package result

import "slices"

// A Verdict is what a scan concludes about a file.
type Verdict string

// The verdicts, from the mildest to the gravest.
const (
	Benign     Verdict = "benign"     // a model finds it harmless, or it holds no code
	Unknown    Verdict = "unknown"    // no judge can tell
	Error      Verdict = "error"      // it was not scanned
	Suspicious Verdict = "suspicious" // a person should look, for the reason given
	Malicious  Verdict = "malicious"  // block it
)

// Gravity rises from Benign to Malicious. The empty verdict is milder than any.
func (v Verdict) Gravity() int {
	return slices.Index([]Verdict{Benign, Unknown, Error, Suspicious, Malicious}, v)
}

// IsFlagged reports whether the verdict is Suspicious or Malicious.
func (v Verdict) IsFlagged() bool { return v == Suspicious || v == Malicious }
