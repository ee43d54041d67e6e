package unwrap

import "github.com/malgrain/malgrain/internal/file/unwrap/archive"

// The causes that Outcome.Err and a member's error may have.
var (
	ErrTooLarge    = archive.ErrTooLarge
	ErrLimit       = archive.ErrLimit
	ErrPassword    = archive.ErrPassword
	ErrDamaged     = archive.ErrDamaged
	ErrUnsupported = archive.ErrUnsupported
)
