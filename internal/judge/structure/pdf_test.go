package structure_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/testkit/testwrap"
	"github.com/malgrain/malgrain/result"
)

const greeting = `<</S/JavaScript/JS(app.alert\("Hello"\))>>`

func onClick(action string) []byte { return pdfWith("", "/Annots[<</Subtype/Link/A"+action+">>]") }

func TestPDF(t *testing.T) {
	plain := pdfWith("", "")
	hidden := "<</Length 33>>stream\n9 0 obj<</S/Launch/F(greeter)>>  \nendstream"
	// A viewer takes object 5 from the index, and so finds the script where a later object 5 hides it in a string.
	packed := "7 0 (" + greeting + ")"
	objectStream := fmt.Sprintf("<</Type/ObjStm/N 1/First 5 0 R/Length %d>>stream\n%s\nendstream", len(packed), packed)
	decoy := "<</Length 9>>stream\n5 0 obj 4\nendstream"
	laterFour := func(value string) string {
		return fmt.Sprintf("<</Length %d>>stream\n4 0 obj %s\nendstream", len("4 0 obj ")+len(value), value)
	}
	const linkToFour = "/Annots[<</Subtype/Link/A<</S/URI/URI 4 0 R>>>>]"
	for name, c := range map[string]struct {
		pdf  []byte
		want want
	}{
		"plain":                           {plain, benign},
		"opens at a page":                 {pdfWith("/OpenAction[3 0 R/Fit]", ""), benign},
		"link":                            {onClick("<</S/URI/URI(https://example.invalid)>>"), benign},
		"link to a PDF":                   {onClick("<</S/GoToR/F(other.pdf)/D[0/Fit]>>"), benign},
		"script on a click":               {onClick(greeting), mild(result.Script)},
		"script on opening":               {pdfWith("/OpenAction 4 0 R", "", greeting), grave(result.AutoScript)},
		"script of a page":                {pdfWith("", "/AA<</O"+greeting+">>"), grave(result.AutoScript)},
		"script in a chain":               {pdfWith("/OpenAction<</S/GoTo/Next["+greeting+"]>>", ""), grave(result.AutoScript)},
		"asks to be printed":              {pdfWith("/OpenAction<</S/JavaScript/JS(this.print(true);)>>", ""), mild(result.Script)},
		"escaped names":                   {pdfWith("/Open#41ction<</S/J#61vaScript/#4aS<31>>>", ""), grave(result.AutoScript)},
		"named script":                    {pdfWith("/Names<</JavaScript<</Names[(a) 4 0 R]>>>>", "", greeting), grave(result.AutoScript)},
		"script of a form":                {pdfWith("/AcroForm<</Fields[3 0 R]>>/Names<</JavaScript<</Names[(a) 4 0 R]>>>>", "", greeting), mild(result.Script)},
		"launch":                          {onClick("<</S/Launch/Win<</F(greeter.exe)/P(hello.txt)>>>>"), grave(result.LaunchAction)},
		"launch of a PDF":                 {onClick("<</S/Launch/F(other.pdf)>>"), mild(result.ExternalLink)},
		"launch of a PDF on opening":      {pdfWith("/OpenAction<</S/Launch/F(other.pdf)>>", ""), grave(result.LaunchAction)},
		"does more than print":            {pdfWith("/OpenAction<</S/JavaScript/JS(print(true);app.alert(1))>>", ""), grave(result.AutoScript)},
		"XFA form":                        {pdfWith("/AcroForm<</XFA[]>>", ""), mild(result.Script)},
		"film":                            {pdfWith("", "/Annots[<</Movie<</F(a.mov)>>>>]"), mild(result.EmbeddedObject)},
		"inside a program":                {slices.Concat(toy[:64], []byte("%PDF-"), toy[69:], pdfWith("/OpenAction"+greeting, "")), grave(result.AutoScript)},
		"type apart":                      {pdfWith("/OpenAction<</S 4 0 R/F(greeter)>>", "", "/Launch"), unknown},
		"object in a stream":              {pdfWith("", "", hidden), grave(result.LaunchAction)},
		"object stream with two starts":   {pdfWith("/OpenAction 7 0 R", "", objectStream, "5", decoy), unknown},
		"indirect link":                   {pdfWith("", linkToFour, "(https://example.invalid)"), benign},
		"link with two targets":           {pdfWith("", linkToFour, "(greeter.exe)", laterFour("(https://example.invalid)")), unknown},
		"stream with two filters":         {pdfWith("", "", "/ASCIIHexDecode", "<</Filter 4 0 R/Length 2>>stream\n41\nendstream", laterFour("[]")), unknown},
		"opens a remote file":             {pdfWith(`/OpenAction<</S/GoToR/F(\\\\example.invalid\\a.pdf)>>`, ""), grave(result.RemoteObject)},
		"opens a page":                    {pdfWith("/OpenAction<</S/URI/URI(https://example.invalid)>>", ""), mild(result.ExternalLink)},
		"launch of a page":                {onClick("<</S/Launch/F(other.html)>>"), mild(result.ExternalLink)},
		"launch of a remote PDF":          {onClick("<</S/Launch/F(//example.invalid/a.pdf)>>"), grave(result.LaunchAction)},
		"link to a domain":                {onClick("<</S/URI/URI(example.com)>>"), benign},
		"link with a decoy file":          {onClick("<</S/URI/URI(greeter.exe)/F(a.pdf)>>"), mild(result.ExternalLink)},
		"link with a decoy command":       {onClick("<</S/GoToR/F(//example.invalid/a.pdf)/Win<</F(a.pdf)>>>>"), mild(result.ExternalLink)},
		"link through a second reference": {pdfWith("", linkToFour, "5 0 R", "(https://example.invalid)"), unknown},
		"link that a revision repeats":    {pdfWith("", linkToFour, "(https://example.invalid)", laterFour("(https://example.invalid)")), benign},
		"script as the mouse enters":      {pdfWith("", "/AA<</E"+greeting+">>"), mild(result.Script)},
		"chain in a circle":               {pdfWith("/OpenAction 4 0 R", "", "<</S/GoTo/Next[4 0 R 9 0 R]>>"), benign},
		"no space before obj":             {bytes.Replace(pdfWith("/OpenAction 4 0 R", "", greeting), []byte("4 0 obj"), []byte("4 0obj"), 1), grave(result.AutoScript)},
		"script after a comment":          {pdfWith("%a\r/OpenAction"+greeting, ""), grave(result.AutoScript)},
		"no objects":                      {[]byte("%PDF-1.7\n%%EOF\n"), unknown},
		"attachment":                      {pdfAttaching("notes.txt", []byte("Hello")), mild(result.EmbeddedObject)},
		"attached program":                {pdfAttaching("a", toy), grave(result.ProgramInDocument)},
		"attached script":                 {pdfAttaching("hello.vbs", []byte(`MsgBox "Hello"`)), grave(result.ProgramInDocument)},
		"attached macro":                  {pdfAttaching("a.xls", fixture(t, "auto-macro.xls")), grave(result.AutoMacro)},
		"unnamed attachment":              {pdfWith("", "", "<</Type/EmbeddedFile/Length 5>>stream\nHello\nendstream"), mild(result.EmbeddedObject)},
		"stream elsewhere":                {pdfWith("", "", "<</F(https://example.invalid)/Length 0>>stream\n\nendstream"), mild(result.ExternalLink)},
		"base of links":                   {pdfWith("/URI<</Base(file://example.invalid/)>>", ""), mild(result.ExternalLink)},
		"damaged stream":                  {pdfWith("", "", "<</Filter/FlateDecode/Length 9>>stream\nxx\xff\xffHello\nendstream"), unknown},
		"bytes after its end":             {slices.Concat(plain, []byte("% Hello")), unknown},
		"bytes among objects":             {bytes.Replace(plain, []byte("endobj\n"), []byte("endobj\necho Hello\n"), 1), unknown},
		"cut short":                       {plain[:len(plain)/2], unknown},
		"after other bytes":               {slices.Concat([]byte("Hello\n"), pdfWith("/OpenAction"+greeting, "")), grave(result.AutoScript)},
	} {
		c.want.check(t, name, c.pdf)
	}
}

