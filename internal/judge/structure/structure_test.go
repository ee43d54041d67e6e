package structure_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/tiff"
	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/internal/judge"
	"github.com/malgrain/malgrain/internal/judge/structure"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
	"github.com/malgrain/malgrain/result"
)

func TestNames(t *testing.T) {
	script := []byte("// Hello")
	for _, c := range []struct {
		name string
		data []byte
		want want
	}{
		{"Invoice.pdf.exe", toy, grave(result.DisguisedName)},
		{"Invoice.PDF .Scr. ", toy, grave(result.DisguisedName)},
		{"Invoice" + strings.Repeat("\u00a0", 30) + ".exe", toy, grave(result.DisguisedName)},
		{"Invoice\u202efdp.exe", toy, grave(result.DisguisedName)},
		{"Invoice_\u3164\u2800\u200b .exe", toy, grave(result.DisguisedName)},
		{"Invoice.pdf.com", toy, grave(result.DisguisedName)},
		{"Invoice.pdf.com", []byte("\xb4\x4c\xcd\x21\x00\x01\x02"), grave(result.DisguisedName)},
		{"Invoice.pdf.lnk", shortcutTo("", ""), grave(result.DisguisedName)},
		{"Invoice.docx.js", script, grave(result.DisguisedName)},
		{"Invoice.pdf.lnk", fixture(t, "notepad.lnk"), grave(result.DisguisedName)},
		{"photo.jpg", toy, grave(result.DisguisedProgram)},
		{"tool.1.2.exe", toy, unknown},
		{"Aspose.Pdf.dll", toy, unknown},
		{"photo.jpg/addon.node", toy, unknown},
		{"logo.svg.js", script, unknown},
		{"notes.txt", script, unknown},
		{"hello", []byte("<!-- \necho Hello\n# -->"), unknown},
		{"page.xls", []byte("<html><table></table></html>"), unknown},
		{"page.xls", []byte("<html><script>alert('Hello')</script></html>"), mild(result.Script)},
		{"drawing.xml", []byte(`<svg xmlns="http://www.w3.org/2000/svg"><script>alert('Hello')</script></svg>`), mild(result.Script)},
		{"fragment.html", []byte(`Hello <b onclick="alert('Hello')">you</b>`), mild(result.Script)},
		{"words.html", []byte("Hello <b>you</b>"), unknown},
		{"page", []byte("<html><p>Hello</p></html>"), unknown},
		{"settings.xml", []byte(`<?xml version="1.0"?><a/>`), unknown},
		{"about PDF.txt", []byte("A PDF starts with %PDF-1.7, as all know.\n"), unknown},
		{"two formats.doc", fixture(t, "plain.pdf"), unknown},
		{"Order at example.com", fixture(t, "plain.pdf"), benign},
		{"table.csv", []byte("a|'b',c\n1,2\n"), unknown},
		{"table.csv", []byte("a,b\n1,=greeter|'hello'!A0\n"), grave(result.DDE)},
		{"table.csv", []byte("=excel|'a.xls'!A0,=greeter|'hello'!A0\n"), grave(result.DDE)},
		{"picture.bat", mediaFiles()["a.png"], unknown},
		{"hello.bat", []byte("<html>\necho Hello\n</html>"), unknown},
	} {
		c.want.check(t, c.name, c.data)
	}
}

