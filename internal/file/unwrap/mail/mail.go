// Package mail reads mail as mail programs do, with mailboxes and Outlook's winmail.dat.
package mail

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

var le = binary.LittleEndian

// Format is the registry's entry for mail.
var Format = archive.Format{Name: "mail", Is: isMail, Read: readMail}

// Mail is parsed here because emersion/go-message (0.18.2) loses the attachment in seven cases of TestMalformedMail,
// such as a stray line in the header, an unquoted boundary, or base64 with no padding or with junk in it.

const (
	maxMultipartDepth = 32 // each level reads its parts once more; real mail has under ten
	// maxMailHeader is more than the longest trail of relays and signatures takes.
	maxMailHeader = 64 << 10
	// maxPreamble is the most text before or after the parts that passes as the note for readers without MIME.
	maxPreamble = 1 << 10
)

var (
	errMultipartDepth = fmt.Errorf("%w of %d levels of parts in a mail", archive.ErrLimit, maxMultipartDepth)
	errPartialMail    = fmt.Errorf("%w: one piece of a split mail", archive.ErrNotOpened)

	partExtensions = map[string]string{"": ".txt", "text/plain": ".txt", "text/html": ".html", "message/rfc822": ".eml"}
)

// isMail accepts a header that is too long for head to show what it is, and leaves that to readMail.
func isMail(head []byte) bool {
	head = trimMailStart(head)
	if !startsWithField(head) {
		return false
	}
	h := parseMailHeader(head)
	return h.isOfMail() || (len(head) > maxMailHeader/4 && !h.ended && h.strayLines <= 1)
}

