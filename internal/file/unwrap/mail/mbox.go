package mail

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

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

// readMbox gives each mail as a member, so the mailbox may be larger than MaxFileSize.
// Not every writer escapes a body's lines that start with "From ", so a separator must be followed by a field.
func readMbox(a *archive.Archive) error {
	const enoughForAField = 128
	r := bufio.NewReaderSize(a.Section(0, a.Content.Size), 32<<10)
	var mails []archive.StoredFile
	var at int64
	for lineStart := true; ; {
		line, err := r.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		length := int64(len(line))
		if at += length; len(mails) == 0 {
			line = trimMailStart(line)
		}
		separates := lineStart && err == nil && bytes.HasPrefix(line, mboxSeparator)
		if separates {
			next, _ := r.Peek(enoughForAField)
			separates = startsWithField(next)
		}
		switch {
		case separates && len(mails) == archive.MaxMembers:
			return archive.ErrMembers
		case separates:
			a.ExplainField(at-length, at, "")
			mails = append(mails, archive.StoredFile{Name: fmt.Sprintf("%d.eml", len(mails)+1), Pieces: archive.Extents{{Start: at}}})
		case len(mails) > 0:
			mails[len(mails)-1].Pieces[0].Length += length
		default:
			a.ExplainField(0, at, "")
		}
		if lineStart = err == nil; errors.Is(err, io.EOF) {
			a.End = at
			return a.EmitStoredFiles(mails)
		}
	}
}