func TestPages(t *testing.T) {
	const prolog = `<?xml version="1.0"?>`
	const svg = `<svg xmlns="http://www.w3.org/2000/svg">`
	for page, w := range map[string]want{
		`<html><p>Write &lt;a onclick="x"&gt; or javascript: <a href="https://example.invalid">so</a></html>`: benign,
		svg + `<rect opacity="1"/></svg>`: benign,
		svg + `</svg> echo Hello`:         unknown,
		prolog + `<!DOCTYPE svg [<!ENTITY a "&#60;script/>">]>` + svg + `&a;</svg>`:                   unknown,
		svg + `<h:script>alert("Hello")</h:script></svg>`:                                             mild(result.Script),
		`<html><SCRIPT>alert("Hello")</SCRIPT>`:                                                       mild(result.Script),
		`<html><img title=">"/onerror = alert("Hello")>`:                                              mild(result.Script),
		`<html><a href=" java&#9;script&colon;alert('Hello')">`:                                       mild(result.Script),
		`<html><style><a title="</style><img src onerror=alert('Hello')>">`:                           mild(result.Script),
		`<html><?php echo "Hello" ?>`:                                                                 mild(result.Script),
		`<html><img alt="JavaScript: a course" src="data:image/png;base64,">5 <% of <a href="sms:1">`: benign,
		`<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"></html>`:                     benign,
		"<html>\x1b$B%a!<%k\x1b(B</html>":                                                             benign,
		"<html><scr\x1b(Bipt>alert('Hello')</script>":                                                 mild(result.Script),
		`<html><meta charset="UTF-7">+ADw-script+AD4-</html>`:                                         unknown,
		`<html><p style="width: expression(alert('Hello'))">`:                                         mild(result.Script),
		svg + `<use href="data:image/svg+xml;base64,"/></svg>`:                                        mild(result.EmbeddedObject),
		`<html><a download="a.vbs" href=" Data: image/png,MsgBox 1">`:                                 mild(result.EmbeddedObject),
		`<html><a href="search-ms:query=Hello">`:                                                      mild(result.ExternalLink),
		`<html><a href="file:///\\example.invalid\a.rtf!b">`:                                          mild(result.ExternalLink),
		`<html><w:AttachedTemplate HRef="https://example.invalid/t.dot">`:                             grave(result.RemoteTemplate),
		`<html><!-- <w:AttachedTemplate HRef="a.dot"> --><w:AttachedTemplate HRef="//a.invalid">`:     grave(result.RemoteTemplate),
		prolog + `<!DOCTYPE svg [<!ATTLIST svg onload CDATA "alert('Hello')">]>` + svg + `</svg>`:     unknown,
		prolog + `<?xml-stylesheet type="text/xsl" href="#a"?>` + svg + `</svg>`:                      mild(result.Script),
		prolog + `<?xml-stylesheet type="text/xml" href="#a"?>` + svg + `</svg>`:                      mild(result.ExternalLink),
		`<html><object data="a"></object>`:                                                            mild(result.EmbeddedObject),
		`<html><meta http-equiv=Refresh content="0;https://example.invalid">`:                         mild(result.ExternalLink),
	} {
		t.Run(page, func(t *testing.T) { w.check(t, "a.html", []byte(page)) })
	}
}

