// Package source turns folders, lists, standard input and archives into one stream of named samples, under limits.
//
// [Walk] finds the items, and a [Reader] reads each into one [Sample], or several for an archive.
// Errors do not repeat the path of the item or sample that carries them.
package source

import (
	"context"

	"github.com/malgrain/malgrain/input"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/result"
)

// MaxFileSize bounds a file, a stream and an archive's member.
const MaxFileSize = archive.MaxFileSize

// ErrTooLarge is the error of a sample past [MaxFileSize].
var ErrTooLarge = unwrap.ErrTooLarge

// An Item says where to read one file. Its Data, if any, is not charged to the budget.
type Item = input.Item

// A Sample is one file or one member of an archive.
type Sample struct {
	Path   string // a member's is outer.zip!/inner.exe
	Depth  int    // how many archives enclose it
	Data   []byte // as much as Keep says; must not be touched after Release
	Size   int64
	SHA256 [32]byte // of the whole, if the Reader hashes
	Carved bool     // it was found at an offset of the file around it, and no format lists it
	// Partial marks a program that was carved or saved from damage, and is not known to be whole.
	Partial bool
	// StartOnly marks a member past the size limit, of which Data is only the start. It has OwnBytes, and no SHA256.
	// Err is the limit's, unless it is a program and RestIsPadding: all the rest was read, and is one value.
	StartOnly, RestIsPadding bool
	// Type is what its first bytes show. It is empty if they could not be read, or the Reader opens no archives.
	Type result.FileType
	// Within is the file around a member, and nil for an item.
	Within *Enclosure
	// IsAside marks what only comes with the wrapped files, as a mail's text does.
	IsAside bool

	// Outcome says what it was opened as. If Archive is set, its members came before it.
	// Err is also why it could not be read. With OwnBytes, Data is there whatever Err is.
	unwrap.Outcome

	budget    *Budget
	charged   int64
	enclosing int64 // bytes that the archives around it hold, which may not come back before it is done
	buffer    *buffer
}

// An Enclosure is what is known of a file while its members are still being read.
type Enclosure struct {
	Type result.FileType
	// Format names the format that lists the member. For a carved one it is empty, or names its encoding.
	Format string
	Within *Enclosure
}

// HasHash reports whether the file was read to its end, so that its SHA256 is set.
func (s *Sample) HasHash() bool { return s.SHA256 != [32]byte{} }

// IsContainer reports an archive that its members wholly account for.
func (s *Sample) IsContainer() bool { return s.Archive && !s.OwnBytes }

// HasBytesToJudge reports whether Data was read and is a sample in its own right.
func (s *Sample) HasBytesToJudge() bool { return s.OwnBytes || !s.Archive && s.Err == nil }

// Reserve charges extra working memory, such as a decoded picture, to the budget until Release.
func (s *Sample) Reserve(ctx context.Context, bytes int64) error {
	return s.charge(ctx, request{bytes: bytes, held: s.enclosing, finishing: true})
}

func (s *Sample) charge(ctx context.Context, r request) error {
	r.held += s.charged
	err := s.budget.acquire(ctx, r)
	if err == nil {
		s.charged += max(r.bytes, 0)
	}
	return err
}

// Release gives back Data and all that was reserved. The other fields stay valid, and a second call does nothing.
func (s *Sample) Release() {
	s.buffer.free()
	s.budget.release(s.charged)
	s.Data, s.buffer, s.charged = nil, nil, 0
}
