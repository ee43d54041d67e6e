// Package unwrap finds the files inside a file, in memory, treating every byte as hostile.
//
// A format of the registry in formats.go lists the members of a file that starts with it. The bytes that this leaves
// unaccounted for, which are all of a plain file's, are then searched for programs and archives.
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

	// WrappersOnly opens only a format that starts the file and is no package, and searches for nothing.
	WrappersOnly bool

	usage
	lastPassword string // the last one that worked
	keys         keyCache

	probing        bool  // whether a reader is only being tried
	wasted, earned int64 // what probes have cost, and what they may cost beyond probeAllowance
}

// usage is what counts toward the limits.
type usage struct {
	depth     int
	members   int
	expansion int64
	sparse    int64
	pathBytes int
}

// A Member is one file in an archive. It is valid only during the call that it is passed to.
type Member struct {
	Name   string
	Size   int64 // as claimed, at most MaxFileSize unless Extract fails; -1 if unknown
	Carved bool  // it was found at an offset, and no format lists it
	// Format names the format that lists it, as Outcome.Format does. It is empty for a carved member.
	Format string
	// IsAside marks what only comes with the wrapped files, as a mail's text does. WrappersOnly leaves it out.
	IsAside bool
	// Independent, if not nil, is another way to its content than Extract.
	Independent *Independent

	extract   func(Consumer) error
	unvisited []span // for Content
}

// Content returns what to Open once the member has been extracted to data.
func (m Member) Content(data []byte) Content {
	c := InMemory(data)
	for _, s := range m.unvisited {
		c.unvisited = append(c.unvisited, span{min(s.start, c.size), min(s.end, c.size)})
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
	return guard(func() error { return m.extract(consume) })
}

// archive is the state of reading one archive, which starts content.
type archive struct {
	*Session
	name     string
	format   string // empty for a file that is only searched
	content  Content
	origin   int64 // where content starts in the file
	wasFound bool  // by the search
	visit    func(Member)

	// A reader sets these.
	end       int64 // how far the archive reaches, or was read before a failure; 0 if unknown
	ownBytes  bool
	isPackage bool
	nameless  bool // its members are named by their offsets, as it is only a run of zip entries

	gaps     []span
	visited  bool
	declined bool // a member gave ErrNotOpened
	oversize bool // a member of unknown size passed a limit
}

func (a *archive) emit(m Member) error {
	if err := a.Context.Err(); err != nil {
		return err
	}
	if a.WrappersOnly && a.isPackage {
		return ErrNotOpened
	}
	if a.WrappersOnly && m.IsAside {
		return nil
	}
	if len(m.Name) > maxNameLength {
		m.Name, a.ownBytes = m.Name[:maxNameLength], true
	} else if m.Name == "" {
		m.Name = "unnamed"
	}
	if a.pathBytes += len(a.name) + len(m.Name); a.pathBytes > maxPathBytes {
		return errPathBytes
	}
	m.Format = a.format
	extract := m.extract
	m.extract = func(consume Consumer) error {
		err := extract(consume)
		a.declined = a.declined || errors.Is(err, ErrNotOpened)
		return err
	}
	a.visited = true
	a.visit(m)
	return nil
}

// noteGap takes bytes before a.end that belong to no member, so that they are searched. Gaps may overlap.
func (a *archive) noteGap(start, end int64) {
	if start, end = max(start, 0), min(end, a.content.size); start < end {
		a.gaps = append(a.gaps, span{start, end})
		a.noteSlack(end - start)
	}
}

// noteSlack takes the length of a run of bytes that belongs to no member, where its place is not known.
func (a *archive) noteSlack(bytes int64) {
	if bytes > maxSlack {
		a.ownBytes = true
	}
}

// section reads part of the archive, until the session is cancelled.
func (a *archive) section(offset, length int64) *io.SectionReader {
	return io.NewSectionReader(a, offset, length)
}

// loadAll returns the whole archive in memory, until release is called.
func (a *archive) loadAll() (data []byte, release func(), err error) {
	if a.content.file == nil {
		return a.content.data, func() {}, nil
	}
	if release, err = a.reserveDictionary(a.content.size); err != nil {
		return nil, nil, err
	}
	if data, err = a.content.window(0, a.content.size); err != nil {
		release()
	}
	return data, release, err
}

// ReadAt checks for cancellation here, as a decoder can swallow any amount of input without giving output.
func (a *archive) ReadAt(p []byte, offset int64) (int, error) {
	if err := a.Context.Err(); err != nil {
		return 0, err
	}
	n, err := a.content.reader().ReadAt(p, offset)
	a.noteWork(int64(n))
	return n, err
}

// noteWork counts the bytes that a probe reads or allocates.
func (s *Session) noteWork(bytes int64) {
	if s.probing {
		s.wasted += bytes
	}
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