func TestMail(t *testing.T) {
	const hello, script = "<p>Hello</p>", `<html><script>alert("Hello")</script></html>`
	outlook := func(rtf string) []byte {
		return testwrap.CompoundOf(t, testwrap.Files{
			"__properties_version1.0": make([]byte, 32),
			"__substg1.0_1000001F":    utf16le.Bytes("Hello"),
			"__substg1.0_10090102":    slices.Concat(make([]byte, 8), []byte("MELA"), make([]byte, 4), []byte(rtf)),
		})
	}
	const calendar = "BEGIN:VCALENDAR\r\nSUMMARY;LANGUAGE=en:Lun\r\n ch\r\n%sEND:VCALENDAR\r\n"
	const signature = "-----BEGIN PGP SIGNATURE-----\nVersion: 1\n\niQEz+/\n=abcd\n-----END PGP SIGNATURE-----\n"
	withPart := func(header string) []byte {
		return bytes.Replace(mailWith(hello, "", nil), []byte("text/plain\r\n"), []byte("text/plain"+header+"\r\n"), 1)
	}
	installer := zipWith(t, nil, parts{"AndroidManifest.xml": "", "assets/a.pdf.js": "", "lib/a.so": string(toy)})
	for name, c := range map[string]struct {
		mail []byte
		want want
	}{
		"text":                           {mailWith(hello, "", nil), benign},
		"document":                       {mailWith(hello, "a.docx", fixture(t, "plain.docx")), benign},
		"one part":                       {[]byte("From: a@example.invalid\nTo: b@example.invalid\nSubject: Hello\n\nHello\n"), benign},
		"Outlook's":                      {outlook(`{\rtf1 Hello}`), benign},
		"Outlook's, with a field":        {outlook(`{\rtf1{\fldinst DDE greeter}}`), grave(result.DDE)},
		"Outlook's, with a program":      {testwrap.CompoundOf(t, testwrap.OutlookStreams(toy)), grave(result.ProgramInMail)},
		"attached text":                  {mailWith(hello, "a.txt", []byte("Hello")), unknown},
		"invitation":                     {mailWith(hello, "a.ics", fmt.Appendf(nil, calendar, "")), benign},
		"invitation with a file":         {mailWith(hello, "a.ics", fmt.Appendf(nil, calendar, "Att\r\n ach;VALUE=BINARY:SGk=\r\n")), unknown},
		"invitation with a link":         {mailWith(hello, "a.ics", fmt.Appendf(nil, calendar, "ATTACH:file://example.invalid/a\r\n")), unknown},
		"invitation with a script":       {mailWith(hello, "a.ics", fmt.Appendf(nil, calendar, "NOTE:<script>alert('Hello')</script>\r\n")), unknown},
		"invitation by another name":     {mailWith(hello, "a.conf", fmt.Appendf(nil, calendar, "")), unknown},
		"huge invitation":                {mailWith(hello, "a.ics", fmt.Appendf(nil, calendar, strings.Repeat("NOTE:Lunch\r\n", 100_000))), unknown},
		"page with no suffix":            {mailWith(hello, "a", []byte("<html><p>Hello</p></html>")), benign},
		"page by another name":           {mailWith(hello, "a.conf", []byte("<html><p>Hello</p></html>")), unknown},
		"whole page as body":             {mailWith("<html><p>Hello</p></html> and goodbye", "", nil), benign},
		"tags in plain text":             {bytes.Replace(mailWith(hello, "", nil), []byte("The password"), []byte(`Write <b onclick="x">`), 1), benign},
		"text that starts like a script": {bytes.Replace(mailWith(hello, "", nil), []byte("The password"), []byte("#!/bin/sh"), 1), benign},
		"shortcut with no suffix":        {mailWith(hello, "a", fixture(t, "notepad.lnk")), grave(result.ProgramInMail)},
		"program by its name":            {mailWith(hello, "a.pif", []byte("Hello")), grave(result.ProgramInMail)},
		"invitation with a command":      {mailWith(hello, "a.ics", fmt.Appendf(nil, calendar, "echo Hello\r\n")), unknown},
		"PGP":                            {mailWith(hello, "signature.asc", []byte(signature)), benign},
		"PGP and a command":              {mailWith(hello, "signature.asc", []byte(signature+"echo Hello")), unknown},
		"only a header":                  {[]byte("From: a@example.invalid\nSubject: Hello\n\n"), benign},
		"odd disposition":                {withPart("\r\nContent-Disposition: other"), unknown},
		"saved file":                     {withPart("\r\nContent-Location: file:///C:/a.vbs"), unknown},
		"two names":                      {withPart("; name=a.vbs\r\nContent-Disposition: inline; filename=a.txt"), grave(result.ProgramInMail)},
		"script in body":                 {mailWith(`Hello <b onclick="alert('Hello')">you</b>`, "", nil), mild(result.Script)},
		"macro":                          {mailWith(hello, "a.xls", fixture(t, "macro.xls")), mild(result.Macro)},
		"program":                        {mailWith(hello, "a", toy), grave(result.ProgramInMail)},
		"script with no suffix":          {mailWith(hello, "a", []byte("#!/bin/sh\necho Hello\n")), grave(result.ProgramInMail)},
		"shortcut":                       {mailWith(hello, "a.lnk", fixture(t, "notepad.lnk")), grave(result.ProgramInMail)},
		"attached page":                  {mailWith(hello, "a.html", []byte(script)), grave(result.ProgramInMail)},
		"nested script":                  {mailWith(hello, "a.zip", zipWith(t, nil, parts{"b.zip": string(zipWith(t, nil, parts{"c.vbs": `MsgBox "Hello"`}))})), grave(result.ProgramInMail)},
		"app":                            {mailWith(hello, "a.apk", installer), grave(result.ProgramInMail)},
	} {
		c.want.check(t, name, c.mail)
	}
	unknown.check(t, "a.apk", installer)
}

// shortcutTo returns a shortcut that has only a relative path and arguments.
func shortcutTo(target, arguments string) []byte {
	const flagsAt, hasPathAndArguments = 20, 0x28
	link := append([]byte("L\x00\x00\x00\x01\x14\x02\x00"), make([]byte, 0x44)...)
	link[flagsAt] = hasPathAndArguments
	for _, text := range []string{target, arguments} {
		link = append(binary.LittleEndian.AppendUint16(link, uint16(len(text))), text...)
	}
	return link
}

