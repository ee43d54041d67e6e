// Package archive holds what the reader of a container format needs: the file's bytes, a way to hand over its members,
// the limits, and the causes of failure.
package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
)

// A Session opens one top-level file and the archives nested in it, which share its limits.
type Session struct {
	Context   context.Context
	Passwords []string
	// Reserve waits until that many bytes of working memory may be used.
	Reserve func(bytes int64) (release func(), err error)

	// WrappersOnly opens only a format that starts the file and is no package, and searches for nothing.
	WrappersOnly bool

	// IsProgramOrArchive reports whether one starts anywhere in data, which may be only the start of a file.
	// Package unwrap sets it, as it knows all formats.
	IsProgramOrArchive func(data []byte) bool

	Usage
	keyring
	starts int // how many members were read in part, as they are too large

	Probing        bool  // whether a reader is only being tried
	Wasted, Earned int64 // what probes have cost, and what they may cost beyond probeAllowance
}

// Usage is what counts toward the limits.
type Usage struct {
	Depth     int
	members   int
	Expansion int64
	Sparse    int64
	pathBytes int
}

// A Member is one file in an archive. It is valid only during the call that it is passed to.
type Member struct {
	Name   string
	Size   int64 // as claimed, at most MaxFileSize unless Extract fails; -1 if unknown
	Carved bool  // it was found at an offset, and no format lists it
	// Partial marks a carved program that is cut short, or that may lie in several pieces.
	Partial bool
	// Format names the format that lists it, as Outcome.Format does. For a carved member it is empty, or names its encoding.
	Format string
	// IsAside marks what only comes with the wrapped files, as a mail's text does. WrappersOnly leaves it out.
	IsAside bool
	// Independent, if not nil, is another way to its content than Extract.
	Independent *Independent

	// A reader sets these, for Extract and Content.
	Unpack    func(Consumer) error
	Unvisited []Span
}

// MemberOf returns a member that is unpacked already.
func MemberOf(name string, data []byte) Member {
	unpack := func(consume Consumer) error { return consume(bytes.NewReader(data)) }
	return Member{Name: name, Size: int64(len(data)), Unpack: unpack}
}

// Content returns what to Open once the member has been extracted to data.
func (m Member) Content(data []byte) Content {
	c := InMemory(data)
	for _, s := range m.Unvisited {
		c.Unvisited = append(c.Unvisited, Span{min(s.Start, c.Size), min(s.End, c.Size)})
	}
	return c
}

// A Consumer reads a member to its end. The content is right only if the reader ends with io.EOF.
type Consumer func(io.Reader) error

// Extract passes the member's content to consume. After a failure it may call consume again, as with the next password.
// After ErrNotOpened the member is to be dropped: its archive's Outcome tells of that.
func (m Member) Extract(consume Consumer) error {
	if m.Size > MaxFileSize {
		return ErrTooLarge
	}
	return m.ExtractStart(consume)
}

// ExtractStart is Extract for a member that is too large, of which consume reads little or only padding.
func (m Member) ExtractStart(consume Consumer) error {
	return Guard(func() error { return m.Unpack(consume) })
}

// An Archive is the state of reading one archive, which starts Content.
type Archive struct {
	*Session
	Name       string
	FormatName string // empty for a file that is only searched; a reader may make it more exact
	Content    Content
	Origin     int64 // where Content starts in the file
	WasFound   bool  // by the search
	Visit      func(Member)

	// A reader sets these.
	Ledger
	End       int64 // how far the archive reaches, or was read before a failure; 0 if unknown
	OwnBytes  bool  // it must be judged itself, even if all its bytes are explained
	IsPackage bool
	Nameless  bool // its members are named by their offsets, as it is only a run of zip entries
	// IsOnePiece is set for an unopened format that stores files in pieces. It reports bytes that are known to be one file's.
	IsOnePiece func(Span) bool

	Password         string // the last one that opened a part of it
	PasswordFromMail bool   // a word of the mail around it opened a part of it

	Visited  bool
	Declined bool // a member gave ErrNotOpened
	Oversize bool // a member of unknown size passed a limit
}

// Emit hands over a member, which Admit has counted.
func (a *Archive) Emit(m Member) error {
	if err := a.Context.Err(); err != nil {
		return err
	}
	if a.WrappersOnly && a.IsPackage {
		return ErrNotOpened
	}
	if a.WrappersOnly && m.IsAside {
		return nil
	}
	if len(m.Name) > MaxNameLength {
		a.Unplaced += int64(len(m.Name) - MaxNameLength)
		m.Name = m.Name[:MaxNameLength]
	} else if m.Name == "" {
		m.Name = "unnamed"
	}
	a.pathBytes += len(a.Name) + len(m.Name)
	if a.pathBytes > MaxPathBytes {
		return ErrPathBytes
	}
	m.Format = cmp.Or(m.Format, a.FormatName)
	extract := m.Unpack
	m.Unpack = func(consume Consumer) error {
		err := extract(consume)
		a.Declined = a.Declined || errors.Is(err, ErrNotOpened)
		return err
	}
	a.Visited = true
	a.Visit(m)
	return nil
}

// EmitOne counts a member toward the limit on their number, and hands it over.
func (a *Archive) EmitOne(m Member) error {
	if err := a.Admit(1, 0); err != nil {
		return err
	}
	return a.Emit(m)
}

// Section reads part of the archive, until the session is cancelled.
func (a *Archive) Section(offset, length int64) *io.SectionReader {
	return io.NewSectionReader(a, offset, length)
}

// LoadAll returns the whole archive in memory, until release is called.
func (a *Archive) LoadAll() (data []byte, release func(), err error) {
	if a.Content.File == nil {
		return a.Content.data, func() {}, nil
	}
	if release, err = a.ReserveDictionary(a.Content.Size); err != nil {
		return nil, nil, err
	}
	if data, err = a.Content.Window(0, a.Content.Size); err != nil {
		release()
	}
	return data, release, err
}

// ReadAt checks for cancellation here, as a decoder can swallow any amount of input without giving output.
func (a *Archive) ReadAt(p []byte, offset int64) (int, error) {
	if err := a.Context.Err(); err != nil {
		return 0, err
	}
	n, err := a.Content.reader().ReadAt(p, offset)
	a.NoteWork(int64(n))
	return n, err
}

// NoteWork counts the bytes that a probe reads or allocates.
func (s *Session) NoteWork(bytes int64) {
	if s.Probing {
		s.Wasted += bytes
	}
}

// Guard turns a decoder's panic on hostile input into an error.
func Guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: the decoder failed: %v", ErrDamaged, cause)
		}
	}()
	return f()
}

// An Independent is a member that can be unpacked on any goroutine and before its turn, until its archive is done.
type Independent struct {
	Size int64
	Next *Independent // the next such member of its archive
	// Unpack fills data, of Size bytes. It reports false if anything is amiss, which Member.Extract will then tell of.
	Unpack func(data []byte) bool
}
