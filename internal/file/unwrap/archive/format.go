package archive

// HeadSize is how much of a file a format is recognised by. It reaches ISO 9660's first descriptors, at 32 KiB.
const HeadSize = 36 << 10

// A Format is a kind of file that holds others.
type Format struct {
	Name string // for people
	// Is reports whether head, the first HeadSize bytes or all, starts a file of this format. If nil, Magic decides.
	Is func(head []byte) bool
	// Read emits the members of a.Content, which starts as Is wants. It may return ErrNotArchive or ErrNotOpened.
	Read func(*Archive) error

	// Magic, if set, has the format looked for at every offset too. It lies MagicAt bytes after the format's start.
	Magic   string
	MagicAt int64

	// Faint marks a format whose start is so short that it is met by chance, and alone is no sign of an archive.
	Faint bool

	Place  Place
	Packer bool // the program that it comes with is a stub, whose looks are no evidence
}

// A Place says how a format stands to a program.
type Place int

// The places.
const (
	Alone        Place = iota // it is a file of its own, and a member where it is found in another
	AfterStub                 // the same, but the first behind a stub lends the file its members, as in a self-extractor
	InOverlay                 // it exists only behind a program, whose members its own are
	WholeProgram              // it is a program, which is still judged itself
)

// Starts reports whether head starts with the format.
func (f *Format) Starts(head []byte) bool {
	if f.Is != nil {
		return f.Is(head)
	}
	return int64(len(head)) > f.MagicAt && HasPrefix(head[f.MagicAt:], f.Magic)
}

// StartsFile reports whether a file with this head may be of the format.
func (f *Format) StartsFile(head []byte) bool { return f.Place != InOverlay && f.Starts(head) }

// HasPrefix is bytes.HasPrefix for a constant.
func HasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}
