package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
)

// The stated limits. MaxMembers and MaxExpansion count over a top-level archive and all that is nested in it.
const (
	MaxFileSize   = 2 << 30
	MaxDepth      = 8
	MaxMembers    = 100_000
	MaxExpansion  = 16 << 30
	MaxDictionary = 1 << 30
)

// The limits on an archive's structure.
const (
	MaxEntries    = 250_000  // members, folders and links in one index
	MaxIndexSize  = 64 << 20 // a zip's central directory or a 7z's header
	MaxNameLength = 4096
	MaxPathBytes  = 128 << 20 // of all members together, as each repeats the names of the archives around it
	// MaxSlack is the most that passes as a comment, a link's target or the like.
	MaxSlack = 256
	// MaxSparse bounds the sparse files of tars, beyond a tar's own size. Holes cost nothing to store, and time to judge.
	MaxSparse = 128 << 20
)

// The causes for which a member or an archive is refused.
var (
	ErrTooLarge    = errors.New("larger than the limit of 2 GiB a file")
	ErrLimit       = errors.New("past the limit")
	ErrPassword    = errors.New("encrypted, and no password fits")
	ErrDamaged     = errors.New("damaged archive")
	ErrUnsupported = errors.New("unsupported")
	// ErrNotOpened is a reader's word for a wrapper that is sound but beyond it. It becomes Outcome.Unopened.
	ErrNotOpened = errors.New("not opened")
)

// ErrNotArchive is a format's finding that the file only looked like one.
var ErrNotArchive = errors.New("not an archive")

// The refusals that several formats share.
var (
	errTooDeep       = fmt.Errorf("%w of %d levels of nesting", ErrLimit, MaxDepth)
	ErrMembers       = fmt.Errorf("%w of 100,000 members an archive", ErrLimit)
	ErrEntries       = fmt.Errorf("%w of 100,000 members, or 250,000 with folders and links, an archive", ErrLimit)
	ErrExpansion     = fmt.Errorf("%w of 16 GiB of expansion an archive", ErrLimit)
	ErrDictionary    = fmt.Errorf("%w of 1 GiB a dictionary", ErrLimit)
	ErrIndexSize     = fmt.Errorf("%w of 64 MiB for an archive's index", ErrLimit)
	ErrPathBytes     = fmt.Errorf("%w of 128 MiB for the paths of an archive's members", ErrLimit)
	ErrSparse        = fmt.Errorf("%w of 128 MiB of sparse files an archive", ErrLimit)
	ErrChecksum      = fmt.Errorf("%w: wrong checksum", ErrDamaged)
	ErrTruncated     = fmt.Errorf("%w: truncated", ErrDamaged)
	ErrOverlap       = fmt.Errorf("%w: the member overlaps another, as in a zip bomb", ErrDamaged)
	ErrWrongOrSpoilt = fmt.Errorf("%w, or the data is damaged", ErrPassword)
)

// Admit counts members and bytes toward the limits, or refuses them all.
func (s *Session) Admit(members int, bytes int64) error {
	switch {
	case s.Depth > MaxDepth:
		return errTooDeep
	case members > MaxMembers-s.members:
		return ErrMembers
	case bytes > MaxExpansion-s.Expansion:
		return ErrExpansion
	}
	s.members += members
	s.Expansion += bytes
	return nil
}

// A member that is too large is judged by its first StartSize bytes. Only maxStarts are in a top-level archive, as
// up to MaxFileSize of padding is read for each.
const (
	StartSize = 32 << 20
	maxStarts = 4
)

// AdmitStart counts a member that is judged by its start, or reports that there were too many.
func (s *Session) AdmitStart() bool {
	s.starts++
	return s.starts <= maxStarts
}

// Claimed converts a size from a header, capping it so that a sum of them cannot overflow.
func Claimed(size uint64) int64 { return int64(min(size, 1<<40)) }

// ReserveDictionary reserves memory that a decoder takes from Go's heap. Drop the decoder before calling release.
func (s *Session) ReserveDictionary(bytes int64) (release func(), err error) {
	const tooLargeToLinger = 128 << 20
	s.NoteWork(bytes)
	giveBack, err := s.Reserve(bytes)
	if err != nil || bytes < tooLargeToLinger {
		return giveBack, err
	}
	return func() {
		debug.FreeOSMemory()
		giveBack()
	}, nil
}

// AsDamage reports a parser's or decoder's complaint as damage, and leaves io.EOF and named causes as they are.
func AsDamage(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		return err
	}
	for _, cause := range []error{
		ErrTooLarge, ErrLimit, ErrPassword, ErrDamaged, ErrUnsupported, ErrNotOpened, context.Canceled, context.DeadlineExceeded,
	} {
		if errors.Is(err, cause) {
			return err
		}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return ErrTruncated
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}

// Unexpected is AsDamage where the input may not end.
func Unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return ErrTruncated
	}
	return AsDamage(err)
}

// NotOpened is for a packer or an installer that cannot be read. They have many forks, so it is never called damaged.
func NotOpened(cause error) error { return fmt.Errorf("%w: %w", ErrNotOpened, cause) }

// NeededDictionary cuts a stated dictionary down to the size of the output, beyond which nothing can refer.
func NeededDictionary(stated, output int64) (int64, error) {
	if stated > MaxDictionary {
		return 0, ErrDictionary
	}
	return min(stated, output), nil
}
