package office

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strconv"
	"unicode/utf8"
)

// maxGroupNesting bounds RTF's groups inside one another.
const maxGroupNesting = 1024

var errAfterRTF = errors.New("bytes follow its end")

// IsRTF goes by as little as Word does.
func IsRTF(data []byte) bool { return bytes.HasPrefix(data, []byte(`{\rt`)) }

// An rtfReader collects the text of the groups that name a template or hold a field's code.
type rtfReader struct {
	*Content
	rest     []byte
	depth    int
	captures []rtfCapture // the innermost last
	skipped  int          // how many more characters only stand in for a Unicode one
}

type rtfCapture struct {
	word  string
	depth int
	text  []byte
}

// ReadRTF reads a document in the Rich Text Format, which may be compressed.
func ReadRTF(data []byte) *Content {
	if !IsRTF(data) && IsCompressedRTF(data) {
		data = decompressRTF(data)
	}
	r := rtfReader{Content: &Content{}, rest: data}
	for len(r.rest) > 0 && r.depth <= maxGroupNesting {
		character := r.rest[0]
		r.rest = r.rest[1:]
		switch character {
		case '{':
			r.depth++
		case '}':
			r.closeGroup()
		case '\\':
			r.readControl()
		case '\r', '\n':
		default:
			r.write(rune(character))
		}
	}
	if r.depth != 0 {
		r.noteUnread(errDamaged)
	}
	for len(r.captures) > 0 {
		r.closeGroup()
	}
	return r.Content
}

func (r *rtfReader) closeGroup() {
	r.depth--
	r.skipped = 0
	if r.depth == 0 && r.Unread == nil && len(bytes.TrimLeft(r.rest, "\x00\r\n ")) > 0 {
		r.noteUnread(errAfterRTF)
	}
	last := len(r.captures) - 1
	if last < 0 || r.captures[last].depth <= r.depth {
		return
	}
	capture := r.captures[last]
	r.captures = r.captures[:last]
	if capture.word != "template" {
		r.addField(string(capture.text))
		return
	}
	if len(capture.text) >= maxFieldCode {
		r.noteUnread(errLongField)
	}
	r.add(Template, string(bytes.TrimSpace(capture.text)))
}

func (r *rtfReader) write(character rune) {
	if len(r.captures) == 0 {
		return
	}
	if r.skipped > 0 {
		r.skipped--
		return
	}
	capture := &r.captures[len(r.captures)-1]
	isLeadingSpace := len(capture.text) == 0 && character <= ' '
	if !isLeadingSpace && len(capture.text) < maxFieldCode {
		capture.text = utf8.AppendRune(capture.text, character)
	}
}

// readControl reads what follows a backslash.
func (r *rtfReader) readControl() {
	word := r.takeWhile(func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' })
	if len(word) == 0 {
		r.readSymbol()
		return
	}
	digits := r.takeWhile(func(c byte) bool { return '0' <= c && c <= '9' || c == '-' })
	r.rest = bytes.TrimPrefix(r.rest, []byte(" "))
	switch string(word) {
	case "u":
		code, _ := strconv.Atoi(string(digits))
		r.checkFieldName()
		r.skipped = 0
		r.write(rune(uint16(code)))
		r.skipped = 1
	case "bin":
		size, _ := strconv.Atoi(string(digits))
		r.skipBinary(size)
	case "template", "fldinst":
		r.capture(string(word))
	case "object", "objdata":
		r.add(Object, oleObject)
	case "objautlink", "objlink", "objhtml":
		r.add(LinkedObject, "")
	case "objupdate":
		r.add(AutoObject, oleObject)
	case "frfile", "subdocument":
		r.add(LinkedData, "another document")
	}
}

// checkFieldName is called at an inner field, and at text that programs may skip. In a field's name, that could hide which field it is.
func (r *rtfReader) checkFieldName() {
	if len(r.captures) == 0 {
		return
	}
	capture := r.captures[len(r.captures)-1]
	if capture.word == "fldinst" && !bytes.Contains(capture.text, []byte(" ")) {
		r.noteUnread(errComputedField)
	}
}

// skipBinary passes raw bytes, which programs count in different ways. They must not hide an object or a field.
func (r *rtfReader) skipBinary(size int) {
	skipped := slice(r.rest, 0, size)
	r.rest = r.rest[len(skipped):]
	for _, word := range []string{`\obj`, `\fldinst`, `\template`} {
		if bytes.Contains(skipped, []byte(word)) {
			r.noteUnread(errDamaged)
		}
	}
}

func (r *rtfReader) capture(word string) {
	r.checkFieldName()
	r.skipped = 0
	isCaptured := len(r.captures) > 0 && r.captures[len(r.captures)-1].depth >= r.depth
	if isCaptured {
		r.noteUnread(errDamaged)
		return
	}
	r.captures = append(r.captures, rtfCapture{word: word, depth: r.depth})
}

func (r *rtfReader) readSymbol() {
	symbol := u8(r.rest, 0)
	r.rest = slice(r.rest, 1, len(r.rest))
	switch symbol {
	case '\\', '{', '}':
		r.write(rune(symbol))
	case '*':
		r.checkFieldName()
	case '\'':
		var code [1]byte
		n, _ := hex.Decode(code[:], slice(r.rest, 0, 2))
		r.rest = r.rest[2*n:]
		r.write(rune(code[0]))
	}
}

func (r *rtfReader) takeWhile(belongs func(byte) bool) []byte {
	length := 0
	for length < len(r.rest) && belongs(r.rest[length]) {
		length++
	}
	taken := r.rest[:length]
	r.rest = r.rest[length:]
	return taken
}
