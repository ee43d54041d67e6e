package office

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

// A reading is all that a reader must find in its input.
type reading struct {
	features []Feature
	unread   error
}

func only(kind Kind, text string) reading { return reading{features: []Feature{{kind, text}}} }
func unread(why error) reading            { return reading{unread: why} }

var nothing reading

func (want reading) check(t *testing.T, input string, got *Content) {
	t.Helper()
	if !slices.Equal(got.Features, want.features) || fmt.Sprint(got.Unread) != fmt.Sprint(want.unread) {
		t.Errorf("%.120q: got %.60v and %v, want %.60v", input, got.Features, got.Unread, want)
	}
}

func TestFields(t *testing.T) {
	long := strings.Repeat(" ", maxFieldCode)
	for code, want := range map[string]reading{
		`PAGE`:                               nothing,
		`DDE greeter "hello"`:                only(DDE, `greeter "hello"`),
		`LINK Word.Document.8 "C:\\a.doc"`:   only(LinkedObject, `C:\a.doc`),
		`HYPERLINK \l "_Toc1"`:               nothing,
		`HYPERLINK "C:\\a b.exe" \o "Tip"`:   only(Hyperlink, `C:\a b.exe`),
		`HYPERLINK a.exe \o "Tip"`:           only(Hyperlink, "a.exe"),
		`HYPERLINK \n \o "Tip" "a.exe"`:      only(Hyperlink, "a.exe"),
		`HYPERLINK \o "A \" \o " a.exe`:      only(Hyperlink, "a.exe"),
		`HYPERLINK \o \o a.exe`:              only(Hyperlink, "a.exe"),
		`HYPERLINK` + long + `"a.exe"`:       unread(errLongField),
		`"` + long + `DDE greeter`:           unread(errLongField),
		long + `DDE greeter`:                 only(DDE, "greeter"),
		`ADDIN EN.CITE` + long + `A. Author`: nothing,
	} {
		want.check(t, code, ReadXML([]byte("<instrText>"+code+"</instrText>")))
		want.check(t, code, ReadRTF([]byte(`{\rtf1{\fldinst `+strings.ReplaceAll(code, `\`, `\\`)+"}}")))
	}
}

func TestControlWordsOfRTF(t *testing.T) {
	for text, want := range map[string]reading{
		`\objlink`:                             only(LinkedObject, ""),
		`\subdocument1`:                        only(LinkedData, "another document"),
		`\bin7 \object`:                        unread(errDamaged),
		`{\template\*\x a}`:                    only(Template, "a"),
		`{\fldinst PAGE \template a}`:          unread(errDamaged),
		`{\fldinst IF {\fldinst DDE greeter}}`: only(DDE, "greeter"),
		strings.Repeat("{", 2000) + strings.Repeat("}", 2000):                     unread(errDamaged),
		`{\template "` + strings.Repeat(" ", maxFieldCode) + `//example.invalid}`: {[]Feature{{Template, `"`}}, errLongField},
	} {
		want.check(t, text, ReadRTF([]byte(`{\rtf1`+text+"}")))
	}
	nothing.check(t, "compressed", ReadRTF(compressedRTF))
}

func TestTagsOfXML(t *testing.T) {
	const begin = `<fldChar fldCharType="begin"/>`
	for text, want := range map[string]reading{
		`<webPr url="https://a"/>`:                                  only(LinkedData, "https://a"),
		`<attachedTemplate val="https://a"/>`:                       only(Template, "https://a"),
		`<docSuppData/>`:                                            only(Macro, "VBA"),
		`<Relationship Type="a/control" Target="b"/>`:               only(Object, "an ActiveX control"),
		`<Relationship Type="a/frame" Target="\\b"/>`:               only(LinkedObject, `\\b`),
		`<Relationship Type="a" Target="b" TargetMode="Internal"/>`: nothing,

		`<dde-source dde-application="greeter" dde-topic="a"/>`: only(DDE, "greeter a"),
		`<object href="./Object 1"/>`:                           nothing,
		`<floating-frame href="https://a"/>`:                    only(LinkedObject, "https://a"),
		`<image href="../a.png"/>`:                              only(LinkedData, "../a.png"),
		`<a href="/bin/greeter"/>`:                              only(Hyperlink, "/bin/greeter"),
		`<encryption-data/>`:                                    unread(errEncrypted),

		`<event-listener event-name="dom:load"/>`:                                         nothing,
		`<event-listener action="show" href="#2"/>`:                                       nothing,
		`<event-listener event-name="dom:click" macro-name="Greet"/>`:                     only(Macro, "Greet"),
		`<event-listener event-name="office:new" macro-name="application:Template.Run"/>`: only(Macro, "application:Template.Run"),

		`<!-- a comment, and no field -->`:                            nothing,
		`<!-- ` + begin + ` --><instrText>PAGE</instrText>`:           unread(errSplitField),
		begin + `<moveFrom><instrText>PAGE</instrText></moveFrom>`:    unread(errSkippableField),
		`<instrText>PAGE</instrText><del>` + begin + `</del>`:         unread(errSkippableField),
		`<fldChar fldCharType="separate"/>`:                           nothing,
		strings.Repeat(begin+`<fldChar fldCharType="separate"/>`, 65): unread(errFieldNesting),
	} {
		want.check(t, text, ReadXML([]byte(text)))
	}
}

func excelRecord(kind uint16, data string) string {
	return string(le.AppendUint16(le.AppendUint16(nil, kind), uint16(len(data)))) + data
}

func TestRecordsOfExcel(t *testing.T) {
	biff8 := excelRecord(recordBOF, "\x00\x06\x05\x00")
	biff5 := excelRecord(recordBOF, "\x00\x05\x05\x00")
	linkTo := func(path string) string {
		return biff8 + excelRecord(recordSupBook, string([]byte{0, 0, byte(len(path)), 0, 1})+string(utf16le.Bytes(path)))
	}
	hyperlink := func(flags, target string) string {
		return biff8 + excelRecord(recordHyperlink, string(make([]byte, 28))+flags+"\x00\x00"+target)
	}
	address := urlMoniker + "\x02\x00\x00\x00a\x00"
	for stream, want := range map[string]reading{
		biff8 + "\x00\x00\x00\x00\x00":                                    nothing,
		biff8 + "\x00\x00\x00\x00Hello":                                   unread(errDamaged),
		biff8[:len(biff8)-1]:                                              unread(errDamaged),
		excelRecord(1, ""):                                                unread(errDamaged),
		biff8 + excelRecord(recordFilePass, ""):                           unread(errEncrypted),
		biff8 + excelRecord(recordDConn, ""):                              only(LinkedData, "a query"),
		biff8 + excelRecord(recordName, "\x20\x00"):                       nothing,
		excelRecord(recordBOF, "\x00\x06\x40\x00"):                        only(Macro, excel4Macro),
		biff8 + excelRecord(recordBoundSheet, "\x00\x00\x00\x00\x00\x06"): only(Macro, excel4Macro),

		linkTo(" "):                        nothing,
		linkTo("a.xls"):                    only(LinkedData, "a.xls"),
		linkTo("\x01books\x03a.xls"):       only(LinkedData, `books\a.xls`),
		linkTo("Word.Document.8\x03a.doc"): only(LinkedData, `Word.Document.8\a.doc`),
		linkTo("Word\x03a"):                only(DDE, "Word a"),
		linkTo("greeter.exe\x03a"):         only(DDE, "greeter.exe a"),
		linkTo("Excel./../greeter\x03a"):   only(DDE, "Excel./../greeter a"),

		biff5 + excelRecord(recordExternSheet, "\x09greeter\x03a"): only(DDE, "greeter a"),
		biff5 + excelRecord(recordExternSheet, "\x05\x03Sheet"):    nothing,
		biff8 + excelRecord(recordExternSheet, "\x09greeter\x03a"): nothing,

		hyperlink("\x01\x00", address): only(Hyperlink, "a"),
		hyperlink("\x01\x01", address): only(LinkedData, "a link to a file"),
		hyperlink("\x01\x00", "other"): only(LinkedData, "a link to a file"),
	} {
		c := newCompound()
		c.readWorkbook([]byte(stream))
		want.check(t, stream, c.Content)
	}
}

func slideRecord(options, kind uint16, data string) string {
	return string(le.AppendUint32(le.AppendUint16(le.AppendUint16(nil, options), kind), uint32(len(data)))) + data
}

func TestRecordsOfPowerPoint(t *testing.T) {
	storage := func(streams testwrap.Files) string {
		return slideRecord(0, recordStorage, string(testwrap.CompoundOf(t, streams)))
	}
	huge := bytes.NewBufferString("size")
	w := zlib.NewWriter(huge)
	_, _ = w.Write(make([]byte, 2<<20))
	_ = w.Close()
	for stream, want := range map[string]reading{
		slideRecord(0, recordVBAInfo, "\x01\x00\x00\x00\x00\x00\x00\x00"): nothing,
		slideRecord(0, recordVBAInfo, "\x01\x00\x00\x00\x01\x00\x00\x00"): only(Macro, "VBA"),
		slideRecord(0xf, 1000, slideRecord(0xf, recordLinkedObject, "")):  only(LinkedObject, ""),
		slideRecord(0xf, recordControl, ""):                               only(Object, "an ActiveX control"),
		slideRecord(0xf, recordEncryption, ""):                            unread(errEncrypted),
		slideRecord(0, 1000, "Hello")[:10]:                                unread(errDamaged),
		slideRecord(0x10, recordStorage, huge.String()):                   unread(errLargeMacros),
		slideRecord(0, recordStorage, string(make([]byte, 2<<20))):        unread(errLargeMacros),
		storage(testwrap.Files{"Data": []byte("Hello")}):                  only(Object, oleObject),
		storage(testwrap.Files{"VBA/dir": {1}}):                           only(Macro, "VBA"),
	} {
		c := newCompound()
		c.readSlides([]byte(stream))
		want.check(t, stream, c.Content)
	}
}

func TestPiecesOfWordsText(t *testing.T) {
	const isNarrow = 1 << 30
	// pieces returns a table in which each piece starts at the offset, and has so many characters.
	pieces := func(count int, characters, offset uint32) []byte {
		var table []byte
		for i := range uint32(count + 1) {
			table = le.AppendUint32(table, i*characters)
		}
		descriptor := append(le.AppendUint32([]byte{0, 0}, offset), 0, 0)
		table = append(table, bytes.Repeat(descriptor, count)...)
		return append(le.AppendUint32([]byte{2}, uint32(len(table))), table...)
	}
	for name, c := range map[string]struct {
		text, table []byte
		want        reading
	}{
		"narrow":    {[]byte("\x13DDE a\x14b\x15"), pieces(1, 9, isNarrow), only(DDE, "a")},
		"wide":      {utf16le.Bytes("\x13DDE \u0115\x15b"), pieces(1, 8, 0), only(DDE, "\u0115")},
		"too short": {[]byte("Hello"), pieces(1, 9, isNarrow), unread(errDamaged)},
		"overlap":   {[]byte("Hello"), pieces(3, 5, isNarrow), unread(errDamaged)},
		"no pieces": {[]byte("Hello"), pieces(0, 5, isNarrow), unread(errDamaged)},
		"no table":  {[]byte("Hello"), append([]byte{9}, pieces(1, 5, isNarrow)[1:]...), unread(errDamaged)},
	} {
		var got Content
		got.readText(c.text, c.table)
		c.want.check(t, name, &got)
	}
}

func TestStreamsByTheirNames(t *testing.T) {
	type streams = testwrap.Files
	word := func(version, flags uint16) []byte {
		header := make([]byte, 12)
		le.PutUint16(header[2:], version)
		le.PutUint16(header[10:], flags)
		return header
	}
	hello := []byte("Hello")
	for name, c := range map[string]struct {
		streams streams
		want    reading
	}{
		"Word 95":          {streams{"WordDocument": word(0x68, 0)}, unread(errOldWord)},
		"locked":           {streams{"WordDocument": word(0xc1, 0x100)}, unread(errEncrypted)},
		"Excel 5":          {streams{"Book": hello}, unread(errDamaged)},
		"a linked object":  {streams{"\x01Ole": []byte("\x01\x00\x00\x02\x01\x00\x00\x00")}, only(LinkedObject, "")},
		"an unmarked link": {streams{"\x01Ole": []byte(string(make([]byte, 8)) + urlMoniker + "\x02\x00\x00\x00a\x00")}, only(LinkedObject, "a")},
		"a packaged file":  {streams{"\x01Ole10Native": hello}, only(Object, "a packaged file")},
		"Word's object":    {streams{"ObjectPool/_1/\x01Ole": hello}, only(Object, oleObject)},
		"Excel's object":   {streams{"MBD1/\x01Ole": hello}, only(Object, oleObject)},
		"a damaged macro":  {streams{"VBA/dir": hello}, reading{[]Feature{{Macro, "VBA"}}, errDamaged}},
		"passive":          {streams{"MsoDataStore/a/Item": hello, "\x06DataSpaces/Version": hello, "Empty": nil}, nothing},
		"not understood":   {streams{"Other/dir": hello}, unread(fmt.Errorf("its stream %q is not understood", "Other/dir"))},
		"one name twice":   {streams{"Data": hello, "DATA": hello}, unread(errDamaged)},
	} {
		got, _ := ReadCompound(testwrap.CompoundOf(t, c.streams), nil)
		c.want.check(t, name, got)
	}
}

func TestFeaturesAreBounded(t *testing.T) {
	var c Content
	for i := range maxFeatures {
		c.add(Hyperlink, "the same")
		c.add(DDE, fmt.Sprint(i))
	}
	if c.Unread != nil {
		t.Error(c.Unread)
	}
	c.add(DDE, "one more")
	if len(c.Features) != maxFeatures+1 || c.Unread == nil {
		t.Errorf("%d features, and %v", len(c.Features), c.Unread)
	}
}
