package structure_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
	"github.com/malgrain/malgrain/result"
)

func TestFilesOfRealTools(t *testing.T) {
	for w, names := range map[want][]string{
		benign: {
			"plain.doc", "plain.docx", "plain.odt", "plain.rtf", "plain.xls", "plain.xlsx", "plain.pdf", "plain.ppt.gz",
			"hyperlink.doc", "hyperlink.docx", "hyperlink.pdf", "cryptoapi.xls",
		},
		unknown:                     {"notepad.lnk", "report.pdf.lnk"},
		mild(result.Macro):          {"macro.xls", "macro.xlsm", "macro.odt"},
		mild(result.ExternalLink):   {"link.doc", "link.docx", "link.rtf"},
		mild(result.EmbeddedObject): {"object.doc"},
		grave(result.AutoMacro):     {"auto-macro.xls", "auto-macro.xlsm", "auto-macro.odt"},
		grave(result.DDE):           {"dde.doc", "dde.docx", "dde.rtf", "dde.ods", "dde.xlsx", "dde-default-password.xls"},
		grave(result.LaunchAction):  {"launch.odp", "launch.ppt.gz"},
		grave(result.ShellShortcut): {"shell.lnk"},
	} {
		for _, name := range names {
			w.check(t, name, fixture(t, name))
		}
	}
}

func relationship(kind, target string) parts {
	return parts{"word/_rels/settings.xml.rels": `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` +
		`<Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/` + kind +
		`" Target="` + target + `" TargetMode="External"/></Relationships>`}
}

func body(xml string) parts {
	return parts{"word/document.xml": `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">` + xml + `</w:document>`}
}

