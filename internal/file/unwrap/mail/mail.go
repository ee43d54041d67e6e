// Package mail reads mail as mail programs do, with mailboxes and Outlook's winmail.dat.
package mail

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/encoded"
	"github.com/malgrain/malgrain/internal/file/unwrap/ole"
)

var le = binary.LittleEndian

// Format is the registry's entry for mail.
var Format = archive.Format{Name: "mail", Is: isMail, Read: readMail}

// IsFormat reports whether a format's name, as in Outcome.Format, is that of mail of some kind.
func IsFormat(name string) bool {
	return slices.Contains([]string{Format.Name, Mbox.Name, EMLX.Name, SMIME.Name, TNEF.Name, ole.OutlookMessage}, name)
}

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

	// textTypes are those of a mail's own text. A part that states no type is plain text.
	textTypes = []string{"", "text/plain", "text/html", "text/enriched"}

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
// Where they differ, it lists the parts of each reading.
type mailReader struct {
	*archive.Archive
	whole     []byte
	parts     []part
	unlisted  []archive.Span // headers and short notes, which no part holds
	notOpened error
}

// A part is a body that is not made of others. A forwarded mail is one, and is opened in its turn.
type part struct {
	archive.Member
	open    func() io.Reader
	charset string
}

func readMail(a *archive.Archive) error {
	data, release, err := a.LoadAll()
	if err != nil {
		return err
	}
	defer release()
	if !parseMailHeader(trimMailStart(data)).isOfMail() {
		return archive.ErrNotArchive
	}
	m := &mailReader{Archive: a, whole: data}
	return m.read(trimMailStart(data))
}

// read takes the mail, which is a slice of m.whole. It lists all parts first, as a password may follow its archive.
func (m *mailReader) read(mail []byte) error {
	m.End = m.Content.Size
	m.Explain(0, m.End)
	_, listErr := m.listEntity(mail, 0)
	if len(m.parts) == 0 && listErr == nil { // a mail that is only a header is a container too
		listErr = m.listUnencoded(part{Member: archive.Member{Name: "part-1.txt", IsAside: true}}, nil, false)
	}
	done := m.GuessFrom(func() string { return parseMailHeader(mail).text("subject") + "\n" + m.ownText() })
	defer done()
	for _, p := range m.parts {
		p.Unpack = func(consume archive.Consumer) error { return consume(&archive.Meter{Session: m.Session, R: p.open()}) }
		if err := m.Emit(p.Member); err != nil {
			return err
		}
	}
	if listErr != nil || m.WrappersOnly {
		return cmp.Or(listErr, m.notOpened)
	}
	return cmp.Or(encoded.Search(m.Archive, m.unlisted...), m.notOpened)
}