func TestShortcuts(t *testing.T) {
	mild(result.ExternalLink).check(t, "a.lnk", shortcutTo(`..\cmd.exe`, ""))
	grave(result.ShellShortcut).check(t, "a.lnk", shortcutTo(`..\cmd.exe`, "/k echo Hello"))
	grave(result.ShellShortcut).check(t, "a.lnk", shortcutTo(`.\hello.vbs`, ""))
	grave(result.ShellShortcut).check(t, "a.lnk", shortcutTo("%ComSpec%", "/k echo Hello"))
	unknown.check(t, "a.lnk", shortcutTo(`.\manual.chm`, ""))
	unknown.check(t, "a.lnk", shortcutTo(`\\example.invalid\manual.pdf`, ""))
	grave(result.RemoteObject).check(t, "a.lnk", shortcutTo(`\\example.invalid\greeter.exe`, ""))
	unknown.check(t, "a.lnk", shortcutTo(`\\office\greeter.exe`, ""))
	unknown.check(t, "a.apk", zipWith(t, nil, parts{"AndroidManifest.xml": "", "a.lnk": string(fixture(t, "shell.lnk"))}))
}

func TestPadding(t *testing.T) {
	for _, padding := range []string{"\x00", "Hello, you."} {
		grave(result.Padding).check(t, "a.exe", slices.Concat(toy, bytes.Repeat([]byte(padding), 17<<20/len(padding))))
	}
	unknown.check(t, "a.exe", slices.Concat(toy, make([]byte, 1<<20)))
	content := make([]byte, 6<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	unknown.check(t, "a.exe", slices.Concat(toy, content, make([]byte, 17<<20)))
	unknown.check(t, "a.exe", slices.Concat(toy, content[:3<<20], make([]byte, 14<<20)))
	grave(result.Padding).check(t, "a.exe", slices.Concat(toy, bytes.Repeat(content[:1024], 17<<10)))
}

func TestPaddingThatWasNotKeptCounts(t *testing.T) {
	for restIsPadding, count := range map[bool]int{true: 1, false: 0} {
		sample := &source.Sample{Type: result.PE, Data: toy, Size: 1 << 30, StartOnly: true, RestIsPadding: restIsPadding}
		opinion, err := structure.Judge{}.Judge(t.Context(), &judge.File{Sample: sample})
		if err != nil || len(opinion.Findings) != count {
			t.Errorf("%t: %v, %v", restIsPadding, opinion.Findings, err)
		}
	}
}

func TestBrokenSignature(t *testing.T) {
	for signature, count := range map[result.Signature]int{result.Broken: 1, result.Untrusted: 0} {
		file := &judge.File{Sample: &source.Sample{Path: "a.exe", Type: result.PE, Data: toy}, Signature: signature}
		opinion, err := structure.Judge{}.Judge(t.Context(), file)
		findings := opinion.Findings
		if err != nil || len(findings) != count || count > 0 && findings[0].Name != result.BrokenSignature {
			t.Errorf("%s: %v, %v", signature, findings, err)
		}
	}
}

func TestPartOfAProgramHasNoBrokenSignature(t *testing.T) {
	for _, sample := range []source.Sample{{Type: result.PE, Partial: true}, {Type: result.PE, StartOnly: true}} {
		opinion, err := structure.Judge{}.Judge(t.Context(), &judge.File{Sample: &sample, Signature: result.Broken})
		if err != nil || len(opinion.Findings) > 0 {
			t.Errorf("%v, %v", opinion.Findings, err)
		}
	}
}

func mediaFiles() map[string][]byte {
	picture := image.NewGray(image.Rect(0, 0, 33, 17))
	var asPNG, asJPEG, asGIF, asBMP, asTIFF bytes.Buffer
	_ = png.Encode(&asPNG, picture)
	_ = jpeg.Encode(&asJPEG, picture, nil)
	_ = gif.Encode(&asGIF, picture, nil)
	_ = bmp.Encode(&asBMP, picture)
	_ = tiff.Encode(&asTIFF, picture, nil)
	mp3Frame := append([]byte("\xff\xfb\x90\x00"), bytes.Repeat([]byte{7}, 413)...)
	return map[string][]byte{
		"a.png": asPNG.Bytes(), "a.jpg": asJPEG.Bytes(), "a.gif": asGIF.Bytes(), "a.bmp": asBMP.Bytes(), "a.tif": asTIFF.Bytes(),
		"two.jpg": bytes.Repeat(asJPEG.Bytes(), 2), "a.ttf": goregular.TTF, "a.mp3": bytes.Repeat(mp3Frame, 9),
		"a.wav": []byte("RIFF\x28\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00\x01\x00\x08\x00data\x04\x00\x00\x00\x80\x81\x80\x7f"),
	}
}

func TestMedia(t *testing.T) {
	for name, data := range mediaFiles() {
		benign.check(t, name, data)
		unknown.check(t, name, data[:len(data)-4])
		mild(result.Script).check(t, name, slices.Concat(data, []byte(`<?php echo "Hello" ?>`)))
		grave(result.ProgramInDocument).check(t, name, slices.Concat(data, toy))
	}
}

func TestForeignDataInMedia(t *testing.T) {
	script := []byte(strings.Repeat("echo Hello\n", 30))
	size := binary.BigEndian.AppendUint32(nil, uint32(len(script)))
	picture := mediaFiles()["a.png"]
	const afterHeader = 33
	withChunk := func(kind string) []byte {
		return slices.Concat(picture[:afterHeader], size, []byte(kind), script, make([]byte, 4), picture[afterHeader:])
	}
	benign.check(t, "a.png", withChunk("tEXt"))
	unknown.check(t, "a.png", withChunk("zzZz"))
	unknown.check(t, "a.m4a", slices.Concat([]byte("\x00\x00\x00\x10ftypM4A \x00\x00\x00\x00"), size, []byte("free"), script[8:]))
	const iconHeader = "\x00\x00\x01\x00\x01\x00\x08\x08\x00\x00\x01\x00\x20\x00"
	benign.check(t, "a.ico", slices.Concat([]byte(iconHeader+"\x4a\x01\x00\x00\x16\x00\x00\x00"), script))
	unknown.check(t, "a.ico", slices.Concat([]byte(iconHeader+"\x01\x00\x00\x00\x5f\x01\x00\x00"), script))
}

func TestNothingWithBytesAppendedIsBenign(t *testing.T) {
	files := mediaFiles()
	for _, name := range []string{"plain.pdf", "plain.rtf", "plain.docx", "plain.odt", "plain.xls"} {
		files[name] = fixture(t, name)
	}
	rapid.Check(t, func(r *rapid.T) {
		appended := rapid.StringMatching(`[a-z]{20,400}`).Draw(r, "appended")
		for name, data := range files {
			if scanOf(t, name, slices.Concat(data, []byte(appended))).Verdict == result.Benign {
				r.Fatalf("%s is benign", name)
			}
		}
	})
}

func TestFindingsAreBounded(t *testing.T) {
	var launches []string
	for i := range 500 {
		launches = append(launches, "<</S/Launch/F("+strings.Repeat("greeter\n", i+1)+")>>")
	}
	slices.Reverse(launches[1:])
	findings := scanOf(t, "a.pdf", pdfWith("", "", launches...)).Findings
	tooLong := func(f result.Finding) bool { return len(f.Detail) > 200 || strings.Contains(f.Detail, "\n") }
	if len(findings) != 3 || slices.ContainsFunc(findings, tooLong) {
		t.Errorf("%q", findings)
	}
}

func TestHarmlessDocuments(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Documents(t), "*", "*"))
	var flagged, documents, cleared int
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		suffix := filepath.Ext(path)
		if suffix == ".apk" {
			continue // they take seconds
		}
		verdict := scanOf(t, filepath.Base(path), data).Verdict
		if verdict.IsFlagged() {
			flagged++
		}
		if slices.Contains(strings.Fields(".pdf .doc .docx .xls .xlsx .pptx .odt .ods .ott .rtf .png .jpg .gif .svg"), suffix) {
			documents++
			if verdict == result.Benign {
				cleared++
			}
		}
	}
	if documents == 0 || 100*cleared < 92*documents || 100*flagged > len(paths) {
		t.Errorf("%d of %d documents and pictures are benign, and %d of %d files are flagged", cleared, documents, flagged, len(paths))
	}
}
