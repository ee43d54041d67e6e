package unwrap

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"path"
	"path/filepath"
	"strings"
)

// A codec is a format that encodes one run of bytes, in one part or in several that are joined.
type codec struct {
	suffix    string
	tarSuffix string                 // the short form of .tar and suffix
	continues func(head []byte) bool // whether another part follows; nil if none can
	// open starts to decode a part. By its io.EOF, the reader has taken exactly that part from s.
	open func(s *stream) (io.Reader, error)
}

// read streams a compressed tar as one archive, which may so be larger than MaxFileSize.
// Any other content is the one member.
func (c codec) read(a *archive) error {
	if err := a.admit(0, 0); err != nil {
		return err
	}
	s := &stream{archive: a, codec: c, input: a.input()}
	defer s.close()
	if err := s.restart(); err != nil {
		return err
	}
	whole := Member{Name: cmp.Or(s.storedName, c.memberName(a.name)), Size: -1}
	if head, _ := s.output.Peek(tarBlock); errors.Is(s.err, ErrNotOpened) {
		return s.err
	} else if a.probing || !isTar(head) || posesAsName(head) {
		return s.emitContent(whole)
	}
	metered := &meter{session: a.Session, r: s.output}
	gaps, end, err := a.tarMembers(metered)
	padded := true
	if err == nil {
		padded, err = onlyZeros(metered)
	}
	tarIsDamaged := errors.Is(err, ErrDamaged) && !errors.Is(metered.err, ErrDamaged)
	if len(gaps) == 0 && padded && !tarIsDamaged {
		return err
	}
	// The tar's own bytes are not this file's, so they are judged as one more member.
	gaps = append(gaps, span{end, MaxFileSize})
	whole.unvisited, s.spent = gaps, true
	return cmp.Or(s.emitContent(whole), err)
}

func (c codec) memberName(name string) string {
	name = path.Base(filepath.ToSlash(name))
	if stem, ok := strings.CutSuffix(name, c.tarSuffix); ok && c.tarSuffix != "" {
		return stem + ".tar"
	}
	return strings.TrimSuffix(name, c.suffix)
}

// A stream joins the parts of a file in one codec, and notes where they end.
type stream struct {
	*archive
	codec
	input
	output     *bufio.Reader
	part       io.Reader
	storedName string // of the content, if the first part gives one
	spent      bool   // whether output was read from
	err        error

	inflate io.Reader
	zstd    zstdDecoder
	release func() // gives back the memory of part; may be nil
}

func (s *stream) restart() error {
	s.seek(0)
	s.output, s.spent, s.end, s.gaps = bufio.NewReaderSize(readerFunc(s.decode), tarBlock), false, 0, nil
	s.err = s.startPart()
	return s.err
}

func (s *stream) startPart() (err error) {
	s.part = nil
	s.releaseMemory()
	s.part, err = s.open(s)
	return unexpected(err)
}

func (s *stream) releaseMemory() {
	if s.release != nil {
		s.release()
		s.release = nil
	}
}

func (s *stream) close() {
	s.part = nil
	s.releaseMemory()
	s.zstd.close()
	switch {
	case errors.Is(s.err, ErrDamaged):
		s.ownBytes = true
		s.noteGap(s.end, s.content.size)
	case s.err != io.EOF: //nolint:errorlint // a wrapped EOF is a failure, not the end
		s.end = 0 // it was refused, and so is all that may follow
	}
}

func (s *stream) decode(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && s.err == nil {
		s.err = guard(func() (err error) {
			n, err = s.part.Read(p)
			return asDamage(err)
		})
		if s.err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
			continue
		}
		s.end = s.position()
		if head, _ := s.Peek(tarBlock); s.continues != nil && s.continues(head) {
			s.err = s.startPart()
		}
	}
	return n, s.err
}

func (s *stream) emitContent(m Member) error {
	if err := s.admit(1, 0); err != nil {
		return err
	}
	m.extract = func(consume Consumer) error {
		err := s.extract(consume)
		s.oversize = errors.Is(err, ErrTooLarge) || errors.Is(err, ErrLimit)
		return err
	}
	return s.emit(m)
}

var errLikelyTooLarge = errors.New("on course to pass the size limit")

// extract keeps a bomb from filling memory: content that is on course to pass MaxFileSize is measured first.
func (s *stream) extract(consume Consumer) error {
	const enoughToTell = 32 << 20
	if s.spent {
		if err := s.restart(); err != nil {
			return err
		}
	}
	s.spent = true
	metered := &meter{session: s.Session, r: s.output}
	err := consume(readerFunc(func(p []byte) (int, error) {
		progress := float64(s.position()) / float64(s.content.size)
		if metered.count > enoughToTell && float64(metered.count) > MaxFileSize*progress {
			return 0, errLikelyTooLarge
		}
		return metered.Read(p)
	}))
	if !errors.Is(err, errLikelyTooLarge) {
		return err
	}
	if _, err := io.Copy(io.Discard, io.LimitReader(metered, MaxFileSize+1-metered.count)); err != nil {
		return err
	}
	if metered.count > MaxFileSize {
		return ErrTooLarge
	}
	if s.probing {
		return nil
	}
	if err := s.restart(); err != nil {
		return err
	}
	return consume(s.output)
}
