package office

import (
	"bytes"
	"encoding/base64"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/markup"
)

var errSplitField = errors.New("a comment, an instruction or raw text may split a field in it")

// namespaces start the namespaces of Office's XML, old and new, and OpenDocument's.
var namespaces = []string{
	"http://schemas.openxmlformats.org/", "http://purl.oclc.org/ooxml/", "http://schemas.microsoft.com/office/word/2003/wordml",
	"urn:oasis:names:tc:opendocument:",
}

// IsXML reports whether a file starts as a document in XML, or a part of one, does.
func IsXML(data []byte) bool {
	const rootRoom = 4096
	head := slice(data, 0, rootRoom)
	return slices.ContainsFunc(namespaces, func(namespace string) bool { return bytes.Contains(head, []byte(namespace)) })
}

// ReadXML reads one part of an Office Open XML or OpenDocument file, or a whole document that is saved as XML.
func ReadXML(data []byte) *Content {
	c := &compound{Content: &Content{}, room: maxDecompressed}
	text, err := markup.Decode(data)
	c.noteUnread(err)
	c.noteUnread(markup.CheckEntities(text))
	fields := fieldReader{content: c.Content}
	hasFields := false
	c.noteUnread(markup.Tags(text, func(tag *markup.Tag) {
		switch string(tag.Name) {
		case "instrText", "delInstrText":
			hasFields = true
			if fields.inCode() == nil {
				fields.begin()
			}
			fields.write([]byte(tag.Text()))
		case "fldChar":
			fields.mark(tag.Value("fldCharType"))
		default:
			c.readOfficeTag(tag)
			c.readOpenDocumentTag(tag)
		}
	}))
	fields.endAll()
	if hasFields && mayHoldFalseTags(text) {
		c.noteUnread(errSplitField)
	}
	if hasFields {
		c.noteUnread(checkFieldScopes(text))
	}
	return c.Content
}

// mayHoldFalseTags reports a comment, raw text, or an instruction besides XML's declaration. A tag in those is none to Office.
func mayHoldFalseTags(text []byte) bool {
	_, afterFirst, _ := bytes.Cut(text, []byte("<"))
	return bytes.Contains(text, []byte("<!")) || bytes.Contains(afterFirst, []byte("<?"))
}

func (r *fieldReader) mark(kind string) {
	switch kind {
	case "begin":
		r.begin()
	case "separate":
		r.separate()
	case "end":
		r.end()
	}
}

func (c *compound) readOfficeTag(tag *markup.Tag) {
	switch string(tag.Name) {
	case "Relationship":
		c.readRelationship(tag)
	case "fldSimple":
		c.addField(tag.Value("instr"))
	case "ddeLink":
		c.add(DDE, tag.Value("ddeService")+" "+tag.Value("ddeTopic"))
	case "f":
		c.addFormula(tag.Text())
	case "macrosheet":
		c.add(Macro, excel4Macro)
	case "definedName":
		c.addDefinedName(tag.Value("name"))
	case "webPr", "dbPr", "textPr":
		c.add(LinkedData, tag.Value("url")+tag.Value("connection")+tag.Value("sourceFile"))
	case "hlinkClick", "hlinkHover", "hlinkMouseOver":
		if strings.HasPrefix(strings.ToLower(tag.Value("action")), "ppaction://program") {
			c.add(Launch, "a program that a slide names")
		}
	case "customUI":
		if tag.Value("onLoad") != "" {
			c.add(AutoMacro, tag.Value("onLoad"))
		}
	case "attachedTemplate": // Word 2003's XML has no relationships
		c.add(Template, tag.Value("val"))
	case "docSuppData":
		c.add(Macro, "VBA")
	case "binData":
		data, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(tag.Text()), "")) // its start is enough
		if IsActiveMime(data) {
			c.readActiveMime(data)
		}
	}
}

// What a relationship is, by the last word of its type. Any other that leads outside is LinkedData.
var (
	outerRelationships = map[string]Kind{
		"attachedtemplate": Template, "hyperlink": Hyperlink,
		"oleobject": LinkedObject, "frame": LinkedObject, "subdocument": LinkedObject, "afchunk": LinkedObject,
	}
	innerRelationships = map[string]Feature{
		"vbaproject":       {Macro, "VBA"},
		"xlmacrosheet":     {Macro, excel4Macro},
		"xlintlmacrosheet": {Macro, excel4Macro},
		"oleobject":        {Object, oleObject},
		"control":          {Object, "an ActiveX control"},
		"webextension":     {Object, "a web add-in"},
	}
)

func (c *Content) readRelationship(tag *markup.Tag) {
	kind := strings.ToLower(path.Base(tag.Value("Type")))
	target := tag.Value("Target")
	mode := tag.Value("TargetMode")
	isAddress := strings.Contains(target, ":") || strings.HasPrefix(target, `\\`)
	if (mode == "" || mode == "Internal") && !isAddress {
		if feature, isActive := innerRelationships[kind]; isActive {
			c.add(feature.Kind, feature.Text)
		}
		return
	}
	outer, isKnown := outerRelationships[kind]
	if !isKnown {
		outer = LinkedData
	}
	c.add(outer, target)
}

// automaticEvents happen to an OpenDocument file without a click.
var automaticEvents = []string{"dom:load", "dom:unload", "dom:DOMFocusIn", "office:new", "office:load-finished", "office:view-created", "office:prepare-unload"}

func (c *Content) readOpenDocumentTag(tag *markup.Tag) {
	switch string(tag.Name) {
	case "module":
		c.add(Macro, "Basic")
	case "script":
		if tag.Value("language") != "ooo:Basic" { // that only lists libraries, which may be empty
			c.add(Macro, "a script")
		}
	case "table-cell", "named-expression":
		c.addFormula(tag.Value("formula") + tag.Value("expression"))
	case "event-listener":
		c.readEventListener(tag)
	case "dde-source", "dde-connection-decl":
		c.add(DDE, tag.Value("dde-application")+" "+tag.Value("dde-topic"))
	case "object", "object-ole", "floating-frame", "plugin", "applet":
		c.addIfOutside(LinkedObject, tag.Value("href"))
	case "image", "section-source", "table-source", "cell-range-source":
		c.addIfOutside(LinkedData, tag.Value("href"))
	case "a":
		c.addIfOutside(Hyperlink, tag.Value("href"))
	case "encryption-data":
		c.noteUnread(errEncrypted)
	}
}

func (c *Content) readEventListener(tag *markup.Tag) {
	macro := strings.TrimPrefix(tag.Value("href")+tag.Value("macro-name"), "vnd.sun.star.script:")
	macro, _, _ = strings.Cut(macro, "?")
	isOwnWizard := strings.HasPrefix(macro, "application:Template.") // LibreOffice's templates call it
	switch {
	case tag.Value("action") == "execute":
		c.add(Launch, macro)
	case tag.Value("action") != "", macro == "": // it moves among slides, or does nothing
	case slices.Contains(automaticEvents, tag.Value("event-name")) && !isOwnWizard:
		c.add(AutoMacro, macro)
	default:
		c.add(Macro, macro)
	}
}

func (c *Content) addIfOutside(kind Kind, address string) {
	if strings.Contains(address, ":") || strings.HasPrefix(address, "..") || strings.HasPrefix(address, "/") {
		c.add(kind, address)
	}
}
