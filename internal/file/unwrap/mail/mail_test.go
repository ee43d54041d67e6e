package mail_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"mime/quotedprintable"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/result"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/mail"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

func TestMailFromMpack(t *testing.T) {
	files := testwrap.Files{"tool.exe": testwrap.Turnip}
	testwrap.Open(t, testwrap.ToolOutput(t, files, "mpack", "-s", "Hello", "-o", "../out", "tool.exe")).IsExactly(t, files)
	piece := testwrap.ToolOutput(t, files, "sh", "-c", "mpack -s Hello -m 50000 -o piece tool.exe && mv piece.02 ../out")
	testwrap.Open(t, piece).LeftClosed(t, "mail")
}

func TestMailFromPython(t *testing.T) {
	const script = `
import binascii, mailbox, sys
from email import policy
from email.message import EmailMessage
tool = open("tool.exe", "rb").read()
def mail(text):
    m = EmailMessage()
    m["From"], m["Subject"] = "a@example.com", "Hello"
    m.set_content(text)
    return m
m = mail("Hello\nFrom here on\n")
m.add_alternative("<p>Hello</p>", subtype="html")
m.add_attachment(tool, "application", "octet-stream", filename="счёт " * 12 + ".exe")
if sys.argv[1] == "forwarded":
    inner, m = m, mail("See this")
    m.add_attachment(inner)
if sys.argv[1] == "mbox":
    box = mailbox.mbox("../out")
    box.add(mail("First"))
    box.add(m)
    box.close()
    sys.exit()
if sys.argv[1] == "uuencoded":
    lines = b"".join(binascii.b2a_uu(tool[i:i+45]) for i in range(0, len(tool), 45))
    m = mail("Hello\nbegin 644 " + "счёт " * 12 + ".exe\n" + lines.decode() + " \nend\n")
    m.set_content(m.get_content(), cte="8bit")
open("../out", "wb").write(m.as_bytes(policy=policy.SMTP if sys.argv[1] == "CRLF" else policy.default))`
	for kind, folder := range map[string]string{"LF": "", "CRLF": "", "uuencoded": "", "forwarded": "part-2.eml!/", "mbox": "2.eml!/"} {
		t.Run(kind, func(t *testing.T) {
			v := testwrap.Open(t, testwrap.ToolOutput(t, testwrap.Files{"tool.exe": testwrap.Turnip}, "python3", "-c", script, kind))
			v.Has(t, testwrap.Files{folder + strings.Repeat("счёт ", 12) + ".exe": testwrap.Turnip})
			if !bytes.HasPrefix(v.Files[folder+"part-1.txt"], []byte("Hello")) || v.OwnBytes || v.Err != nil {
				t.Errorf("%+v with the body %q", v.Outcome, v.Files[folder+"part-1.txt"])
			}
		})
	}
}

func base64Lines(data []byte) string {
	lines := slices.Collect(slices.Chunk([]byte(base64.StdEncoding.EncodeToString(data)), 76))
	return string(bytes.Join(lines, []byte("\n")))
}

var cleanMail = `From: a@example.com
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="=_b"

--=_b
Content-Type: application/octet-stream
Content-Disposition: attachment; filename="tool.exe"
Content-Transfer-Encoding: base64

` + base64Lines(testwrap.SmallTurnip[:1499]) + "\n--=_b--\n"

