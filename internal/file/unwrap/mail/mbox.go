package mail

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Mbox is the registry's entry for mbox.
var Mbox = archive.Format{Name: "mbox", Is: isMbox, Read: readMbox}

var mboxSeparator = []byte("From ")

// isMbox checks for the line that starts each mail of a mailbox (RFC 4155), and a mail after it.
func isMbox(head []byte) bool {
	head = trimMailStart(head)
	if !bytes.HasPrefix(head, mboxSeparator) {
		return false
	}
	_, rest := cutMailLine(head)
	return isMail(rest) || (startsWithField(rest) && len(parseMailHeader(rest).fields) >= 2)
}

// A mailbox is the state of splitting one. Not every writer escapes a body's lines that start with "From ", so such a
// line separates two mails only if a mail's header follows. Even then it may stand in the middle of a mail: one whose
// parts go on after it takes in all up to there, as it does for a program that knows no mailboxes.
type mailbox struct {
	*archive.Archive
	mails   []archive.StoredFile
	current []delimiter // the readings of the last mail's boundary

	delimiters []delimiter // those of the first mail whose closing boundary is still to come, if there is one
	unclosed   int         // which mail that is
	hasResumed bool        // what may be one of its boundaries came after another mail's start
}

// maxPeekedHeader is how much of a mail's header is looked at while its mailbox is split.
const maxPeekedHeader = 32 << 10

// readMbox gives each mail as a member, so the mailbox may be larger than MaxFileSize.
func readMbox(a *archive.Archive) error {
	head, err := a.Content.Window(0, archive.HeadSize)
	if err != nil {
		return err
	}
	_, first := cutMailLine(trimMailStart(head))
	at := int64(len(head) - len(first))
	r := bufio.NewReaderSize(a.Section(at, a.Content.Size-at), 4*maxPeekedHeader)
	box := &mailbox{Archive: a}
	box.startMail(archive.Span{End: at}, peekHeader(r))
	for startsLine := true; at < a.Content.Size; {
		line, err := r.ReadSlice('\n')
		if len(line) == 0 {
			return archive.Unexpected(err)
		}
		span := archive.Span{Start: at, End: at + int64(len(line))}
		at = span.End
		isWholeLine := startsLine && !errors.Is(err, bufio.ErrBufferFull)
		startsLine = err == nil
		box.extend(len(box.mails)-1, at)
		switch {
		case !isWholeLine:
		case bytes.HasPrefix(line, mboxSeparator):
			if h := peekHeader(r); len(h.fields) >= 2 || h.isOfMail() {
				box.startMail(span, h)
			}
		case archive.HasPrefix(line, "--"):
			box.noteBoundary(line, at)
		}
		if len(box.mails) > archive.MaxMembers {
			return archive.ErrMembers
		}
	}
	if box.hasResumed {
		box.extend(box.unclosed, at)
	}
	a.End = at
	return a.EmitStoredFiles(box.mails)
}

// peekHeader stops at the next separator, so that a run of those is not read over and over.
func peekHeader(r *bufio.Reader) mailHeader {
	next, _ := r.Peek(maxPeekedHeader) // it may end sooner
	if !startsWithField(next) {
		return mailHeader{}
	}
	next, _, _ = bytes.Cut(next, []byte("\nFrom "))
	return parseMailHeader(next)
}

func (b *mailbox) startMail(separator archive.Span, h mailHeader) {
	if len(b.mails) > 0 {
		b.extend(len(b.mails)-1, separator.Start)
	}
	b.ExplainField(separator.Start, separator.End, "")
	b.current = nil
	for _, boundary := range h.boundaries() {
		b.current = append(b.current, delimiter{text: []byte("--" + boundary)})
	}
	if b.delimiters == nil {
		b.unclosed = len(b.mails)
		b.delimiters = b.current
	}
	name := fmt.Sprintf("%d.eml", len(b.mails)+1)
	b.mails = append(b.mails, archive.StoredFile{Name: name, Pieces: archive.Extents{{Start: separator.End}}})
}

func (b *mailbox) extend(mail int, end int64) {
	piece := &b.mails[mail].Pieces[0]
	piece.Length = end - piece.Start
}

// noteBoundary takes a line that may be a boundary, and where it ends.
func (b *mailbox) noteBoundary(line []byte, end int64) {
	kind := kindByAny(b.delimiters, line)
	isLast := b.unclosed == len(b.mails)-1
	if b.delimiters != nil && b.current == nil { // it may be that of a part within the unclosed mail
		b.hasResumed = true
	}
	if kind == noBoundary || !isLast && kindByAny(b.current, line) != noBoundary {
		return
	}
	b.hasResumed = !isLast
	if kind == closingBoundary {
		b.extend(b.unclosed, end)
		b.delimiters = nil
		b.hasResumed = false
	}
}

func kindByAny(delimiters []delimiter, line []byte) boundaryKind {
	for _, d := range delimiters {
		if _, _, kind := d.cut(line); kind != noBoundary {
			return kind
		}
	}
	return noBoundary
}
