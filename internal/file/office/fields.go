package office

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
)

const (
	maxFieldNesting = 64
	maxFieldCode    = 2048 // bytes of it that are kept
)

var (
	errComputedField = errors.New("the name of a field in it is computed or obscured")
	errFieldNesting  = errors.New("its fields are nested too deeply")
)

// fieldKinds has Word's fields that reach outside the text.
var fieldKinds = map[string]Kind{
	"DDE": DDE, "DDEAUTO": DDE, "LINK": LinkedObject, "HYPERLINK": Hyperlink, "EMBED": Object, "CONTROL": Object,
	"INCLUDE": LinkedData, "INCLUDETEXT": LinkedData, "INCLUDEPICTURE": LinkedData, "IMPORT": LinkedData, "DATABASE": LinkedData,
}

// addField takes a field's whole code.
func (c *Content) addField(code string) {
	code = strings.TrimLeftFunc(code, func(r rune) bool { return !unicode.IsLetter(r) })
	arguments := strings.TrimLeftFunc(code, unicode.IsLetter)
	kind, isActive := fieldKinds[strings.ToUpper(strings.TrimSuffix(code, arguments))]
	if !isActive {
		return
	}
	arguments = strings.TrimSpace(strings.ReplaceAll(arguments, `\\`, `\`))
	quoted := strings.Split(arguments, `"`)
	if kind != DDE && len(quoted) > 1 {
		arguments = quoted[1]
	}
	c.add(kind, arguments)
}

// A fieldReader puts together the codes of Word's fields, which come in pieces and nest.
// A field is begun, has its code, may be separated from its result, and is ended.
type fieldReader struct {
	content *Content
	open    []openField
}

type openField struct {
	code     []byte
	inResult bool
}

func (r *fieldReader) begin() {
	if len(r.open) == maxFieldNesting {
		r.content.noteUnread(errFieldNesting)
		return
	}
	outer := r.inCode()
	if outer != nil && startsActiveName(outer.code) {
		r.content.noteUnread(errComputedField)
	}
	r.open = append(r.open, openField{})
}

// startsActiveName reports a code that an inner field's result could turn into an active field's.
func startsActiveName(code []byte) bool {
	for name := range fieldKinds {
		if len(code) < len(name) && strings.EqualFold(string(code), name[:len(code)]) {
			return true
		}
	}
	return false
}

// inCode returns the field whose code is being read, or nil. An inner field's result is part of that.
func (r *fieldReader) inCode() *openField {
	for i := len(r.open) - 1; i >= 0; i-- {
		if !r.open[i].inResult {
			return &r.open[i]
		}
	}
	return nil
}

func (r *fieldReader) write(text []byte) {
	field := r.inCode()
	if field == nil {
		return
	}
	if len(field.code) == 0 {
		text = bytes.TrimLeftFunc(text, unicode.IsSpace)
	}
	field.code = append(field.code, slice(text, 0, maxFieldCode-len(field.code))...)
}

func (r *fieldReader) separate() {
	if len(r.open) > 0 {
		r.open[len(r.open)-1].inResult = true
	}
}

func (r *fieldReader) end() {
	if last := len(r.open) - 1; last >= 0 {
		r.content.addField(string(r.open[last].code))
		r.open = r.open[:last]
	}
}

func (r *fieldReader) endAll() {
	for len(r.open) > 0 {
		r.end()
	}
}
