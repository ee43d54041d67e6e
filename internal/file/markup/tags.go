// Package markup finds the tags of HTML and XML, and the code that a page or an SVG picture holds.
//
// A parser such as golang.org/x/net/html gives one reading of a page. But whether text in a comment, a style sheet or
// an attribute is a tag depends on the program that shows it, and scripts hide in that difference. So every "<" is
// tried as the start of a tag here, and no program can see a tag that we do not.
package markup

import (
	"bytes"
	"cmp"
	"errors"
	"html"
	"strings"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

// Tags may overlap, so together they may be only this many times as long as the text, and a little more.
const (
	maxOverlap       = 8
	overlapAllowance = 1 << 20
	maxAttributes    = 4096 // of one tag
)

var (
	errTangled  = errors.New("its tags are too tangled to read")
	errTwice    = errors.New("a tag in it gives an attribute two values")
	errSplit    = errors.New("a comment, an instruction or raw text splits a field or a formula in it")
	errEncoding = errors.New("its text is in an encoding that is not read")
)

// A Tag is a start tag. It is valid only during the call that it is passed to.
type Tag struct {
	// Name has no namespace prefix.
	Name []byte

	rest       []byte // after what has been read: the name, the attributes or the text
	isRead     bool
	attributes []Attribute
	// doubt says why a program may read another value or text than Value or Text gave.
	doubt error
}

// An Attribute belongs to a Tag.
type Attribute struct {
	// Name has no namespace prefix.
	Name  []byte
	value []byte
}

// Value returns the attribute's value, with its character references resolved.
func (a Attribute) Value() string { return html.UnescapeString(string(a.value)) }

// Is reports whether the tag has that name, in any letter case.
func (t *Tag) Is(name string) bool {
	return len(t.Name) == len(name) && strings.EqualFold(string(t.Name), name)
}

// Value returns the value of the attribute of that name, or "".
func (t *Tag) Value(name string) string {
	value := ""
	for _, attribute := range t.Attributes() {
		if !strings.EqualFold(string(attribute.Name), name) {
			continue
		}
		if value != "" && value != attribute.Value() {
			t.doubt = errTwice
		}
		value = attribute.Value()
	}
	return value
}

// Text takes the text between the tag and the next, with its character references resolved. Call it once.
func (t *Tag) Text() string {
	t.Attributes()
	text, next, _ := bytes.Cut(t.rest, []byte("<"))
	t.rest = t.rest[len(text):] // so that it counts as overlap, if many tags share it
	if bytes.HasPrefix(next, []byte("!")) || bytes.HasPrefix(next, []byte("?")) {
		t.doubt = errSplit
	}
	return html.UnescapeString(string(text))
}

// Decode returns a file's text in a form in which ASCII stands for itself.
func Decode(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(data)
	}
	const declarationRoom = 1024
	isUTF7 := bytes.Contains(bytes.ToLower(data[:min(len(data), declarationRoom)]), []byte("utf-7"))
	if isUTF7 || bytes.IndexByte(data, 0) >= 0 {
		return data, errEncoding
	}
	const escape = 0x1b // in Japanese mail, it changes what ASCII's bytes mean, so both readings are given
	if bytes.IndexByte(data, escape) >= 0 {
		decoded, err := japanese.ISO2022JP.NewDecoder().Bytes(data)
		return append(decoded, data...), err
	}
	return data, nil
}

// Tags visits all that could be a start tag in decoded text.
func Tags(text []byte, visit func(*Tag)) error {
	budget := maxOverlap*len(text) + overlapAllowance
	var tag Tag
	var err error
	for {
		at := bytes.IndexByte(text, '<')
		if at < 0 || at+1 == len(text) {
			return err
		}
		text = text[at+1:]
		if !startsName(text[0]) {
			continue
		}
		name, rest := cutAt(text, endsName)
		tag = Tag{Name: localName(name), rest: rest, attributes: tag.attributes[:0]}
		visit(&tag)
		err = cmp.Or(err, tag.doubt)
		budget -= len(text) - len(tag.rest)
		if budget < 0 || len(tag.attributes) == maxAttributes {
			return errTangled
		}
	}
}

// Attributes reads them by HTML's rules, which take in XML's.
func (t *Tag) Attributes() []Attribute {
	if t.isRead {
		return t.attributes
	}
	text := t.rest
	for len(t.attributes) < maxAttributes {
		text = skip(text, space|slash)
		if len(text) == 0 || text[0] == '>' {
			break
		}
		_, rest := cutAt(text[1:], endsName|equals) // a name may start with "="
		attribute := Attribute{Name: localName(text[:len(text)-len(rest)])}
		text = skip(rest, space)
		if len(text) > 0 && text[0] == '=' {
			attribute.value, text = cutValue(skip(text[1:], space))
		}
		t.attributes = append(t.attributes, attribute)
	}
	t.rest = bytes.TrimPrefix(text, []byte(">"))
	t.isRead = true
	return t.attributes
}

func cutValue(text []byte) (value, rest []byte) {
	if len(text) > 0 && (text[0] == '"' || text[0] == '\'') {
		value, rest, _ = bytes.Cut(text[1:], text[:1])
		return value, rest
	}
	return cutAt(text, space|closing)
}

func localName(name []byte) []byte { return name[bytes.LastIndexByte(name, ':')+1:] }

func startsName(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

// A class is a set of kinds of character.
type class uint8

const (
	space class = 1 << iota
	slash
	closing
	equals

	endsName = space | slash | closing
)

var classes = [256]class{' ': space, '\t': space, '\n': space, '\f': space, '\r': space, '/': slash, '>': closing, '=': equals}

func skip(text []byte, skipped class) []byte {
	for len(text) > 0 && classes[text[0]]&skipped != 0 {
		text = text[1:]
	}
	return text
}

func cutAt(text []byte, end class) (before, rest []byte) {
	for i, c := range text {
		if classes[c]&end != 0 {
			return text[:i], text[i:]
		}
	}
	return text, nil
}
