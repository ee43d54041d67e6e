package markup

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"
)

var errEntities = errors.New("it declares entities or attributes, which can stand for any tag or script")

// A Page is what an HTML page or an SVG picture holds besides text and drawings.
// Each string describes the first of its kind, and is empty if there is none.
type Page struct {
	Script string
	// Object is the name of a tag that embeds another program's content.
	Object string
	// Loads is the address of another page that this one loads or turns to, by itself.
	Loads string
	// Templates are the addresses of the templates that Word may load with the page.
	Templates []string
	// Links are the addresses that wait for a click, and the start of the relative ones.
	Links []string
}

// ReadPage reads HTML or SVG. With an error, the Page has what was found so far.
func ReadPage(data []byte) (Page, error) {
	var page Page
	text, encodingErr := Decode(data)
	err := Tags(text, page.readTag)
	if bytes.Contains(text, []byte("<?php")) {
		page.noteScript("code for a web server")
	}
	if bytes.Contains(text, []byte("<?xml-stylesheet")) {
		page.Loads = cmp.Or(page.Loads, "a style sheet") // it can be XSL without saying so
		if bytes.Contains(text, []byte("xsl")) {
			page.noteScript("an XSL style sheet")
		}
	}
	return page, cmp.Or(encodingErr, err, CheckEntities(text))
}

// CheckEntities refuses XML whose declarations could hide a tag, an attribute or an address.
// Entities that name a namespace are common.
func CheckEntities(text []byte) error {
	if bytes.Contains(text, []byte("<!ATTLIST")) { // it gives tags attributes that they do not show
		return errEntities
	}
	for {
		_, rest, found := bytes.Cut(text, []byte("<!ENTITY"))
		if !found {
			return nil
		}
		declaration, rest, _ := bytes.Cut(rest, []byte(">"))
		_, value, _ := bytes.Cut(bytes.TrimSpace(declaration), []byte(" "))
		isNamespace := bytes.HasPrefix(value, []byte(`"http://`)) && bytes.HasSuffix(value, []byte(`"`)) && bytes.Count(value, []byte(`"`)) == 2
		if !isNamespace || bytes.ContainsAny(declaration, "<&%;'") {
			return errEntities
		}
		text = rest
	}
}

func (p *Page) noteScript(what string) { p.Script = cmp.Or(p.Script, what) }

func (p *Page) readTag(tag *Tag) {
	switch {
	case tag.Is("script") && !holdsOnlyData(tag), tag.Is("handler"):
		p.noteScript("a script element")
	case tag.Is("object"), tag.Is("embed"), tag.Is("applet"):
		p.Object = cmp.Or(p.Object, strings.ToLower(string(tag.Name)))
	case tag.Is("iframe"), tag.Is("frame"):
		p.Loads = cmp.Or(p.Loads, tag.Value("src"), "a frame")
	case tag.Is("meta") && strings.EqualFold(tag.Value("http-equiv"), "refresh"):
		p.Loads = cmp.Or(p.Loads, tag.Value("content"))
	case tag.Is("attachedTemplate"):
		p.Templates = append(p.Templates, tag.Value("href"))
	case (tag.Is("a") || tag.Is("area") || tag.Is("base")) && tag.Value("href") != "":
		p.Links = append(p.Links, tag.Value("href"))
	}
	if p.Script != "" {
		return
	}
	for _, attribute := range tag.Attributes() {
		if isEventHandler(attribute) {
			p.noteScript("the event handler " + string(attribute.Name))
		}
		p.readAddress(tag, attribute)
	}
}

// holdsOnlyData recognises the script elements in which pages and mail describe themselves to search engines.
func holdsOnlyData(script *Tag) bool {
	return len(script.Attributes()) == 1 && string(script.Attributes()[0].Name) == "type" && script.Value("type") == "application/ld+json"
}

func isEventHandler(attribute Attribute) bool {
	const shortest = len("oncut")
	return len(attribute.Name) >= shortest && len(attribute.value) > 0 && bytes.EqualFold(attribute.Name[:2], []byte("on"))
}

var (
	// scriptMarks start the addresses and styles that are code.
	scriptMarks = []string{"javascript:", "vbscript:", ":expression("}
	// captions are the attributes that are only shown.
	captions = []string{"alt", "title", "aria-label"}
	// showingTags only show the data that their address holds. Others open it or save it.
	showingTags = []string{"img", "image", "feImage", "source", "link"}

	ignoredInAddresses = strings.NewReplacer("\t", "", "\n", "", "\r", "", " ", "")
)

// readAddress looks all through the value, as SVG's animations take lists of addresses.
func (p *Page) readAddress(tag *Tag, attribute Attribute) {
	if !bytes.ContainsAny(attribute.value, ":&") || slices.Contains(captions, string(attribute.Name)) {
		return
	}
	address := strings.ToLower(ignoredInAddresses.Replace(attribute.Value()))
	for _, mark := range scriptMarks {
		if strings.Contains(address, mark) {
			p.noteScript("an address or a style that is a script")
		}
	}
	holdsData := strings.HasPrefix(strings.TrimLeftFunc(address, unicode.IsControl), "data:") || strings.Contains(address, ";data:")
	if holdsData && !slices.ContainsFunc(showingTags, tag.Is) {
		p.Object = cmp.Or(p.Object, strings.ToLower(string(tag.Name)))
	}
}

// HidesScript reports whether a file of another format holds a script, for a server or a browser that takes it for a page.
func HidesScript(data []byte) bool {
	for {
		_, rest, found := bytes.Cut(data, []byte("<"))
		if !found {
			return false
		}
		isScript := len(rest) > len("script") && rest[0]|0x20 == 's' && bytes.EqualFold(rest[:len("script")], []byte("script"))
		if isScript || bytes.HasPrefix(rest, []byte("?php")) {
			return true
		}
		data = rest
	}
}
