package judge

import (
	"fmt"

	"github.com/malgrain/malgrain/result"
)

// A Reason is why a judge gave its verdict, or abstained. It is put into words only for display.
type Reason int

// The reasons. A comment that names a thing says what the opinion's Detail holds.
const (
	NothingFound Reason = iota
	Uncovered           // the file's type
	Failed              // the error
	NoMembers
	HasCaveat
	BenignButForCaveat
	Inherited // the member's own reason

	// Those of the list.
	Denied
	TestFile
	Allowed
	TrustedPublisher // the publisher

	// Those of the structure.
	HoldsNoCode
	Found        // the first of the opinion's findings decided
	NotFullyRead // what could not be read

	// Those of models.
	LowScore
	MiddlingScore
	UnusualScore
	HighScore
	HighScoreIfPacked // the packer
	HighScoreOfFragment
	HighScoreWithoutLookAlike
	Wrapped // the packer or the installer
	Unfamiliar
	Misfit // how the plot differs from the layout
	FewBenignSamples

	// Those of a model with no benign class.
	NearCopy
	ResemblesFamily
	ResemblesNoFamily
)

// IsListed reports whether a list gave the opinion.
func (r Reason) IsListed() bool {
	return r == Denied || r == TestFile || r == Allowed || r == TrustedPublisher
}

var fixedWords = map[Reason]string{
	NoMembers:         "the archive holds no files",
	Denied:            "on the deny list",
	TestFile:          "the EICAR test file, which is harmless",
	Allowed:           "on the allow list",
	HoldsNoCode:       "it holds no code",
	Unfamiliar:        "unlike anything in training",
	FewBenignSamples:  "it looks benign, but the model has too few benign samples to be sure",
	NearCopy:          "a near-copy of a training sample",
	ResemblesFamily:   "it resembles the family, but the model has never seen a harmless file",
	ResemblesNoFamily: "it resembles none of the families",
}

var caveatWords = map[result.Caveat]string{
	result.Wrapped:     "it is wrapped",
	result.PartlyRead:  "only its start was judged",
	result.Truncated:   "it is truncated",
	result.NotOpened:   "it holds files that were not opened",
	result.Packed:      "it is packed",
	result.Unexplained: "it holds data that nothing explains",
	result.Tiny:        "it is too small to judge (under 4 KiB)",
}

// Words gives the opinion's reason for a person.
func (o Opinion) Words() string {
	switch o.Reason {
	case Uncovered:
		return uncoveredWords(result.FileType(o.Detail))
	case Failed, Inherited, Misfit, NotFullyRead:
		return o.Detail
	case HasCaveat:
		return caveatWords[o.Caveat]
	case BenignButForCaveat:
		return "it looks benign, but " + caveatWords[o.Caveat]
	case TrustedPublisher:
		return "signed by " + o.Detail + ", who is on the allow list"
	case Found:
		return string(o.Findings[0].Name) + ": " + o.Findings[0].Detail
	case LowScore, HighScore:
		return o.scoreWords()
	case MiddlingScore:
		return o.scoreWords() + ": too high to clear, too low to flag"
	case UnusualScore:
		return o.scoreWords() + ": unusually high for its kind, " + o.Thresholds.Kind
	case HighScoreIfPacked:
		return o.scoreWords() + ", but wrapped by " + o.Detail + ", which raises harmless programs' scores too"
	case HighScoreOfFragment:
		return "a part of a program that looks malicious, but cannot be judged whole"
	case HighScoreWithoutLookAlike:
		return o.scoreWords() + ", but it looks like none of the model's malware"
	case Wrapped:
		return "wrapped by " + o.Detail + ", whose looks are no evidence"
	}
	return fixedWords[o.Reason]
}

func uncoveredWords(t result.FileType) string {
	switch t {
	case result.Empty:
		return "the file is empty"
	case result.Text:
		return "no model covers text files, which may be scripts"
	case result.Data:
		return "its format is not known"
	}
	return fmt.Sprintf("no model covers %s files", t)
}

func (o Opinion) scoreWords() string { return "score " + result.FormatScore(*o.Score) }
