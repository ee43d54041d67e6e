package source

import (
	"cmp"
	"errors"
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
		member.Partial = m.Partial || m.Carved && s.Partial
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
	most := j.mostInMember()
	s.Size = max(m.Size, 0)
	if s.Size > most {
		return j.readStart(s, m)
	}
	// One byte to spare lets load reach the end, where the content is verified.
	expected, limit := m.Size+1, m.Size+1
	if m.Size < 0 {
		expected, limit = min(firstGuess, most+1), most+1
	}
	err := j.extract(s, m.Extract, func(content io.Reader) error {
		err := j.load(s, content, expected, limit)
		if err == nil && int64(len(s.Data)) > most {
			return j.passRest(s, content)
		}
		return err
	})
	switch {
	case s.StartOnly, errors.Is(err, ErrTooLarge):
		return j.keepStart(s, m)
	case errors.Is(err, archive.ErrDamaged) && j.isWorthSaving(s.Data):
		s.Size = int64(len(s.Data))
		j.inspectPart(s, m, err)
		j.hashAndTrim(s)
		return nil
	case err != nil:
		s.Release()
		return err
	}
	s.Size = int64(len(s.Data))
	j.openArchive(s, m.Content(s.Data))
	j.hashAndTrim(s)
	return nil
}

// extract has load fill s from a member, afresh at each attempt.
func (j *job) extract(s *Sample, extract func(archive.Consumer) error, load archive.Consumer) error {
	j.loading = s
	defer func() { j.loading = nil }()
	return extract(func(content io.Reader) error {
		s.Release()
		return load(content)
	})
}

// isWorthSaving reports whether what was read of a damaged member is to be judged. Most unpackers would write it out.
func (j *job) isWorthSaving(data []byte) bool {
	return !j.WrappersOnly && j.session.IsProgramOrArchive(data)
}

// inspectPart opens a member that may not be whole, for the cause given.
func (j *job) inspectPart(s *Sample, m archive.Member, cause error) {
	j.openArchive(s, m.Content(s.Data))
	s.Partial = s.Partial || !s.RestIsPadding && unwrap.IsCutShort(s.Data)
	s.OwnBytes = true
	s.Err = cmp.Or(cause, s.Err)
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