func rewrittenByQPDF(t *testing.T, pdf []byte, options ...string) []byte {
	t.Helper()
	options = append(options, "--allow-weak-crypto", "a.pdf", "../out")
	return testwrap.ToolOutput(t, testwrap.Files{"a.pdf": pdf}, "qpdf", options...)
}

func TestPDFInEveryFormOfQPDF(t *testing.T) {
	for _, options := range [][]string{
		{"--object-streams=generate"},
		{"--linearize"},
		{"--qdf"},
		{"--encrypt", "", "owner", "40", "--"},
		{"--encrypt", "", "owner", "128", "--use-aes=n", "--", "--object-streams=generate"},
		{"--encrypt", "user", "infected", "128", "--use-aes=n", "--"},
		{"--encrypt", "infected", "owner", "128", "--use-aes=y", "--cleartext-metadata", "--"},
		{"--encrypt", "", "owner", "256", "--force-R5", "--"},
		{"--encrypt", "user", "infected", "256", "--", "--object-streams=generate", "--linearize"},
	} {
		benign.check(t, "a.pdf", rewrittenByQPDF(t, fixture(t, "plain.pdf"), options...))
		r := scanOf(t, "a.pdf", rewrittenByQPDF(t, pdfWith("/OpenAction 4 0 R", "", greeting), options...))
		if !slices.Equal(r.Findings, []result.Finding{{Name: result.AutoScript, Detail: `app.alert("Hello")`}}) {
			t.Errorf("%q: %v", options, r.Findings)
		}
	}
}