func TestMalformedMail(t *testing.T) {
	const disposition = `Content-Disposition: attachment; filename="tool.exe"`
	for _, c := range []struct{ what, old, new, name string }{
		{"clean", "", "", "tool.exe"},
		{"CRLF", "\n", "\r\n", "tool.exe"},
		{"mixed line breaks", "\n--", "\r\n--", "tool.exe"},
		{"byte order mark", "From:", "\xef\xbb\xbf\r\nFrom:", "tool.exe"},
		{"no sender", "From: a@example.com\nMIME-Version: 1.0\n", "", "tool.exe"},
		{"long header", "From:", strings.Repeat("X-Spam-Report: nothing\n", 2000) + "From:", "tool.exe"},
		{"CR", "\n", "\r", "tool.exe"},
		{"comment after boundary", `"=_b"`, "=_b (c)", "tool.exe"},
		{"words after boundary", "--=_b\n", "--=_b next\n", "tool.exe"},
		{"saved page", "From: a@example.com\nMIME-Version: 1.0\nContent-Type: multipart/mixed", "Content-Type: multipart/related", "tool.exe"},
		{"signed, as Outlook stores it", "From: a@example.com\nMIME-Version: 1.0\nContent-Type: multipart/mixed", "Content-Type: multipart/signed", "tool.exe"},
		{"space before colon", "Encoding:", "Encoding :", "tool.exe"},
		{"bare boundary", `"=_b"`, "=_b", "tool.exe"},
		{"boundary twice", `; boundary="=_b"`, ";\n\tBOUNDARY = \"=_b\"; boundary=x;", "tool.exe"},
		{"space after boundary", "--=_b\n", "--=_b \t\n", "tool.exe"},
		{"no blank line", "base64\n\n", "base64\n", "tool.exe"},
		{"comment", "base64\n", "(yes) BASE64;\n", "tool.exe"},
		{"no padding", "=\n--", "\n--", "tool.exe"},
		{"unknown charset", "application/octet-stream", "text/plain; charset=x-none", "tool.exe"},
		{"bare name", `"tool.exe"`, "my tool.exe", "my tool.exe"},
		{"name in type", "\n" + disposition, "; name=other.exe", "other.exe"},
		{"no name", "\n" + disposition, "", "part-1"},
		{"RFC 2047", "tool.exe", "=?koi8-r?B?096j1A==?=\n =?x-none?Q?=2Eexe?=", "счёт.exe"},
		{"RFC 2231", `filename="tool.exe"`, "filename*1=.exe; filename*0*=iso-8859-1'fr'caf%E9", "café.exe"},
	} {
		t.Run(c.what, func(t *testing.T) {
			if !strings.Contains(cleanMail, c.old) {
				t.Fatal("nothing to replace")
			}
			testwrap.Open(t, []byte(strings.ReplaceAll(cleanMail, c.old, c.new))).IsExactly(t, testwrap.Files{c.name: testwrap.SmallTurnip[:1499]})
		})
	}
}

func TestMailHidesNothing(t *testing.T) {
	testwrap.Open(t, append([]byte(cleanMail), testwrap.Turnip...)).Has(t, testwrap.Files{archive.OffsetName(int64(len(cleanMail))): testwrap.Turnip[:pe.Parse(testwrap.Turnip).End()]})
	for what, mail := range map[string]string{
		"cut short":              strings.TrimSuffix(cleanMail, "--=_b--\n"),
		"stray line":             strings.Replace(cleanMail, "MIME-", "not a field\nMIME-", 1),
		"junk in base64":         strings.Replace(cleanMail, "\nTV", "\n*T !V", 1),
		"a field after the body": strings.NewReplacer("base64\n\n", "base64\n", "\n--=_b--", "\n:\n\n--=_b--").Replace(cleanMail),
		"bytes in a field":       "X-Data: \x00\x01\n" + cleanMail,
		"bytes in base64":        strings.Replace(cleanMail, "\nTV", "\n"+strings.Repeat("\x90", 300)+"TV", 1),
		"two encodings":          strings.Replace(cleanMail, "base64\n", "base64\nContent-Transfer-Encoding: 7bit\n", 1),
	} {
		v := testwrap.Open(t, []byte(mail))
		if v.Has(t, testwrap.Files{"tool.exe": testwrap.SmallTurnip[:1499]}); !v.OwnBytes {
			t.Errorf("%s: the mail is not judged itself", what)
		}
	}
}

func TestABoundaryIsMatchedByItsStart(t *testing.T) {
	mail := bytes.Replace(testwrap.MailOf("Hello", "tool.exe", testwrap.SmallTurnip), []byte("Hello\n--b"), []byte("Hello\n--b and more"), 1)
	testwrap.Open(t, mail).Has(t, testwrap.Files{"tool.exe": testwrap.SmallTurnip})
}

