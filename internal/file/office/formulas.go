package office

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

// ddeCall matches LibreOffice's function, and the program that it names.
var ddeCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bdde\s*\(\s*"?([^"]*)`) })

// ReadCSV finds the cells that Excel would take for DDE links.
func ReadCSV(text []byte) *Content {
	c := &Content{}
	c.addDDEReferences(text)
	return c
}

// addDDEReferences finds each program|'arguments'!item, as it is typed in a cell of Excel.
func (c *Content) addDDEReferences(text []byte) {
	for len(text) > 0 {
		before, rest, _ := bytes.Cut(text, []byte("|'"))
		arguments, item, _ := bytes.Cut(rest, []byte("'"))
		if bytes.HasPrefix(bytes.TrimLeft(item, " "), []byte("!")) {
			program := before[bytes.LastIndexAny(before, "=+-@(,;\" \n")+1:]
			c.add(DDE, string(program)+" "+string(arguments))
		}
		text = rest
	}
}

// addFormula takes a cell's formula, of Excel or LibreOffice.
func (c *Content) addFormula(formula string) {
	c.addDDEReferences([]byte(formula))
	formula = strings.ToLower(formula)
	if strings.Contains(formula, "dde") {
		for _, call := range ddeCall().FindAllStringSubmatch(formula, maxFeatures) {
			c.add(DDE, call[1])
		}
	}
	if strings.Contains(formula, "webservice") {
		c.add(LinkedData, "a web service")
	}
}
