package mail

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// mailFields are the fields that are kept. Those that are true are found in mail and hardly anywhere else.
var mailFields = map[string]bool{
	"received": true, "return-path": true, "message-id": true, "mime-version": true, "content-transfer-encoding": true,
	"from": false, "to": false, "cc": false, "subject": false, "date": false,
	"content-type": false, "content-disposition": false, "content-location": false,
}

// A mailHeader is read past any stray lines, which are no field. Mail programs differ in where the body then starts.
type mailHeader struct {
	fields     map[string][]byte // the first of each of mailFields, still folded
	strayLines int
	firstStray int  // where the first of those starts
	fieldsEnd  int  // where the last field ends
	end        int  // after the blank line, or where the search for that stopped
	ended      bool // by a blank line
	ambiguous  bool // it says twice how to read the body, and clients differ in which they believe
}

// fieldName returns the name of the field that line starts, in lower case.
func fieldName(line []byte) (name string, ok bool) {
	length := bytes.IndexFunc(line, func(r rune) bool { return r <= ' ' || r > '~' || r == ':' })
	if length < 0 || !archive.HasPrefix(bytes.TrimLeft(line[length:], " \t"), ":") {
		return "", false
	}
	name = strings.ToLower(string(line[:length]))
	_, isKept := mailFields[name]
	// With a space before the colon it is a field to some programs, and the start of the body to others.
	return name, line[length] == ':' || isKept
}

// startsWithField is stricter than fieldName: the names in use are letters, digits and a few signs.
func startsWithField(data []byte) bool {
	const longest = 128
	return usualFieldName.Match(data[:min(len(data), longest)])
}

func startsWithSpace(line []byte) bool { return len(line) > 0 && (line[0] == ' ' || line[0] == '\t') }

func parseMailHeader(data []byte) mailHeader {
	h := mailHeader{fields: map[string][]byte{}}
	for h.end < len(data) {
		start := h.end
		line, rest := cutMailLine(data[start:])
		h.end += len(line)
		if len(bytes.TrimRight(line, "\r\n")) == 0 {
			h.ended = true
			break
		}
		name, isField := fieldName(line)
		// A mailbox's separator, or the rest of a field that is not there, does not end a header.
		isIgnored := h.strayLines == 0 && (bytes.HasPrefix(line, mboxSeparator) || startsWithSpace(line))
		if !isField && !isIgnored {
			h.addStray(start)
			if archive.HasPrefix(line, "--") { // the first part follows
				break
			}
			continue
		}
		for startsWithSpace(rest) {
			_, rest = cutMailLine(rest)
		}
		h.end = len(data) - len(rest)
		h.fieldsEnd = h.end
		h.addField(name, data[start:min(h.end, start+maxMailHeader)])
	}
	return h
}

func (h *mailHeader) addStray(start int) {
	if h.strayLines == 0 {
		h.firstStray = start
	}
	h.strayLines++
}

func (h *mailHeader) addField(name string, field []byte) {
	if _, isKept := mailFields[name]; !isKept {
		return
	}
	_, value, _ := bytes.Cut(field, []byte(":"))
	earlier, repeated := h.fields[name]
	if !repeated {
		h.fields[name] = value
	} else if strings.HasPrefix(name, "content-") && !bytes.Equal(earlier, value) {
		h.ambiguous = true
	}
}

// isOfMail tells a mail's header from HTTP's, a memo's or a list of settings. It takes parts, or two of mailFields
// and one that is particular to mail.
func (h mailHeader) isOfMail() bool {
	kind := h.token("content-type")
	isOfHTTP := kind == "multipart/form-data" || kind == "multipart/byteranges"
	if len(h.boundaries()) > 0 && !isOfHTTP {
		return true
	}
	particular := bytes.Contains(h.fields["from"], []byte("@")) || kind == "message/rfc822" ||
		(strings.HasPrefix(kind, "multipart/") && h.fields["subject"] != nil)
	for name := range h.fields {
		particular = particular || mailFields[name]
	}
	return particular && len(h.fields) >= 2
}

