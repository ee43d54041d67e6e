package malgrain

import (
	"github.com/malgrain/malgrain/internal/scan"
	"github.com/malgrain/malgrain/internal/verdict"
	"github.com/malgrain/malgrain/result"
)

// A Verdict is what a scan concludes about a sample.
type Verdict = verdict.Verdict

// The verdicts, from the mildest to the gravest.
const (
	Benign    = verdict.Benign
	Unknown   = verdict.Unknown // scanned, but the evidence supports neither Benign nor Malicious
	Error     = verdict.Error   // not scanned
	Malicious = verdict.Malicious
)

// A Result is the outcome of scanning one sample. As JSON, it is a line of scan --jsonl.
//
//	Path       string      // a member's is outer.zip!/inner.exe
//	SHA256     string      // empty if the sample could not be read
//	Size       int64
//	Input      Input
//	Type       FileType    // that of a raw file
//	Verdict    Verdict     // the gravest of that on its own bytes and its members'
//	Family     string      // set only where the model is sure enough to name one
//	MalwareProbability *float64 // nil where no model's is evidence
//	Candidates []Candidate // the best three classes, best first
//	Reason     string      // why the verdict is Unknown or Error
//	Cause      Cause       // the kind of Error
//	Warnings   []string
//	Allowed    bool        // ScanOptions.Allow lists it
//	Denied     bool        // ScanOptions.Deny lists it
//	Model      string      // the model's hash, or several joined by "+"
//	Opinions   []Opinion   // one for each model
//	Members    []Result    // the files inside it
//
// Its method All yields every member's result, at any depth, before that of its archive, and its own last.
type Result = scan.Result

// An Opinion is the Verdict, Score and Family that one Model gives a sample, unless it Abstains.
type Opinion = scan.Opinion

// A FileType is a format's short name, such as PE, ELF, PDF, zip or text.
type FileType = result.FileType

// A Candidate is the Label and Probability of a class that a sample may belong to.
type Candidate = scan.Candidate

// A Cause is the kind of reason for the verdict Error.
type Cause = scan.Cause

// The causes.
const (
	Encrypted   = scan.Encrypted // no password fits
	Damaged     = scan.Damaged
	OverLimit   = scan.OverLimit // of size, nesting or expansion
	Unsupported = scan.Unsupported
	Unreadable  = scan.Unreadable // any other, such as a missing file
)
