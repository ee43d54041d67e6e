package judge

// A Reason is why a judge gave its verdict, or abstained. It is put into words only for display.
type Reason int

// The reasons.
const (
	NothingFound Reason = iota
	// HoldsNoCode clears a document, a picture, a sound or a mail that was read in full.
	HoldsNoCode
	// Found says that the first of the opinion's findings decided.
	Found
	// NotFullyRead keeps a file from being cleared. The opinion's Detail says what could not be read.
	NotFullyRead
)
