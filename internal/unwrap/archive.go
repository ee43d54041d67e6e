// Package unwrap reads the members of zip, 7z, tar and gzip files in memory, treating every byte as hostile.
package unwrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
)

// DefaultPassword is the one by which analysts share samples. It is always tried.
const DefaultPassword = "infected"

// A Session opens one top-level file and the archives nested in it, which share its limits.
type Session struct {
	Context   context.Context
	Passwords []string
	// Reserve waits until that many bytes of working memory may be used.
	Reserve func(bytes int64) (release func(), err error)

	depth        int
	members      int
	expansion    int64
	pathBytes    int
	lastPassword string // the last one that worked
	keys         keyCache
}

// A Member is one file in an archive. It is valid only during the call that it is passed to.
type Member struct {
	Name string
	Size int64 // as claimed, at most MaxFileSize unless Extract fails; -1 if unknown
	// Plain says that it must not be opened as an archive, because its own members were already visited.
	Plain bool

	extract func(Consumer) error
}

// A Consumer reads a member to its end. The content is right only if the reader ends with io.EOF.
type Consumer func(io.Reader) error

// Extract passes the member's content to consume. After a failure it may call consume again, as with the next password.
func (m Member) Extract(consume Consumer) error {
	if m.Size > MaxFileSize {
		return ErrTooLarge
	}
	return guard(func() error { return m.extract(consume) })
}

// An Outcome says what a file turned out to be.
type Outcome struct {
	Archive  bool
	OwnBytes bool  // its members do not account for it, so it must be judged as a sample too
	Package  bool  // it is a program or a document, such as an APK, and its members are only its parts
	Err      error // why some or all members were not visited
}

// errNotArchive is a format's finding that the file only looked like one.
var errNotArchive = errors.New("not an archive")

// Open visits the members of content in order, if it is an archive. visit may call Open for a member.
func (s *Session) Open(name string, content Content, visit func(Member)) Outcome {
	read, err := recognise(content)
	if read == nil {
		return Outcome{Err: err}
	}
	s.depth++
	defer func() { s.depth-- }()
	a := &archive{Session: s, name: name, content: content, visit: visit}
	switch err = read(a); {
	case s.Context.Err() != nil:
		return Outcome{Archive: true, Err: s.Context.Err()}
	case errors.Is(err, errNotArchive):
		return Outcome{}
	}
	// An archive with nothing in it must not pass as one in which nothing was found.
	empty := err == nil && !a.visited
	return Outcome{Archive: true, OwnBytes: a.ownBytes || a.isPackage || empty || errors.Is(err, ErrDamaged), Package: a.isPackage, Err: err}
}

// archive is the state of reading one archive.
type archive struct {
	*Session
	name      string
	content   Content
	visit     func(Member)
	visited   bool
	ownBytes  bool
	isPackage bool
}

func (a *archive) emit(m Member) error {
	if err := a.Context.Err(); err != nil {
		return err
	}
	if len(m.Name) > maxNameLength {
		m.Name, a.ownBytes = m.Name[:maxNameLength], true
	} else if m.Name == "" {
		m.Name = "unnamed"
	}
	if a.pathBytes += len(a.name) + len(m.Name); a.pathBytes > maxPathBytes {
		return errPathBytes
	}
	a.visited = true
	a.visit(m)
	return nil
}

// noteSlack takes a run of bytes that belongs to no member.
func (a *archive) noteSlack(bytes int64) {
	if bytes > maxSlack {
		a.ownBytes = true
	}
}

// section reads part of the archive, until the session is cancelled.
func (a *archive) section(offset, length int64) *io.SectionReader {
	return io.NewSectionReader(a, offset, length)
}

// ReadAt checks for cancellation here, as a decoder can swallow any amount of input without giving output.
func (a *archive) ReadAt(p []byte, offset int64) (int, error) {
	if err := a.Context.Err(); err != nil {
		return 0, err
	}
	return a.content.reader().ReadAt(p, offset)
}

// candidates lists the passwords to try, the likeliest first.
func (s *Session) candidates() []string {
	all := append([]string{DefaultPassword}, s.Passwords...)
	if i := slices.Index(all, s.lastPassword); i > 0 {
		all[0], all[i] = all[i], all[0]
	}
	return all
}

// guard turns a decoder's panic on hostile input into an error.
func guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: the decoder failed: %v", ErrDamaged, cause)
		}
	}()
	return f()
}
