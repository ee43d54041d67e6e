package mail

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// SMIME is the registry's entry for the body of a mail that is signed opaquely, as RFC 8551 has it. That needs no key.
var SMIME = archive.Format{Name: "S/MIME", Is: isSMIME, Read: readSMIME}

// encoding/asn1 reads only DER, and mail programs write BER: lengths that are left open, and the content in chunks.

// From RFC 5652 and RFC 5083, each with its tag and length.
const (
	oidData          = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01"
	oidSigned        = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02"
	oidEnveloped     = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x03"
	oidAuthEnveloped = "\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01\x17"
)

const (
	tagEnd, tagOctets, tagSequence, tagFirstField = 0x00, 0x04, 0x30, 0xa0
	tagConstructed                                = 0x20

	maxBERHeader   = 10
	maxBERDepth    = 16
	maxBERElements = 1 << 20 // enough for 1 GB in the usual chunks
	// maxSignatures is several times what a signature takes with its chain of certificates.
	maxSignatures = 64 << 10
)

var (
	errEncryptedMail = fmt.Errorf("%w: a mail that is encrypted for its recipient", archive.ErrNotOpened)
	errBERElements   = fmt.Errorf("%w of a million pieces in a signed mail", archive.ErrLimit)
	errBER           = fmt.Errorf("%w: bad S/MIME structure", archive.ErrDamaged)
)

// A berHeader starts an element.
type berHeader struct {
	tag    byte
	size   int   // of the header; 0 if there is none
	length int64 // of the content; -1 if an element with tagEnd ends that
}

func parseBERHeader(b []byte) berHeader {
	const long = 0x80
	if len(b) < 2 {
		return berHeader{}
	}
	h := berHeader{tag: b[0], size: 2, length: int64(b[1])}
	switch {
	case b[1] == long:
		h.length = -1
	case b[1] > long:
		h.size += int(b[1] - long)
		if h.size > min(len(b), maxBERHeader) {
			return berHeader{}
		}
		var length uint64
		for _, digit := range b[2:h.size] {
			length = length<<8 | uint64(digit)
		}
		h.length = archive.Claimed(length)
	}
	return h
}

// hasContentType reports whether head starts a sequence whose first element is that identifier.
func hasContentType(head []byte, oid string) bool {
	h := parseBERHeader(head)
	return h.tag == tagSequence && archive.HasPrefix(head[h.size:], oid)
}

// signedContentAt returns where the element with the signed data starts, or 0. Catalogues, lists of certificates and
// detached signatures have none. Only a version and the names of digests come before it.
func signedContentAt(head []byte) int {
	const reach = 256
	if !hasContentType(head, oidSigned) {
		return 0
	}
	at := bytes.Index(head[:min(len(head), reach)], []byte(oidData))
	if at < 0 {
		return 0
	}
	at += len(oidData)
	field := parseBERHeader(head[at:])
	at += field.size
	content := parseBERHeader(head[at:])
	if field.tag != tagFirstField || content.tag&^tagConstructed != tagOctets || content.length == 0 {
		return 0
	}
	return at
}

func isSMIME(head []byte) bool {
	return signedContentAt(head) > 0 || hasContentType(head, oidEnveloped) || hasContentType(head, oidAuthEnveloped)
}

// isDetachedSignature reports the part that follows the text of a mail that is signed in the clear.
func isDetachedSignature(kind string, open func() io.Reader) bool {
	if !strings.HasSuffix(kind, "pkcs7-signature") {
		return false
	}
	head, _ := io.ReadAll(io.LimitReader(open(), 512)) // decoding cannot fail
	return hasContentType(head, oidSigned) && signedContentAt(head) == 0
}

func readSMIME(a *archive.Archive) error {
	head, err := a.Content.Window(0, archive.HeadSize)
	if err != nil {
		return err
	}
	contentAt := int64(signedContentAt(head))
	if contentAt == 0 {
		return errEncryptedMail
	}
	r := berReader{Input: a.Input(), contentAt: contentAt}
	_, damage := r.readElement(0)
	a.End = min(r.Position(), a.Content.Size)
	if err := a.EmitStoredFiles([]archive.StoredFile{{Name: "signed.eml", Pieces: r.content}}); err != nil {
		return err
	}
	if damage != nil || len(r.content) == 0 {
		return damage
	}
	contentEnd := r.content[len(r.content)-1].End()
	a.Explain(0, contentEnd)
	signatures := archive.Extent{Start: contentEnd, Length: a.End - contentEnd}
	if signatures.Length <= maxSignatures {
		a.ExplainOpaque(signatures)
	}
	return nil
}

// A berReader walks all elements, to find the chunks of the content and where the whole ends.
type berReader struct {
	archive.Input
	contentAt int64
	content   archive.Extents
	inContent bool
	elements  int
}

// readElement reports whether it was the one that ends a list.
func (r *berReader) readElement(depth int) (isEnd bool, err error) {
	start := r.Position()
	next, _ := r.Peek(maxBERHeader) // it may end sooner
	h := parseBERHeader(next)
	r.elements++
	switch {
	case r.elements > maxBERElements:
		return false, errBERElements
	case h.size == 0:
		return false, archive.ErrTruncated
	case depth > maxBERDepth:
		return false, errBER
	}
	body := archive.Extent{Start: start + int64(h.size), Length: h.length}
	if start == r.contentAt {
		r.inContent = true
		defer func() { r.inContent = false }()
	}
	holdsContent := r.inContent || start < r.contentAt && body.End() > r.contentAt
	if h.length >= 0 && (h.tag&tagConstructed == 0 || !holdsContent) {
		return h.tag == tagEnd, r.pass(body)
	}
	r.MoveTo(body.Start)
	for ended := false; !ended && (h.length < 0 || r.Position() < body.End()); {
		ended, err = r.readElement(depth + 1)
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// pass moves past an element's body, and keeps as much as is there of a chunk of the content.
func (r *berReader) pass(body archive.Extent) error {
	r.MoveTo(body.End())
	missing := max(body.End()-r.File.Size(), 0)
	body.Length -= missing
	if r.inContent && body.Length > 0 {
		r.content = append(r.content, body)
	}
	if missing > 0 {
		return archive.ErrTruncated
	}
	return nil
}
