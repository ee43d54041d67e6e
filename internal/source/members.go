package source

import (
	"fmt"
	"io"

	"github.com/malgrain/malgrain/internal/unwrap"
)

// openArchive visits the members of s if its content is an archive, and records in s what it was.
func (j *job) openArchive(s *Sample, content unwrap.Content) {
	if !j.Archives {
		return
	}
	if j.session == nil {
		j.session = &unwrap.Session{Context: j.ctx, Passwords: j.Passwords, Reserve: j.reserve}
	}
	j.held += s.charged
	outcome := j.session.Open(s.Path, content, func(m unwrap.Member) {
		member := &Sample{Path: s.Path + "!/" + m.Name, Depth: s.Depth + 1, budget: j.Budget}
		j.finish(member, j.readMember(member, m))
	})
	j.held -= s.charged
	s.Archive, s.OwnBytes, s.Package, s.Err = outcome.Archive, outcome.OwnBytes, outcome.Package, withoutPath(outcome.Err)
}

// readMember loads all of a member, whatever Keep is: only its end tells whether it is a zip.
func (j *job) readMember(s *Sample, m unwrap.Member) error {
	most, tooLarge := int64(MaxFileSize), ErrTooLarge
	if j.MaxMember > 0 && j.MaxMember < most {
		most, tooLarge = j.MaxMember, fmt.Errorf("%w of %d bytes a member", unwrap.ErrLimit, j.MaxMember)
	}
	// One byte to spare lets load reach the end, where the content is verified.
	expected, limit := m.Size+1, m.Size+1
	if m.Size < 0 {
		expected, limit = min(firstGuess, most+1), most+1
	}
	if s.Size = max(m.Size, 0); s.Size > most {
		return tooLarge
	}
	err := m.Extract(func(content io.Reader) error {
		err := j.load(s, content, expected, limit)
		if err != nil {
			s.Release() // before another attempt waits for memory
		}
		return err
	})
	if err != nil {
		return err
	}
	switch s.Size = int64(len(s.Data)); {
	case s.Size > most:
		return tooLarge
	case m.Plain:
		j.hashAndTrim(s)
	default:
		j.inspectLoaded(s)
	}
	return nil
}

// reserve charges the budget for a decoder's working memory.
func (j *job) reserve(bytes int64) (release func(), err error) {
	if err := j.Budget.acquire(j.ctx, request{bytes: bytes, held: j.held}); err != nil {
		return nil, err
	}
	j.held += bytes
	return func() {
		j.held -= bytes
		j.Budget.release(bytes)
	}, nil
}
