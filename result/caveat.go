package result

// A Caveat is a reason why what a judge saw is not the whole story. It rules out the verdict Benign.
// Feature tables store these words.
type Caveat string

// The caveats, gravest first.
const (
	Wrapped     Caveat = "wrapped" // by a packer or an installer, whose looks are no evidence of malware either
	PartlyRead  Caveat = "partly read"
	Truncated   Caveat = "truncated"
	NotOpened   Caveat = "not opened"
	Packed      Caveat = "packed"
	Unexplained Caveat = "unexplained"
	Tiny        Caveat = "tiny"
)