func TestMailDepth(t *testing.T) {
	var nested []byte
	for i := range mail.MaxMultipartDepth + 1 {
		nested = fmt.Appendf(nested, "Content-Type: multipart/mixed; boundary=%d\n\n--%[1]d\n", i)
	}
	testwrap.WantCause(t, testwrap.Open(t, nested).Err, archive.ErrLimit, "levels of parts")
}

func TestTextIsNotMail(t *testing.T) {
	for _, text := range []string{
		"To: Bob\nFrom: Alice\nDate: Monday\nSubject: Lunch\n\nAt noon.\n",
		"From here on, all is well.\nNote: really.\n",
		"HTTP/1.1 200 OK\r\nMIME-Version: 1.0\r\nContent-Type: text/html\r\n\r\n<p>",
		"Host: example.com\nDate: Mon\nContent-Type: multipart/form-data; boundary=x\n\n--x\n",
		"const mail = `\n" + cleanMail + "`\n",
		"Package: tool\nMaintainer: a@example.com\nDate: Monday\n\n",
		strings.Repeat("INFO: mail from: a@example.com\n", 3000),
	} {
		if v := testwrap.Open(t, []byte(text)); v.Format != "" {
			t.Errorf("taken for a mail: %.60q", text)
		}
	}
}

func TestTransferEncodings(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		data := rapid.SliceOf(rapid.Byte()).Draw(r, "data")
		half := rapid.IntRange(0, len(data)).Draw(r, "half")
		var quoted strings.Builder
		w := quotedprintable.NewWriter(&quoted)
		w.Binary = true
		_, _ = w.Write(data)
		_ = w.Close()
		for encoding, body := range map[string]string{
			"binary": string(data), "quoted-printable": quoted.String(), "base64": base64Lines(data[:half]) + base64Lines(data[half:]),
		} {
			mail := "Content-Type: multipart/mixed; boundary=boundary\r\n\r\n--boundary\r\nContent-Type: a/b; name=a\r\n" +
				"Content-Transfer-Encoding: " + encoding + "\r\n\r\n" + body + "\r\n--boundary--"
			testwrap.Open(t, []byte(mail)).Has(t, testwrap.Files{"a": data})
		}
	})
}

func TestDeclaredUuencoding(t *testing.T) {
	const mail = "MIME-Version: 1.0\nContent-Type: a/b; name=cat\nContent-Transfer-Encoding: x-uuencode\n\nbegin 644 x\n#0V%T\n`\nend\n"
	testwrap.Open(t, []byte(mail)).IsExactly(t, testwrap.Files{"cat": []byte("Cat")})
}

func TestEmptyPartsAreCounted(t *testing.T) {
	for _, line := range []string{"--=_b\n", "--=_b--\n"} {
		flood := strings.Replace(cleanMail, "--=_b--\n", strings.Repeat(line, archive.MaxMembers+1), 1)
		v := testwrap.Open(t, []byte(flood))
		testwrap.WantCause(t, v.Err, archive.ErrLimit, "100,000 members")
		v.Has(t, testwrap.Files{"tool.exe": testwrap.SmallTurnip[:1499]})
	}
}

func TestSeparatorInTheMiddleOfAMail(t *testing.T) {
	for _, lines := range []string{"From the desk of Bob\nTel: 1", "\nFrom b Mon Jan 4\nFrom: b@example.com\nSubject: Hi\n"} {
		box := "From a\n" + strings.Replace(cleanMail, "--=_b\n", "--=_b\n\nHello\n"+lines+"\n--=_b\n", 1) + "\nFrom c\n" + cleanMail
		v := testwrap.Open(t, []byte(box))
		last := fmt.Sprintf("%d.eml!/tool.exe", 2+strings.Count(lines, "Subject"))
		v.Has(t, testwrap.Files{"1.eml!/tool.exe": testwrap.SmallTurnip[:1499], last: testwrap.SmallTurnip[:1499]})
	}
}

func emlxOf(text string, length int) []byte {
	return fmt.Appendf(nil, "%-10d\n%s<?xml version=\"1.0\"?>\n<plist><dict/></plist>\n", length, text)
}

