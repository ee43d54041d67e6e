package pdf

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// A value is the source text of one PDF value, which is parsed only when asked. It is nil if there is none.
type value []byte

func (v value) isDictionary() bool { return bytes.HasPrefix(v, []byte("<<")) }
func (v value) isArray() bool      { return bytes.HasPrefix(v, []byte("[")) }
func (v value) isName() bool       { return bytes.HasPrefix(v, []byte("/")) }

// items yields an array's values, or a dictionary's keys and values in turn. Any other value is its own only item.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		l := lexer{data: v}
		if v.isArray() || v.isDictionary() {
			l.token()
		}
		for item := l.value(); item != nil && yield(item); {
			item = l.value()
		}
	}
}

// entries yields a dictionary's keys, each with its value.
func (v value) entries() iter.Seq2[value, value] {
	return func(yield func(value, value) bool) {
		if !v.isDictionary() {
			return
		}
		var key value
		for item := range v.items() {
			if !key.isName() {
				key = item
				continue
			}
			if !yield(key, item) {
				return
			}
			key = nil
		}
	}
}

// name returns a name without its slash and its escapes, or "" for any other value.
func (v value) name() string { return string(v.nameBytes()) }

func (v value) nameBytes() []byte {
	if !v.isName() {
		return nil
	}
	if bytes.IndexByte(v, '#') < 0 {
		return v[1:]
	}
	var name []byte
	for i := 1; i < len(v); i++ {
		c := v[i]
		if c == '#' && i+2 < len(v) && isHex(v[i+1]) && isHex(v[i+2]) {
			c = fromHex(v[i+1 : i+3])[0]
			i += 2
		}
		name = append(name, c)
	}
	return name
}

// integer returns 0 for any other value.
func (v value) integer() int {
	if len(v) == 0 {
		return 0
	}
	n, _ := strconv.Atoi(string(v))
	return n
}

// reference returns the number of the object that v refers to, if it does.
func (v value) reference() (number int, ok bool) {
	if len(v) == 0 || !isDigit(v[0]) || v[len(v)-1] != 'R' {
		return 0, false
	}
	l := lexer{data: v}
	return value(l.token()).integer(), true
}

// bytes returns a string's bytes, or nil for any other value.
func (v value) bytes() []byte {
	switch {
	case len(v) < 2 || v.isDictionary():
		return nil
	case v[0] == '<':
		return fromHex(v)
	case v[0] == '(':
		return unescape(v[1 : len(v)-1])
	}
	return nil
}

// fromHex decodes the hexadecimal digits before any ">". A last, lone digit is a byte's upper half.
func fromHex(text []byte) []byte {
	text, _, _ = bytes.Cut(text, []byte(">"))
	digits := make([]byte, 0, len(text)+1)
	for _, c := range text {
		if isHex(c) {
			digits = append(digits, c)
		}
	}
	if len(digits)%2 == 1 {
		digits = append(digits, '0')
	}
	n, _ := hex.Decode(digits, digits) // they are all digits
	return digits[:n]
}

func unescape(text []byte) []byte {
	var out []byte
	for len(text) > 0 {
		c := text[0]
		text = text[1:]
		if c != '\\' || len(text) == 0 {
			out = append(out, c)
			continue
		}
		digits, octal := 0, byte(0)
		for digits < min(3, len(text)) && '0' <= text[digits] && text[digits] <= '7' {
			octal = 8*octal + text[digits] - '0'
			digits++
		}
		control := strings.IndexByte("nrtbf", text[0])
		switch {
		case digits > 0:
			out = append(out, octal)
		case control >= 0:
			out = append(out, "\n\r\t\b\f"[control])
		case bytes.HasPrefix(text, []byte("\r\n")):
			text = text[1:]
		case text[0] != '\r' && text[0] != '\n':
			out = append(out, text[0])
		}
		text = text[max(digits, 1):]
	}
	return out
}

// textOf decodes a string that is meant for people, and replaces what is invalid.
func textOf(raw []byte) string {
	if bytes.HasPrefix(raw, []byte("\xfe\xff")) {
		raw, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(raw) // it cannot fail
	}
	return strings.ToValidUTF8(string(raw), "?")
}