func (m *mailReader) ownText() string {
	var text strings.Builder
	for _, p := range m.parts {
		if p.IsAside && text.Len() < archive.MaxGuessText {
			// Decoding cannot fail, and most texts are shorter.
			_, _ = io.CopyN(&text, fromCharset(p.charset, p.open()), int64(archive.MaxGuessText-text.Len()))
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// spanOf returns where a slice of the mail is.
func (m *mailReader) spanOf(slice []byte) archive.Span {
	start := int64(cap(m.whole) - cap(slice))
	return archive.Span{Start: start, End: start + int64(len(slice))}
}

// noteOddBytes takes a slice of the mail that holds more than its members show.
func (m *mailReader) noteOddBytes(slice []byte) {
	s := m.spanOf(slice)
	m.NoteGap(s.Start, s.End)
}

// passOver takes text that belongs in a mail but is no member, if it is text and no longer than most.
func (m *mailReader) passOver(text []byte, most int) {
	if len(text) > most || bytes.IndexByte(text, 0) >= 0 {
		m.noteOddBytes(text)
	} else {
		m.unlisted = append(m.unlisted, m.spanOf(text))
	}
}

// listEntity reads a header and its body, and reports whether that is made of parts.
func (m *mailReader) listEntity(data []byte, depth int) (isMultipart bool, err error) {
	if depth > maxMultipartDepth {
		return false, errMultipartDepth
	}
	if err := m.Context.Err(); err != nil {
		return false, err
	}
	h := parseMailHeader(data)
	bodyAt := h.end
	if h.strayLines > 0 {
		bodyAt = h.firstStray
		m.noteOddBytes(data[bodyAt:max(bodyAt, h.fieldsEnd)])
	}
	if h.ambiguous {
		m.noteOddBytes(data[:bodyAt])
	} else {
		m.passOver(data[:bodyAt], maxMailHeader)
	}
	if h.token("content-type") == "message/partial" {
		m.notOpened = errPartialMail
	}
	if d, found := delimiterOf(h, data[bodyAt:]); found {
		err := m.listMultipart(data[bodyAt:], d, depth)
		if err == nil && h.isEncoded() { // a program that misses the boundary decodes all of it
			err = m.listBody(h, data[bodyAt:])
		}
		return true, err
	}
	switch {
	case h.strayLines > 0:
		return false, m.listEachReading(h, data)
	case holdsBareMail(h, data[bodyAt:]):
		return m.listEntity(data[bodyAt:], depth+1)
	}
	return false, m.listBody(h, data[bodyAt:])
}

// holdsBareMail reports a forwarded mail with so few fields that, as a member, it would not be known for one.
func holdsBareMail(h mailHeader, body []byte) bool {
	return h.token("content-type") == "message/rfc822" && !h.isEncoded() && !isMail(body) && !isMbox(body)
}

// listEachReading takes an entity with stray lines in its header. Its body starts at the first of those for some
// programs, after the last field for others, and after the blank line for yet others.
func (m *mailReader) listEachReading(h mailHeader, data []byte) error {
	strict := parseMailHeader(data[:h.firstStray])
	fieldsFollow := h.fieldsEnd > h.firstStray
	lastStrays := bytes.TrimSpace(data[h.fieldsEnd:h.end])
	afterBlank := data[h.end:]
	var errs [3]error
	if !fieldsFollow || strict.isEncoded() || strict.fileName() != "" {
		errs[0] = m.listBody(strict, data[h.firstStray:])
	}
	if fieldsFollow && len(lastStrays) > 0 {
		errs[1] = m.listBody(h, data[h.fieldsEnd:])
	}
	if !isBlank(afterBlank) && (len(lastStrays) == 0 || h.ended && h.isEncoded()) {
		m.noteOddBytes(lastStrays)
		errs[2] = m.listBody(h, afterBlank)
	}
	return cmp.Or(errs[:]...)
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

// listBody takes a body that has no parts of its own. An empty one is no member, but counts as one.
func (m *mailReader) listBody(h mailHeader, body []byte) error {
	kind := h.token("content-type")
	p := part{Member: archive.Member{Name: h.fileName(), Size: -1}, charset: h.parameter("content-type", "charset")}
	if p.Name == "" && isBlank(body) {
		return m.Admit(1, 0)
	}
	if kind == "" && isMail(body[:min(len(body), archive.HeadSize)]) { // as in a digest
		kind = "message/rfc822"
	}
	if p.Name == "" {
		p.Name = fmt.Sprintf("part-%d%s", len(m.parts)+1, partExtensions[kind])
		p.IsAside = h.isOwnText(kind)
	}
	err := m.listDecoded(h, p, body)
	// Programs differ in which of two names they save it under.
	otherName := decodeWords(h.parameter("content-type", "name"))
	if err == nil && path.Ext(otherName) != "" && !strings.EqualFold(path.Ext(otherName), path.Ext(p.Name)) {
		p.Name = otherName
		err = m.listDecoded(h, p, body)
	}
	return err
}

func (m *mailReader) listDecoded(h mailHeader, p part, body []byte) error {
	encoding := h.token("content-transfer-encoding")
	switch encoding {
	case "base64":
		return m.listBase64(p, h.token("content-type"), body)
	case "quoted-printable":
		p.open = func() io.Reader { return quotedPrintableReader(body) }
		return m.add(p)
	}
	return m.listUnencoded(p, body, strings.Contains(encoding, "uue"))
}

// listBase64 gives a second reading if digits follow padding, as some programs start afresh there and others do not.
func (m *mailReader) listBase64(p part, kind string, body []byte) error {
	junk := countJunk(body)
	if junk > archive.MaxSlack {
		m.noteOddBytes(body)
	} else {
		m.Unplaced += int64(junk)
	}
	p.open = func() io.Reader { return base64Reader(body, true) }
	p.IsAside = p.IsAside || isDetachedSignature(kind, p.open)
	if err := m.add(p); err != nil {
		return err
	}
	_, afterPadding, _ := bytes.Cut(body, []byte("="))
	if !slices.ContainsFunc(afterPadding, func(c byte) bool { return isBase64Digit[c] }) {
		return nil
	}
	p.Name = "joined/" + p.Name
	p.open = func() io.Reader { return base64Reader(body, false) }
	return m.add(p)
}

// listUnencoded takes a body, and the uuencoded files in it, which clients show as attachments whatever the header says.
// If the header does say so, and the body is one such file, then that file is the part.
func (m *mailReader) listUnencoded(p part, body []byte, declared bool) error {
	file, rest := cutUuencoded(body)
	if declared && file != nil && len(body)-file.neededBytes() <= archive.MaxSlack {
		p.IsAside = false
		p.open = file.reader
		return m.add(p)
	}
	p.Size = int64(len(body))
	p.open = func() io.Reader { return bytes.NewReader(body) }
	err := m.add(p)
	for err == nil && file != nil {
		err = m.add(part{Member: archive.Member{Name: file.name, Size: -1}, open: file.reader})
		file, rest = cutUuencoded(rest)
	}
	return err
}

func (m *mailReader) add(p part) error {
	err := m.Admit(1, 0)
	if err == nil {
		m.parts = append(m.parts, p)
	}
	return err
}

// cutMailLine returns the first line with its line break, which is CR, LF or both.
func cutMailLine(data []byte) (line, rest []byte) {
	end := bytes.IndexAny(data, "\r\n")
	if end < 0 {
		return data, data[len(data):]
	}
	if archive.HasPrefix(data[end:], "\r\n") {
		end++
	}
	return data[:end+1], data[end+1:]
}
