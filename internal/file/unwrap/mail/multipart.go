package mail

import (
	"bytes"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// A delimiter is the line between the parts of a multipart body. RFC 2046 has any line count that starts so, and
// many programs want nothing else on it.
type delimiter struct {
	text     []byte
	byPrefix bool
}

type boundaryKind int

const (
	noBoundary boundaryKind = iota
	partBoundary
	closingBoundary
)

// delimiterOf returns the first reading of a header's boundary that the body has.
func delimiterOf(h mailHeader, body []byte) (delimiter, bool) {
	boundaries := h.boundaries()
	for _, byPrefix := range []bool{false, true} {
		for _, boundary := range boundaries {
			d := delimiter{[]byte("--" + boundary), byPrefix}
			_, _, first := d.cut(body)
			if first == partBoundary || byPrefix && first == closingBoundary {
				return d, true
			}
		}
	}
	return delimiter{}, false
}

// cut cuts at the first line that is the delimiter. The line break before that line belongs to it.
func (d delimiter) cut(data []byte) (before, after []byte, found boundaryKind) {
	for at := 0; ; {
		skipped := bytes.Index(data[at:], d.text)
		if skipped < 0 {
			return data, data[len(data):], noBoundary
		}
		at += skipped
		line, rest := cutMailLine(data[at:])
		startsLine := at == 0 || data[at-1] == '\n' || data[at-1] == '\r'
		if kind := d.kindOf(line); startsLine && kind != noBoundary {
			return withoutLineBreak(data[:at], line), rest, kind
		}
		at += len(line)
	}
}

// kindOf takes a line that starts with the delimiter's text. What else is on it is short, or it could hide something.
func (d delimiter) kindOf(line []byte) boundaryKind {
	tail := bytes.TrimSpace(line[min(len(d.text), len(line)):])
	tail, closes := bytes.CutPrefix(tail, []byte("--"))
	switch {
	case len(tail) > 0 && !d.byPrefix, len(tail) > archive.MaxSlack:
		return noBoundary
	case closes:
		return closingBoundary
	}
	return partBoundary
}

// withoutLineBreak drops the line break that ends a part. Where the next line ends in a bare LF, a CR is the part's.
func withoutLineBreak(part, next []byte) []byte {
	endsInBareLF := bytes.HasSuffix(next, []byte("\n")) && !bytes.HasSuffix(next, []byte("\r\n"))
	if bytes.HasSuffix(part, []byte("\r\n")) && !endsInBareLF {
		return part[:len(part)-2]
	}
	return part[:max(len(part)-1, 0)]
}

func (m *mailReader) listMultipart(body []byte, d delimiter, depth int) error {
	preamble, rest, found := d.cut(body)
	if err := m.listOutside("preamble", preamble, d, depth); err != nil {
		return err
	}
	for found != noBoundary {
		// Some clients show parts that come after the closing boundary.
		closed := found == closingBoundary
		var piece []byte
		var err error
		piece, rest, found = d.cut(rest)
		if closed {
			err = m.listOutside("epilogue", piece, d, depth)
		} else {
			m.OwnBytes = m.OwnBytes || found == noBoundary // it may have been cut short
			err = m.listPart(piece, d, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mailReader) listPart(data []byte, d delimiter, depth int) error {
	isMultipart, err := m.listEntity(data, depth+1)
	if err != nil || isMultipart {
		return err
	}
	return m.listByPrefix(data, d, depth)
}

// listByPrefix lists the parts that data has for a program that goes by the start of a line alone.
func (m *mailReader) listByPrefix(data []byte, d delimiter, depth int) error {
	if d.byPrefix {
		return nil
	}
	d.byPrefix = true
	_, rest, found := d.cut(data)
	for found != noBoundary {
		var piece []byte
		piece, rest, found = d.cut(rest)
		if _, err := m.listEntity(piece, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// listOutside takes what is in a multipart body but in none of its parts.
func (m *mailReader) listOutside(name string, text []byte, d delimiter, depth int) error {
	var err error
	if len(text) <= maxPreamble || bytes.IndexByte(text, 0) >= 0 {
		m.passOver(text, maxPreamble)
		err = m.Admit(1, 0) // or a run of closing boundaries would have no limit
	} else {
		err = m.listUnencoded(part{Member: archive.Member{Name: name, IsAside: true}}, text, false)
	}
	if err != nil {
		return err
	}
	return m.listByPrefix(text, d, depth)
}
