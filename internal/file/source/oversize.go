package source

import (
	"fmt"
	"io"

	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Malware is often padded to pass the size limits of scanners, so a member that is too large is judged by its start.

func (j *job) mostInMember() int64 {
	if j.MaxMember > 0 {
		return min(j.MaxMember, MaxFileSize)
	}
	return MaxFileSize
}

func (j *job) errTooLarge() error {
	most := j.mostInMember()
	if most == MaxFileSize {
		return ErrTooLarge
	}
	return fmt.Errorf("%w of %d bytes a member", unwrap.ErrLimit, most)
}

func (j *job) startSize() int64 { return min(j.mostInMember(), archive.StartSize) }

// readStart reads a member that is known to be too large.
func (j *job) readStart(s *Sample, m archive.Member) error {
	if j.WrappersOnly || !j.session.AdmitStart() {
		return j.errTooLarge()
	}
	_ = j.extract(s, m.ExtractStart, func(content io.Reader) error { // whatever fails, it is too large
		if err := j.load(s, content, min(firstGuess, j.startSize()), j.startSize()); err != nil {
			return err
		}
		return j.passRest(s, content)
	})
	return j.keepStart(s, m)
}

// passRest sees whether all that follows a program's start is padding, of which s.Data may hold the first part.
func (j *job) passRest(s *Sample, rest io.Reader) error {
	s.StartOnly = true
	loaded := int64(len(s.Data))
	isWorthReading := s.Size <= MaxFileSize && unwrap.IsProgram(s.Data) && archive.IsPadding(s.Data[min(j.startSize(), loaded)-1:])
	if !isWorthReading {
		return ErrTooLarge
	}
	padding := archive.PaddingWriter(s.Data[loaded-1])
	n, err := io.Copy(padding, io.LimitReader(contextReader{j.ctx, rest}, MaxFileSize+1-loaded))
	s.Size = max(s.Size, loaded+n)
	s.RestIsPadding = err == nil && s.Size <= MaxFileSize
	return err
}

// keepStart completes a member that proved too large. It is refused outright unless a program or an archive starts in it.
func (j *job) keepStart(s *Sample, m archive.Member) error {
	s.Size = max(s.Size, int64(len(s.Data)))
	s.Data = s.Data[:min(int64(len(s.Data)), j.startSize())]
	s.StartOnly = j.isWorthSaving(s.Data)
	if !s.StartOnly {
		return j.errTooLarge()
	}
	cause := j.errTooLarge()
	if s.RestIsPadding {
		cause = nil
	}
	j.inspectPart(s, m, cause)
	j.trim(s)
	return nil
}
