// Package stream reads the formats that encode one run of bytes: gzip, zlib, bzip2, xz, Zstandard and hex dumps.
package stream

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/tar"
)

var le = binary.LittleEndian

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
func (c codec) read(a *archive.Archive) error {
	if err := a.Admit(0, 0); err != nil {
		return err
	}
	s := &stream{Archive: a, codec: c, Input: a.Input()}
	defer s.close()
	if err := s.restart(); err != nil {
		return err
	}
	whole := archive.Member{Name: cmp.Or(s.storedName, c.memberName(a.Name)), Size: -1}
	head, _ := s.output.Peek(tar.BlockSize) // a failure is kept in s.err
	if errors.Is(s.err, archive.ErrNotOpened) {
		return s.err
	}
	if a.Probing || !tar.Is(head) || tar.PosesAsName(head) {
		return s.emitContent(whole)
	}
	metered := &archive.Meter{Session: a.Session, R: s.output}
	gaps, end, err := tar.Members(a, metered)
	padded := true
	if err == nil {
		padded, err = onlyZeros(metered)
	}
	tarIsDamaged := errors.Is(err, archive.ErrDamaged) && !errors.Is(metered.Err, archive.ErrDamaged)
	if len(gaps) == 0 && padded && !tarIsDamaged {
		return err
	}
	// The tar's own bytes are not this file's, so they are judged as one more member.
	gaps = append(gaps, archive.Span{Start: end, End: archive.MaxFileSize})
	whole.Unvisited = gaps
	s.spent = true
	return cmp.Or(s.emitContent(whole), err)
}

// onlyZeros reads r to its end or its first byte that is not zero.
func onlyZeros(r io.Reader) (bool, error) {
	_, err := io.Copy(archive.PaddingWriter(0), r)
	if errors.Is(err, archive.ErrNotPadding) {
		return false, nil
	}
	return err == nil, err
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
	*archive.Archive
	codec
	archive.Input
	output     *bufio.Reader
	part       io.Reader
	storedName string // of the content, if the first part gives one
	spent      bool   // whether output was read from
	err        error

	inflate io.Reader
	zstd    ZstdDecoder
	release func() // gives back the memory of part; may be nil
}

func (s *stream) restart() error {
	s.MoveTo(0)
	s.output = bufio.NewReaderSize(archive.ReaderFunc(s.decode), tar.BlockSize)
	s.spent = false
	s.End = 0
	s.Gaps = nil
	s.err = s.startPart()
	return s.err
}

func (s *stream) startPart() (err error) {
	s.part = nil
	s.releaseMemory()
	s.part, err = s.open(s)
	return archive.Unexpected(err)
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
	s.zstd.Close()
	s.OwnBytes = s.OwnBytes || errors.Is(s.err, archive.ErrDamaged)
	if !s.OwnBytes && s.err != io.EOF && !errors.Is(s.err, archive.ErrNotOpened) { //nolint:errorlint // a wrapped EOF is a failure
		s.End = s.Content.Size // it was refused, and so is all that may follow
	}
	s.Explain(0, s.End)
}

func (s *stream) decode(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && s.err == nil {
		s.err = archive.Guard(func() (err error) {
			n, err = s.part.Read(p)
			return asDamage(err)
		})
		if errors.Is(s.err, archive.ErrChecksum) {
			s.End = s.Position()
		}
		if s.err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
			continue
		}
		s.End = s.Position()
		if head, _ := s.Peek(tar.BlockSize); s.continues != nil && s.continues(head) {
			s.err = s.startPart()
		}
	}
	return n, s.err
}

// asDamage gives each decoder's word for a wrong checksum as ErrChecksum: the content before that is still worth judging.
func asDamage(err error) error {
	for _, wrongSum := range []error{zlib.ErrChecksum, zstd.ErrCRCMismatch, errBzip2BlockSum, errBzip2FileSum} {
		if errors.Is(err, wrongSum) {
			return archive.ErrChecksum
		}
	}
	return archive.AsDamage(err)
}

func (s *stream) emitContent(m archive.Member) error {
	m.Unpack = func(consume archive.Consumer) error {
		err := s.extract(consume)
		s.Oversize = errors.Is(err, archive.ErrTooLarge) || errors.Is(err, archive.ErrLimit)
		return err
	}
	return s.EmitOne(m)
}

var errLikelyTooLarge = errors.New("on course to pass the size limit")

// extract keeps a bomb from filling memory: content that is on course to pass MaxFileSize is measured first.
func (s *stream) extract(consume archive.Consumer) error {
	const enoughToTell = 32 << 20
	if s.spent {
		if err := s.restart(); err != nil {
			return err
		}
	}
	s.spent = true
	metered := &archive.Meter{Session: s.Session, R: s.output}
	err := consume(archive.ReaderFunc(func(p []byte) (int, error) {
		progress := float64(s.Position()) / float64(s.Content.Size)
		if metered.Count > enoughToTell && float64(metered.Count) > archive.MaxFileSize*progress {
			return 0, errLikelyTooLarge
		}
		return metered.Read(p)
	}))
	if !errors.Is(err, errLikelyTooLarge) {
		return err
	}
	if _, err := io.Copy(io.Discard, io.LimitReader(metered, archive.MaxFileSize+1-metered.Count)); err != nil {
		return err
	}
	if metered.Count > archive.MaxFileSize {
		return archive.ErrTooLarge
	}
	if s.Probing {
		return nil
	}
	if err := s.restart(); err != nil {
		return err
	}
	return consume(s.output)
}
