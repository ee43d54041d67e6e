// Package pdf finds the files in a PDF: its attachments, and the streams that hold a program or an archive.
package pdf

import (
	"errors"
	"fmt"
	"strings"

	"github.com/malgrain/malgrain/internal/file/pdf"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// A stream is decoded into firstRoom bytes. If that is too little it is decoded again, into roomGrowth times as many.
const (
	firstRoom  = 4 << 20
	roomGrowth = 8
)

// Search does nothing unless the archive is a PDF. What stands in it unencoded is left to the search of all bytes.
func Search(a *archive.Archive) error {
	head, err := a.Content.Window(0, pdf.HeaderRoom)
	if err != nil || !pdf.Is(head) {
		return err
	}
	data, release, err := a.LoadAll()
	if err != nil {
		return err
	}
	defer release()
	document, err := pdf.Open(a.Context, data, nil)
	if errors.Is(err, pdf.ErrEncrypted) {
		document, err = pdf.Open(a.Context, data, a.Candidates())
		if err == nil {
			a.Unlocked(document.Password)
		}
	}
	if err != nil {
		return causeOf(err)
	}
	s := search{Archive: a, attachments: document.Attachments()}
	for _, stream := range document.Streams {
		if err := s.searchStream(stream); err != nil {
			return causeOf(err)
		}
	}
	return nil
}

func causeOf(err error) error {
	switch {
	case errors.Is(err, pdf.ErrEncrypted):
		return archive.ErrPassword
	case errors.Is(err, pdf.ErrLimit):
		return fmt.Errorf("%w%s", archive.ErrLimit, strings.TrimPrefix(err.Error(), pdf.ErrLimit.Error()))
	}
	return err
}

type search struct {
	*archive.Archive
	attachments map[int]string
	buffer      []byte
}

func (s *search) searchStream(stream *pdf.Stream) error {
	name, isAttached := s.attachments[stream.Number()]
	if !isAttached && stream.IsPlain() {
		return nil
	}
	data, release, err := s.decode(stream)
	if err != nil {
		return err
	}
	defer release()
	if !isAttached && !s.IsProgramOrArchive(data) {
		return s.Context.Err()
	}
	m := archive.MemberOf(archive.ForwardSlashes(name), data)
	if !isAttached {
		m.Name = archive.OffsetName(int64(stream.Offset))
		m.Carved = true
	}
	return s.EmitOne(m)
}

// decode gives what it can of a damaged stream, and counts that stream as unexplained.
func (s *search) decode(stream *pdf.Stream) (data []byte, release func(), err error) {
	release = func() {}
	data, err = stream.Decode(s.buffer, firstRoom)
	if cap(data) <= firstRoom && cap(data) > cap(s.buffer) {
		s.buffer = data
	}
	for room := int64(firstRoom); errors.Is(err, pdf.ErrStreamSize) && room < archive.MaxFileSize-1; {
		release()
		room = min(room*roomGrowth, archive.MaxFileSize-1)
		if release, err = s.ReserveDictionary(room); err != nil {
			return nil, nil, err
		}
		data, err = stream.Decode(nil, int(room))
	}
	if err != nil && !errors.Is(err, pdf.ErrLimit) {
		s.Unplaced += int64(stream.End - stream.Offset)
		err = nil
	}
	if err == nil {
		err = s.Admit(0, int64(len(data)))
	}
	if err != nil {
		release()
	}
	return data, release, err
}
