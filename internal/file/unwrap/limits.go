package unwrap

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

const (
	maxEntries    = 250_000  // members, folders and links in one index
	maxIndexSize  = 64 << 20 // a zip's central directory or a 7z's header
	maxNameLength = 4096
	maxPathBytes  = 128 << 20 // of all members together, as each repeats the names of the archives around it
	// maxSlack is the longest run of bytes outside all members that passes as a comment or a link's target.
	maxSlack = 256
	// maxSparse bounds the sparse files of tars, beyond a tar's own size. Holes cost nothing to store, and time to judge.
	maxSparse = 128 << 20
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

	errTooDeep       = fmt.Errorf("%w of %d levels of nesting", ErrLimit, MaxDepth)
	errMembers       = fmt.Errorf("%w of 100,000 members an archive", ErrLimit)
	errEntries       = fmt.Errorf("%w of 100,000 members, or 250,000 with folders and links, an archive", ErrLimit)
	errExpansion     = fmt.Errorf("%w of 16 GiB of expansion an archive", ErrLimit)
	errDictionary    = fmt.Errorf("%w of 1 GiB a dictionary", ErrLimit)
	errIndexSize     = fmt.Errorf("%w of 64 MiB for an archive's index", ErrLimit)
	errPathBytes     = fmt.Errorf("%w of 128 MiB for the paths of an archive's members", ErrLimit)
	errSparse        = fmt.Errorf("%w of 128 MiB of sparse files an archive", ErrLimit)
	errChecksum      = fmt.Errorf("%w: wrong checksum", ErrDamaged)
	errTruncated     = fmt.Errorf("%w: truncated", ErrDamaged)
	errWrongOrSpoilt = fmt.Errorf("%w, or the data is damaged", ErrPassword)
)

// admit counts members and bytes toward the limits, or refuses them all.
func (s *Session) admit(members int, bytes int64) error {
	switch {
	case s.depth > MaxDepth:
		return errTooDeep
	case members > MaxMembers-s.members:
		return errMembers
	case bytes > MaxExpansion-s.expansion:
		return errExpansion
	}
	s.members += members
	s.expansion += bytes
	return nil
}

// claimed converts a size from a header, capping it so that a sum of them cannot overflow.
func claimed(size uint64) int64 { return int64(min(size, 1<<40)) }

// reserveDictionary reserves memory that a decoder takes from Go's heap. Drop the decoder before calling release.
func (s *Session) reserveDictionary(bytes int64) (release func(), err error) {
	const tooLargeToLinger = 128 << 20
	s.noteWork(bytes)
	giveBack, err := s.Reserve(bytes)
	if err != nil || bytes < tooLargeToLinger {
		return giveBack, err
	}
	return func() {
		debug.FreeOSMemory()
		giveBack()
	}, nil
}

// asDamage reports a parser's or decoder's complaint as damage, and leaves io.EOF and named causes as they are.
func asDamage(err error) error {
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
		return errTruncated
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}

// unexpected is asDamage where the input may not end.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return errTruncated
	}
	return asDamage(err)
}