// trimMailStart drops the byte order mark and blank lines that saving or pasting a mail can put before it.
func trimMailStart(data []byte) []byte {
	return bytes.TrimLeft(bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")), "\r\n")
}

// A mailReader is as lenient as mail clients are: what one of them would show must not be missed for being malformed.
type mailReader struct {
	*archive.Archive
	whole     []byte
	parts     int
	notOpened error
}

func readMail(a *archive.Archive) error {
	data, release, err := a.LoadAll()
	if err != nil {
		return err
	}
	defer release()
	m := &mailReader{Archive: a, whole: data}
	if data = trimMailStart(data); !parseMailHeader(data).isOfMail() {
		return archive.ErrNotArchive
	}
	a.End = a.Content.Size
	a.Explain(0, a.End)
	return cmp.Or(m.readEntity(data, 0), m.notOpened)
}

// noteOddBytes takes a slice of the mail that holds more than its members show.
func (m *mailReader) noteOddBytes(part []byte) {
	start := int64(cap(m.whole) - cap(part))
	m.NoteGap(start, start+int64(len(part)))
	m.OwnBytes = true
}

// readEntity reads a header and its body. A forwarded mail is a member like any other, and is opened in its turn.
func (m *mailReader) readEntity(data []byte, depth int) error {
	if err := m.Context.Err(); err != nil {
		return err
	}
	h := parseMailHeader(data)
	header, body := data[:h.size], data[h.size:]
	m.OwnBytes = m.OwnBytes || h.ambiguous
	if h.size > maxMailHeader || bytes.IndexByte(header, 0) >= 0 {
		m.noteOddBytes(header)
	}
	kind := h.token("content-type")
	if kind == "message/partial" {
		m.notOpened = errPartialMail
	}
	if boundary := h.parameter("content-type", "boundary"); strings.HasPrefix(kind, "multipart/") && boundary != "" {
		delimiter := []byte("--" + strings.TrimSpace(boundary))
		if preamble, rest, found := cutAtBoundary(body, delimiter); found != noBoundary {
			return m.readMultipart(preamble, rest, delimiter, found, depth)
		}
	}
	part := archive.Member{Name: h.fileName(), Size: -1}
	if part.Name == "" {
		if len(bytes.TrimSpace(body)) == 0 {
			return nil
		}
		part.Name = fmt.Sprintf("part-%d%s", m.parts+1, partExtensions[kind])
		part.IsAside = kind == "" || strings.HasPrefix(kind, "text/")
	}
	m.parts++
	switch encoding := h.token("content-transfer-encoding"); encoding {
	case "base64":
		return m.emitPart(part, func() io.Reader { return m.base64Reader(body) })
	case "quoted-printable":
		return m.emitPart(part, func() io.Reader { return quotedPrintableReader(body) })
	default:
		return m.readUnencoded(part, body, strings.Contains(encoding, "uue"))
	}
}

func (m *mailReader) readMultipart(preamble, rest, delimiter []byte, found boundaryKind, depth int) error {
	if depth == maxMultipartDepth {
		return errMultipartDepth
	}
	if err := m.readAside("preamble", preamble); err != nil {
		return err
	}
	for found != noBoundary {
		// Some clients show parts that come after the closing boundary.
		closed := found == closingBoundary
		var part []byte
		var err error
		if part, rest, found = cutAtBoundary(rest, delimiter); closed {
			err = m.readAside("epilogue", part)
		} else {
			m.OwnBytes = m.OwnBytes || found == noBoundary // it may have been cut short
			err = m.readEntity(part, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readAside takes what is in a multipart body but in none of its parts.
func (m *mailReader) readAside(name string, text []byte) error {
	if len(text) <= maxPreamble && bytes.IndexByte(text, 0) < 0 {
		return nil
	}
	return m.readUnencoded(archive.Member{Name: name, IsAside: true}, text, false)
}

// readUnencoded gives a body, and the uuencoded files in it, which clients show as attachments whatever the header says.
// If the header does say so, and the body is one such file, then that file is the part.
func (m *mailReader) readUnencoded(part archive.Member, body []byte, declared bool) error {
	fileName, lines, rest := cutUuencoded(body)
	if declared && lines != nil && len(body)-len(lines) <= maxPreamble {
		return m.emitPart(archive.Member{Name: part.Name, Size: -1}, func() io.Reader { return uudecodeReader(lines) })
	}
	part.Size = int64(len(body))
	err := m.emitPart(part, func() io.Reader { return bytes.NewReader(body) })
	for ; err == nil && lines != nil; fileName, lines, rest = cutUuencoded(rest) {
		err = m.emitPart(archive.Member{Name: fileName, Size: -1}, func() io.Reader { return uudecodeReader(lines) })
	}
	return err
}

func (m *mailReader) emitPart(part archive.Member, open func() io.Reader) error {
	if err := m.Admit(1, 0); err != nil {
		return err
	}
	part.Unpack = func(consume archive.Consumer) error { return consume(&archive.Meter{Session: m.Session, R: open()}) }
	return m.Emit(part)
}

type boundaryKind int

const (
	noBoundary boundaryKind = iota
	partBoundary
	closingBoundary
)

// cutAtBoundary cuts at the first line that is the delimiter. The line break before that line belongs to it.
func cutAtBoundary(data, delimiter []byte) (before, after []byte, found boundaryKind) {
	for at := 0; ; {
		line, rest := cutMailLine(data[at:])
		if tail, ok := bytes.CutPrefix(line, delimiter); ok {
			before = bytes.TrimSuffix(bytes.TrimSuffix(data[:at], []byte("\n")), []byte("\r"))
			if !bytes.HasSuffix(line, []byte("\r\n")) && len(rest) > 0 {
				before = data[:max(at-1, 0)] // where lines end in LF, a CR is the part's
			}
			switch string(bytes.TrimSpace(tail)) {
			case "":
				return before, rest, partBoundary
			case "--":
				return before, rest, closingBoundary
			}
		}
		next := bytes.Index(data[at:], []byte("\n--"))
		if next < 0 {
			return data, nil, noBoundary
		}
		at += next + 1
	}
}

// cutMailLine returns the first line with its line break.
func cutMailLine(data []byte) (line, rest []byte) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return data[:i+1], data[i+1:]
	}
	return data, nil
}
