package mail

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// mailFields are the fields that are kept. Those that are true are found in mail and hardly anywhere else.
var mailFields = map[string]bool{
	"received": true, "return-path": true, "message-id": true, "mime-version": true, "content-transfer-encoding": true,
	"from": false, "to": false, "cc": false, "subject": false, "date": false,
	"content-type": false, "content-disposition": false,
}

type mailHeader struct {
	fields     map[string][]byte // the first of each of mailFields, still folded
	size       int               // where the body starts
	ended      bool              // by a blank line
	strayLines int               // that are no field
	ambiguous  bool              // it says twice how to read the body, and clients differ in which they believe
}

// fieldName returns the name of the field that line starts.
func fieldName(line []byte) (name []byte, ok bool) {
	const longest = 128
	name, _, ok = bytes.Cut(line[:min(len(line), longest)], []byte(":"))
	name = bytes.TrimRight(name, " \t")
	return name, ok && len(name) > 0 && !bytes.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
}

// startsWithField is stricter than fieldName: the names in use are letters, digits and a few signs.
func startsWithField(data []byte) bool {
	name, ok := fieldName(data)
	return ok && usualFieldName.Match(name)
}

// parseMailHeader passes over stray lines between fields. Those after the last field start the body.
func parseMailHeader(data []byte) mailHeader {
	h := mailHeader{fields: map[string][]byte{}}
	for rest := data; len(rest) > 0; {
		start := len(data) - len(rest)
		var line []byte
		line, rest = cutMailLine(rest)
		if h.ended = len(bytes.TrimRight(line, "\r\n")) == 0; h.ended {
			if h.size == start {
				h.size += len(line)
			}
			break
		}
		name, ok := fieldName(line)
		if !ok {
			h.strayLines++
			continue
		}
		for len(rest) > 0 && (rest[0] == ' ' || rest[0] == '\t') {
			_, rest = cutMailLine(rest)
		}
		h.size = len(data) - len(rest)
		key := strings.ToLower(string(name))
		if _, kept := mailFields[key]; !kept {
			continue
		}
		_, value, _ := bytes.Cut(data[start:min(h.size, start+maxMailHeader)], []byte(":"))
		if earlier, repeated := h.fields[key]; !repeated {
			h.fields[key] = value
		} else if strings.HasPrefix(key, "content-") && !bytes.Equal(earlier, value) {
			h.ambiguous = true
		}
	}
	return h
}

// isOfMail tells a mail's header from HTTP's, a memo's or a list of settings. It takes two of mailFields,
// and one that is particular to mail.
func (h mailHeader) isOfMail() bool {
	kind := h.token("content-type")
	if kind == "multipart/mixed" && h.parameter("content-type", "boundary") != "" {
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
	usualFieldName = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
	mailToken      = regexp.MustCompile(`^(?:[\s"]|\([^)]*\))*([^\s;("]*)`)
	// A parameter is a name, with RFC 2231's section number and mark of encoding, and a quoted or a bare value.
	mailParameter = regexp.MustCompile(`[;\s]([\w-]+(?:\*\d+)?\*?)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;]*))`)
	unfolder      = strings.NewReplacer("\r", "", "\n", "")
	unquoter      = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
	wordDecoder   = mime.WordDecoder{CharsetReader: func(charset string, r io.Reader) (io.Reader, error) {
		return fromCharset(charset, r), nil
	}}
)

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
	if decoded, err := wordDecoder.DecodeHeader(name); err == nil {
		name = decoded
	}
	return archive.NarrowName([]byte(name))
}

// fromCharset converts to UTF-8, or leaves the bytes as they are if the charset is unknown.
func fromCharset(charset string, r io.Reader) io.Reader {
	if encoding, err := htmlindex.Get(charset); err == nil {
		return encoding.NewDecoder().Reader(r)
	}
	return r
}
