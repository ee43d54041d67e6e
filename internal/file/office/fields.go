package office

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	maxFieldNesting = 64
	maxFieldCode    = 2048 // bytes of it that are kept
)

var (
	errComputedField = errors.New("the name of a field in it is computed or obscured")
	errLongField     = errors.New("a field or an address in it is longer than is read")
	errFieldNesting  = errors.New("its fields are nested too deeply")
)

// fieldKinds has Word's fields that reach outside the text.
var fieldKinds = map[string]Kind{
	"DDE": DDE, "DDEAUTO": DDE, "LINK": LinkedObject, "HYPERLINK": Hyperlink, "EMBED": Object, "CONTROL": Object,
	"INCLUDE": LinkedData, "INCLUDETEXT": LinkedData, "INCLUDEPICTURE": LinkedData, "IMPORT": LinkedData, "DATABASE": LinkedData,
}

// addField takes a field's code.
func (c *Content) addField(code string) {
	isCut := len(code) >= maxFieldCode
	code = strings.TrimLeftFunc(code, func(r rune) bool { return !unicode.IsLetter(r) })
	arguments := strings.TrimLeftFunc(code, unicode.IsLetter)
	kind, isActive := fieldKinds[strings.ToUpper(strings.TrimSuffix(code, arguments))]
	if isCut && (isActive || arguments == "") { // citations are often long, but their names come first
		c.noteUnread(errLongField)
	}
	if !isActive {
		return
	}
	if kind == Hyperlink {
		c.addHyperlinks(arguments)
		return
	}
	arguments = strings.TrimSpace(strings.ReplaceAll(arguments, `\\`, `\`))
	quoted := strings.Split(arguments, `"`)
	if kind != DDE && len(quoted) > 1 {
		arguments = quoted[1]
	}
	c.add(kind, arguments)
}

// fieldArgument matches a text in quotes, or else a word.
var fieldArgument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:\\.|[^"])*"?|[^\s"]+`) })

// addHyperlinks takes for an address every argument that is no switch, bookmark, tip or frame. Any of those may come first.
func (c *Content) addHyperlinks(arguments string) {
	belongsToSwitch := false
	for _, argument := range fieldArgument().FindAllString(arguments, -1) {
		isSwitch := len(argument) == 2 && argument[0] == '\\'
		if !isSwitch && !belongsToSwitch {
			c.add(Hyperlink, strings.ReplaceAll(strings.Trim(argument, `"`), `\\`, `\`))
		}
		belongsToSwitch = !belongsToSwitch && slices.Contains([]string{`\l`, `\o`, `\t`}, argument)
	}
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
