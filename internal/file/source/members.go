package source

import (
	"errors"
	"fmt"
	"io"

	"github.com/malgrain/malgrain/internal/file/filetype"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// openArchive visits the members of s if its content has any, and records in s what it was.
func (j *job) openArchive(s *Sample, content archive.Content) {
	if !j.Archives {
		return
	}
	if j.session == nil {
		j.session = &archive.Session{Context: j.ctx, Passwords: j.Passwords, Reserve: j.reserve, WrappersOnly: j.WrappersOnly}
	}
	if head, err := content.Head(); err == nil { // Open meets the same failure
		s.Type = filetype.Of(head)
	}
	j.held += s.charged
	ahead := lookahead{job: j}
	s.Outcome = unwrap.Open(j.session, s.Path, content, func(m archive.Member) {
		member := &Sample{Path: s.Path + "!/" + m.Name, Depth: s.Depth + 1, Carved: m.Carved, budget: j.Budget}
		member.Within = &Enclosure{Type: s.Type, Format: m.Format, Within: s.Within}
		member.IsAside = m.IsAside
		if ahead.take(member, m.Independent) {
			j.openArchive(member, m.Content(member.Data))
			j.trim(member)
			j.finish(member, nil)
		} else if err := j.readMember(member, m); !errors.Is(err, archive.ErrNotOpened) {
			j.finish(member, err)
		}
	})
	ahead.close()
	j.held -= s.charged
	s.Err = withoutPath(s.Err)
}

// readMember loads all of a member, whatever Keep is: all of it is searched.
func (j *job) readMember(s *Sample, m archive.Member) error {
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
	j.loading = s
	err := m.Extract(func(content io.Reader) error {
		err := j.load(s, content, expected, limit)
		if err != nil {
			s.Release() // before another attempt waits for memory
		}
		return err
	})
	if j.loading = nil; err != nil {
		s.Release()
		return err
	}
	if s.Size = int64(len(s.Data)); s.Size > most {
		return tooLarge
	}
	j.openArchive(s, m.Content(s.Data))
	j.hashAndTrim(s)
	return nil
}

// reserve charges the budget for a decoder's working memory.
func (j *job) reserve(bytes int64) (release func(), err error) {
	held := j.held
	if j.loading != nil { // a decoder may ask in the middle of a member
		held += j.loading.charged
	}
	if err := j.Budget.acquire(j.ctx, request{bytes: bytes, held: held}); err != nil {
		return nil, err
	}
	j.held += bytes
	return func() {
		j.held -= bytes
		j.Budget.release(bytes)
	}, nil
}