func TestEMLX(t *testing.T) {
	for _, length := range []int{len(cleanMail), 300, 1 << 30} {
		v := testwrap.Open(t, emlxOf(cleanMail, length))
		v.IsExactly(t, testwrap.Files{"tool.exe": testwrap.SmallTurnip[:1499]})
		if !mail.IsFormat(v.Format) {
			t.Errorf("%q is not mail", v.Format)
		}
	}
}

func TestOnlyAMailsOwnTextIsAside(t *testing.T) {
	for header, want := range map[string]bool{
		"": true, "Content-Type: text/html\n": true, "Content-Type: text/javascript\n": false,
		"Content-Disposition: attachment\n": false, "Content-Type: text/plain; name=a.txt\n": false,
		"Content-Type: application/pkcs7-signature\nContent-Transfer-Encoding: base64\n": false,
	} {
		text := "Content-Type: multipart/mixed; boundary=b\n\n--b\n" + header + "\nText\n--b--\n"
		var got []bool
		unwrap.Open(testwrap.Unlimited(), "a", archive.InMemory([]byte(text)), func(m archive.Member) { got = append(got, m.IsAside) })
		if !slices.Equal(got, []bool{want}) {
			t.Errorf("%q: %v", header, got)
		}
	}
}

func TestEnvelope(t *testing.T) {
	const header = "From: =?utf-8?Q?Zo=C3=AB?= <z@example.com>\nTo: Bob,\n Eve\nSubject: Hi\nDate: Thu, 01 Jan 1970 00:00:01 +0000\nMessage-ID: <1@a>\n\n"
	want := result.Envelope{From: "Zoë <z@example.com>", To: "Bob, Eve", Subject: "Hi", Date: "Thu, 01 Jan 1970 00:00:01 +0000", MessageID: "<1@a>"}
	submitted := binary.LittleEndian.AppendUint64(append(make([]byte, 32), "\x40\x00\x39\x00\x00\x00\x00\x00"...), 116_444_736_010_000_000)
	const property = "__substg1.0_"
	for kind, data := range map[string][]byte{
		"eml": []byte(header), "mbox": []byte("From z\n" + header), "emlx": emlxOf(header, len(header)),
		"received by Outlook": testwrap.CompoundOf(t, testwrap.Files{"__properties_version1.0": make([]byte, 32), property + "007D001F": utf16le.Bytes(header)}),
		"written in Outlook": testwrap.CompoundOf(t, testwrap.Files{
			"__properties_version1.0": submitted, property + "0C1A001F": utf16le.Bytes("Zoë"), property + "0C1F001E": []byte("z@example.com"),
			property + "0E04001E": []byte(want.To), property + "0037001E": []byte(want.Subject), property + "1035001E": []byte(want.MessageID),
		}),
	} {
		if got, ok := mail.EnvelopeOf(data); !ok || got != want {
			t.Errorf("%s: got %+v", kind, got)
		}
	}
	if _, ok := mail.EnvelopeOf(testwrap.CompoundOf(t, testwrap.Files{"WordDocument": {1}})); ok {
		t.Error("a document has an envelope")
	}
}

func FuzzEnvelope(f *testing.F) {
	f.Add(emlxOf("From: a@b\nTo: =?a?Q?b?=\n\n", 5))
	f.Add(testwrap.CompoundOf(f, testwrap.OutlookStreams([]byte("x"))))
	f.Fuzz(func(_ *testing.T, data []byte) { mail.EnvelopeOf(data) })
}

func FuzzMail(f *testing.F) {
	short := strings.Replace(cleanMail, base64Lines(testwrap.SmallTurnip[:1499]), "QQ==", 1)
	testwrap.Fuzz(f, nil, []byte(short), emlxOf(short, len(short)), []byte("From a\n"+short+"\nFrom b\n"+short),
		[]byte("From: a@b\nContent-Type: a/b; name*0*=utf-8''%41; name*1=\"=?a?Q?b?=\"\n\nbegin 644 x\n#0V%T\nend\n"),
		[]byte("From: a@b\nContent-Transfer-Encoding: quoted-printable\n\n=41=\nb"))
}
