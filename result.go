package malgrain

import (
	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/result"
)

// These types are declared in package result, whose documentation lists their fields.
type (
	// A Result is the outcome of scanning one file.
	Result = result.Result
	// A Verdict is what a scan concludes about a file.
	Verdict = result.Verdict
	// A Cause is the kind of reason for the verdict Error.
	Cause = result.Cause
	// An Opinion is one model's view of a file.
	Opinion = result.Opinion
	// A Candidate is a class that a file may belong to.
	Candidate = result.Candidate
	// A FileType is a format's short name, such as PE, ELF, PDF, zip or text.
	FileType = result.FileType
	// A Caveat is a reason, such as "truncated", why a file cannot be called benign.
	Caveat = result.Caveat
	// ModelInfo describes a model.
	ModelInfo = result.ModelInfo
	// A Class is a label, and how many samples carry it.
	Class = result.Class
	// A Neighbour is a sample in an index, and its distance from another.
	Neighbour = result.Neighbour
)

// The verdicts, from the mildest to the gravest.
const (
	Benign     = result.Benign     // a model finds it harmless, or it holds no code
	Unknown    = result.Unknown    // no judge can tell
	Error      = result.Error      // it was not scanned
	Suspicious = result.Suspicious // a person should look, for the reason given
	Malicious  = result.Malicious  // block it
)

// The causes.
const (
	Encrypted   = result.Encrypted // no password fits
	Damaged     = result.Damaged
	OverLimit   = result.OverLimit // of size, nesting or expansion
	Unsupported = result.Unsupported
	Unreadable  = result.Unreadable // any other, such as a missing file
)

// These types are declared in package input, whose documentation lists their fields.
type (
	// An Item says where to read one file.
	Item = input.Item
	// A Sample is an Item, with what its place in a data set says of it.
	Sample = input.Sample
	// Input says whether samples are raw files or plots.
	Input = input.Kind
	// A LabelFile gives the labels of a folder's samples.
	LabelFile = input.LabelFile
)

// The kinds of input.
const (
	Bytes = input.Bytes // raw files, which are drawn under a layout
	Plots = input.Plots // PNG, JPEG or BMP pictures that were drawn already
)