func TestPartsOfDOCX(t *testing.T) {
	const begin, end = `<w:fldChar w:fldCharType="begin"/>`, `<w:fldChar w:fldCharType="end"/>`
	const dde = `<w:instrText>DDE greeter</w:instrText>`
	const binary = "\x01\x02\x03\x04\x05\x00"
	inUTF16 := relationship("attachedTemplate", "https://example.invalid/t.dotm")
	for name, text := range inUTF16 {
		inUTF16[name] = string(utf16le.Bytes("\ufeff" + text))
	}
	for i, c := range []struct {
		parts parts
		want  want
	}{
		{relationship("attachedTemplate", "https://example.invalid/t.dotm"), grave(result.RemoteTemplate)},
		{relationship("attachedTemplate", `file:///\\example.invalid\t.dotm`), grave(result.RemoteTemplate)},
		{relationship("attachedTempl&#97;te", "&#104;ttp://example.invalid"), grave(result.RemoteTemplate)},
		{inUTF16, grave(result.RemoteTemplate)},
		{relationship("attachedTemplate", `\\office\templates\letter.dotx`), mild(result.ExternalLink)},
		{relationship("attachedTemplate", `file:///C:\Users\a\Normal.dotm`), benign},
		{relationship("attachedTemplate", "Macintosh%20HD:Users:a:Normal.dotm"), benign},
		{relationship("oleObject", "mhtml:https://example.invalid/a.html!"), grave(result.RemoteObject)},
		{relationship("frame", "https://example.invalid/a"), grave(result.RemoteObject)},
		{relationship("oleObject", `file:///C:\figures.xlsx`), mild(result.ExternalLink)},
		{relationship("image", "https://example.invalid/a.png"), mild(result.ExternalLink)},
		{relationship("hyperlink", "https://example.invalid/a.exe"), benign},
		{relationship("hyperlink", `file:///C:\greeter.exe`), mild(result.ExternalLink)},
		{relationship("hyperlink", `file://example.invalid/a.hta#b`), mild(result.ExternalLink)},
		{relationship("attachedTemplate", "http:example.invalid:80:"), grave(result.RemoteTemplate)},
		{body(`<Relationship Type="attachedTemplate" Target="https://example.invalid"/>`), grave(result.RemoteTemplate)},
		{body(`<Relationship Type="attachedTemplate" Target="https://example.invalid" xmlns:Target="a"/>`), unknown},
		{body(`<f>greeter|'hello'!A0</f>`), grave(result.DDE)},
		{body(`<f>"Budde (a|'b')"&amp;'c d'!A1</f>`), benign},
		{body(`<table:table-cell table:formula='of:=dde ("greeter";"hello";"a")'/>`), grave(result.DDE)},
		{body(`<f>_xlfn.WEBSERVICE(A1)</f>`), mild(result.ExternalLink)},
		{body(`<xm:macrosheet/>`), mild(result.Macro)},
		{body(begin + `<w:instrText> d</w:instrText><w:instrText>&#68;eAuto greeter hello</w:instrText>` + end), grave(result.DDE)},
		{body(`<w:fldSimple w:instr="DDE greeter hello"/>`), grave(result.DDE)},
		{body(`<w:fldSimple w:instr="PAGE"/><w:t>DDEAUTO is a field</w:t>`), benign},
		{body(begin + `<w:instrText>D<!-- -->DE greeter</w:instrText>` + end), unknown},
		{body(begin + begin + `<w:instrText>QUOTE 68 68 69</w:instrText>` + end + end), unknown},
		{body(begin + `<w:instrText>D</w:instrText>` + begin + `<w:instrText>QUOTE 68 69</w:instrText>` + end + end), unknown},
		{body(begin + `<w:instrText>IF</w:instrText>` + begin + `<w:instrText>PAGE</w:instrText>` + end + end), benign},
		{body(begin + `<w:instrText>D<?a?>DE greeter</w:instrText>` + end), unknown},
		{body(begin + `<w:instrText>D</w:instrText><?a ` + end + `?><w:instrText>DE greeter</w:instrText>` + end), unknown},
		{body(begin + `<ignored:fldChar fldCharType="separate"/><w:instrText>DDE greeter</w:instrText>` + end), grave(result.DDE)},
		{body(begin + `<ignored:instrText>PAGE </ignored:instrText>` + dde + end), unknown},
		{body(begin + `<w:del><w:delInstrText>PAGE </w:delInstrText></w:del>` + dde + end), unknown},
		{body(begin + `<mc:Choice><w:instrText>PAGE </w:instrText></mc:Choice>` + dde + end), unknown},
		{body(`<mc:Choice><w:p>` + begin + `<w:instrText>PAGE</w:instrText>` + end + `</w:p></mc:Choice>`), benign},
		{body(`<f><![CDATA[greeter|'hello'!A0]]></f>`), unknown},
		{body(`<f>WEB<?a?>SERVICE(A1)</f>`), unknown},
		{body(`<f>DDE("soffice";"a";"b")+DDE("greeter";"a";"b")</f>`), grave(result.DDE)},
		{body(`<ddeLink ddeService="greeter" ddeTopic="hello"/>`), grave(result.DDE)},
		{body(`<ddeLink ddeService="Excel" ddeTopic="a.xls"/>`), mild(result.ExternalLink)},
		{body(`<ddeLink ddeService="Excel" ddeTopic="https://example.invalid/a.xls"/>`), grave(result.DDE)},
		{body(`<customUI onLoad="Greet"/>`), grave(result.AutoMacro)},
		{parts{"word/a.xml": `<!DOCTYPE a [<!ENTITY b "&#60;ddeLink/>">]><a>&b;</a>`}, unknown},
		{body(`<definedName name="_xlnm.Auto_Open1"/>`), grave(result.AutoMacro)},
		{body(`<a:hlinkMouseOver action="ppaction://program"/>`), grave(result.LaunchAction)},
		{parts{"word/media/image1.png": string(toy)}, grave(result.ProgramInDocument)},
		{parts{"word/hello.vbs": `MsgBox "Hello"`}, grave(result.ProgramInDocument)},
		{parts{"word/hello.xml": `MsgBox "Hello"`}, unknown},
		{parts{"word/hello.xml": `<job><script language="VBScript">MsgBox "Hello"</script></job>`}, mild(result.Macro)},
		{parts{"word/embeddings/a.bin": "\x00\x01\x02 an unknown object"}, unknown},
		{parts{"word/a.txt": "<a/>"}, unknown},
		{parts{"word/a.xml": "<html><p>Hello</p></html>"}, benign},
		{parts{"word/empty": ""}, benign},
		{parts{"mimetype": "application/greeting"}, benign},
		{parts{"mimetype": "application/greeting & echo Hello"}, unknown},
		{parts{"mimetype": "greeter"}, unknown},
		{parts{"mimetype": "application/" + strings.Repeat("-", 65<<10)}, unknown},
		{parts{"word/printerSettings1.bin": binary}, benign},
		{parts{"word/printerSettings1.bin": "5c 00 5c 00"}, benign},
		{parts{"word/printerSettings1.bin": "echo Hello"}, unknown},
		{parts{"word/printerSettings1.bin": strings.Repeat(binary, 16<<10)}, unknown},
		{parts{"layout-cache": binary}, benign},
		{parts{"word/font1.odttf": binary + "head"}, benign},
		{parts{"word/font1.odttf": binary}, unknown},
		{parts{"word/font1.odttf": "head -1 notes"}, unknown},
		{parts{"Object 1": "VCLMTF" + binary}, benign},
	} {
		c.want.check(t, fmt.Sprint(i, ".docx"), zipWith(t, fixture(t, "plain.docx"), c.parts))
	}
}