var (
	usualFieldName = regexp.MustCompile(`^[A-Za-z][\w.-]*[ \t]*:`)
	mailToken      = regexp.MustCompile(`^(?:[\s"]|\([^)]*\))*([^\s;("]*)`)
	// A parameter is a name, with RFC 2231's section number and mark of encoding, and a quoted or a bare value.
	mailParameter = regexp.MustCompile(`[;\s]([\w-]+(?:\*\d+)?\*?)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;]*))`)
	mailComment   = regexp.MustCompile(`\([^()]*\)`)
	unfolder      = strings.NewReplacer("\r", "", "\n", "")
	unquoter      = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
	wordDecoder   = mime.WordDecoder{CharsetReader: func(charset string, r io.Reader) (io.Reader, error) {
		return fromCharset(charset, r), nil
	}}
)

// boundaries lists what the boundary of a multipart body may be. Programs differ on comments and brackets around it.
func (h mailHeader) boundaries() []string {
	if !strings.HasPrefix(h.token("content-type"), "multipart/") {
		return nil
	}
	whole := strings.TrimRight(h.parameter("content-type", "boundary"), " \t")
	bare := strings.Trim(mailComment.ReplaceAllString(whole, ""), " \t\"<>")
	firstWord, _, _ := strings.Cut(bare, " ")
	return slices.DeleteFunc(slices.Compact([]string{whole, bare, firstWord}), func(b string) bool { return b == "" })
}

// isEncoded reports a transfer encoding that has to be undone.
func (h mailHeader) isEncoded() bool {
	encoding := h.token("content-transfer-encoding")
	return encoding == "base64" || encoding == "quoted-printable" || strings.Contains(encoding, "uue")
}

// token returns a field's value without its comments and parameters, in lower case.
func (h mailHeader) token(field string) string {
	return strings.ToLower(string(mailToken.FindSubmatch(h.fields[field])[1]))
}

// parameter stands in for mime.ParseMediaType, which gives up on a whole field for one bare space, equals sign or
// repeated name, and drops values in most charsets.
func (h mailHeader) parameter(field, name string) string {
	values := map[string]string{}
	for _, match := range mailParameter.FindAllStringSubmatch(unfolder.Replace(string(h.fields[field])), -1) {
		key := strings.ToLower(match[1])
		values[key] = cmp.Or(values[key], unquoter.Replace(match[2]), strings.TrimSpace(match[3]))
	}
	values[name+"*0*"] = cmp.Or(values[name+"*0*"], values[name+"*"])
	var joined []byte
	charset := ""
	for i := 0; ; i++ {
		section := name + "*" + strconv.Itoa(i)
		plain, encoded := values[section], values[section+"*"]
		if plain == "" && encoded == "" {
			break
		}
		if parts := strings.SplitN(encoded, "'", 3); i == 0 && len(parts) == 3 {
			charset, encoded = parts[0], parts[2]
		}
		joined = appendUnescaped(append(joined, plain...), []byte(encoded), '%')
	}
	text, _ := io.ReadAll(fromCharset(charset, bytes.NewReader(joined))) // decoders replace what they cannot read
	return cmp.Or(string(text), values[name])
}

// fileName also decodes RFC 2047's words, which the standard forbids here and most clients write.
func (h mailHeader) fileName() string {
	name := cmp.Or(h.parameter("content-disposition", "filename"), h.parameter("content-type", "name"))
	return decodeWords(name)
}

// isOwnText reports a part that is shown as the mail's text, unless it has a name.
// Any disposition but inline marks an attachment (RFC 2183), and a web archive says where each of its files came from.
func (h mailHeader) isOwnText(kind string) bool {
	disposition := h.token("content-disposition")
	isSavedFile := h.fields["content-location"] != nil && kind != "text/html"
	return slices.Contains(textTypes, kind) && (disposition == "" || disposition == "inline") && !isSavedFile
}

// text returns a field as people read it.
func (h mailHeader) text(field string) string {
	return decodeWords(strings.TrimSpace(unfolder.Replace(string(h.fields[field]))))
}

func decodeWords(text string) string {
	if decoded, err := wordDecoder.DecodeHeader(text); err == nil {
		text = decoded
	}
	return archive.NarrowName([]byte(text))
}

// fromCharset converts to UTF-8, or leaves the bytes as they are if the charset is unknown.
func fromCharset(charset string, r io.Reader) io.Reader {
	if encoding, err := htmlindex.Get(charset); err == nil {
		return encoding.NewDecoder().Reader(r)
	}
	return r
}