// A viewer goes by the trailer that the index leads to. Another one must not make us decrypt a script into noise.
func TestADecoyOfEncryptionHidesNothing(t *testing.T) {
	locked := rewrittenByQPDF(t, pdfWith("", ""), "--encrypt", "", "owner", "128", "--use-aes=n", "--", "--static-id")
	handler := regexp.MustCompile(`<< /Filter /Standard .*>>`).Find(locked)
	decoy := fmt.Sprintf("<</Encrypt%s%s/Length 0>>stream\n\nendstream", handler, regexp.MustCompile(`/ID \[.*\]`).Find(locked))
	benign.check(t, "no decoy", pdfWith("", "", "<</Length 0>>stream\n\nendstream"))
	unknown.check(t, "a decoy", pdfWith("", "", decoy))

	packed := "7 0 " + greeting
	objectStream := fmt.Sprintf("<</Type/ObjStm/N 1/First 4/Length %d>>stream\n%s\nendstream", len(packed), packed)
	hiding := pdfWith("/OpenAction 7 0 R", "", objectStream, decoy)
	unknown.check(t, "the only trailer that is found", bytes.Replace(hiding, []byte("trailer\n"), []byte("% trailer"), 1))
}

func TestPasswords(t *testing.T) {
	grave(result.AutoMacro).check(t, "a.xlsm", fixture(t, "default-password.xlsm"))
	locked := map[string][]byte{"locked.pdf": rewrittenByQPDF(t, fixture(t, "plain.pdf"), "--encrypt", "s3cret", "owner", "256", "--")}
	for _, name := range []string{"locked.doc", "locked.docx", "locked.xls"} {
		locked[name] = fixture(t, name)
	}
	for name, data := range locked {
		benign.check(t, name, data, "wrong", "s3cret")
		if r := scanOf(t, name, data, "wrong"); r.Verdict != result.Error || r.Cause != result.Encrypted {
			t.Errorf("%s is %s: %s", name, r.Verdict, r.Reason)
		}
	}
}

func TestPasswordInMail(t *testing.T) {
	pdf := rewrittenByQPDF(t, fixture(t, "plain.pdf"), "--encrypt", "turnip42", "owner", "256", "--")
	mail := mailWith("<p>Hello</p>", "a.pdf", pdf)
	grave(result.PasswordInMail).check(t, "a.eml", mail)
}