func TestMacrosOfWord2003(t *testing.T) {
	wrapped := bytes.NewBufferString("ActiveMime" + string(make([]byte, 20)) + "\x04" + string(make([]byte, 19)))
	w := zlib.NewWriter(wrapped)
	_, _ = w.Write(fixture(t, "auto-macro.xls"))
	_ = w.Close()
	asXML := `<?xml version="1.0"?><w:wordDocument xmlns:w="http://schemas.microsoft.com/office/word/2003/wordml">` +
		`<w:binData w:name="editdata.mso">` + base64.StdEncoding.EncodeToString(wrapped.Bytes()) + `</w:binData></w:wordDocument>`
	grave(result.AutoMacro).check(t, "a.xml", []byte(asXML))
	grave(result.AutoMacro).check(t, "a.mht", mailWith("<p>Hello</p>", "editdata.mso", wrapped.Bytes()))
}

func TestRTF(t *testing.T) {
	for text, w := range map[string]want{
		`{\rtf1 Hello \{ \bin2 }} }`:                                         benign,
		`{\rtf1 Hello} and more`:                                             unknown,
		`{\rtf1 {Hello}`:                                                     unknown,
		`{\rtf1{\*\template https://example.invalid/t.dot}}`:                 grave(result.RemoteTemplate),
		`{\rt{\*\template \u-65432?\'74tp://example.invalid}}`:               grave(result.RemoteTemplate),
		`{\rtf1{\field{\*\fldinst{D}{\b DE}{AUTO greeter hello}}}}`:          grave(result.DDE),
		`{\rtf1{\field{\*\fldinst{\*\x y}DDEAUTO greeter hello}}}`:           unknown,
		`{\rtf1{\field{\*\fldinst\uc0\u68 DEAUTO greeter hello}}}`:           unknown,
		`{\rtf1{\field{\fldinst{\field{\fldinst QUOTE 68 68 69}} greeter}}}`: unknown,
		`{\rtf1{\field{\*\fldinst{PAGE }{\*\datafield 00}}}}`:                benign,
		`{\rtf1{\object\objemb{\*\objdata 0105000002000000}}}`:               mild(result.EmbeddedObject),
		`{\rtf1{\object\objemb\objupdate{\*\objdata 0105000002000000}}}`:     grave(result.AutoObject),
	} {
		w.check(t, text, []byte(text))
	}
}

func biffRecord(kind uint16, data string) []byte {
	return append([]byte{byte(kind), byte(kind >> 8), byte(len(data)), 0}, data...)
}

func TestStreamsOfCompoundFile(t *testing.T) {
	start := biffRecord(0x809, "\x00\x06\x05\x00")
	macroSheet := biffRecord(0x85, "\x00\x00\x00\x00\x00\x01\x01\x00M")
	autoOpen := biffRecord(0x18, "\x20\x00\x00\x01"+string(make([]byte, 10))+"\x00\x01")
	link := func(flags, target string) []byte {
		return slices.Concat(start, biffRecord(0x1b8, string(make([]byte, 28))+flags+"\x00\x00"+target))
	}
	const displayName = "\x02\x00\x00\x00a\x00\x00\x00"
	webPage := "\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\x00\xaa\x00\x4b\xa9\x0b\x12\x00\x00\x00" + string(utf16le.Bytes("http://a\x00"))
	share := "\x0a\x00\x00\x00" + string(utf16le.Bytes(`\\a\b.exe`+"\x00"))
	webService := biffRecord(0x18, "\x00\x00\x00\x10"+string(make([]byte, 10))+"\x00_xlfn.WEBSERVICE")
	script := `MsgBox "Hello"`
	packaged := "\x00\x00\x00\x00\x02\x00hello.vbs\x00hello.vbs\x00\x00\x00\x03\x00\x01\x00\x00\x00\x00\x0e\x00\x00\x00" + script
	for name, c := range map[string]struct {
		streams testwrap.Files
		want    want
	}{
		"plain":           {testwrap.Files{"Workbook": start}, benign},
		"macro sheet":     {testwrap.Files{"Workbook": slices.Concat(start, macroSheet)}, mild(result.Macro)},
		"auto open":       {testwrap.Files{"WORKBOOK": slices.Concat(start, macroSheet, autoOpen)}, grave(result.AutoMacro)},
		"link to a cell":  {testwrap.Files{"Workbook": link("\x08\x00", displayName)}, benign},
		"link to a page":  {testwrap.Files{"Workbook": link("\x11\x00", displayName+webPage)}, benign},
		"link to a share": {testwrap.Files{"Workbook": link("\x01\x01", share)}, mild(result.ExternalLink)},
		"web service":     {testwrap.Files{"Workbook": slices.Concat(start, webService)}, mild(result.ExternalLink)},
		"unknown stream":  {testwrap.Files{"Workbook": start, "Other": []byte(script)}, unknown},
		"no document":     {testwrap.Files{"Data": bytes.Repeat([]byte("ab"), 9)}, unknown},
		"program":         {testwrap.Files{"Workbook": start, "Data": toy}, grave(result.ProgramInDocument)},
		"packaged":        {testwrap.Files{"Workbook": start, "MBD1/\x01Ole10Native": []byte(packaged)}, grave(result.ProgramInDocument)},
	} {
		c.want.check(t, name, testwrap.CompoundOf(t, c.streams))
	}
}
