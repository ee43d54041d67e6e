package mail_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

// untidyMail writes mail with the faults that real mail has. Its attachments are noise, so only a parser can find them.
type untidyMail struct {
	*rand.Rand
	strings.Builder
	files int
}

func (u *untidyMail) pick(choices ...string) string { return choices[u.IntN(len(choices))] }

// field writes a field, and now and then a line that is out of place before it.
func (u *untidyMail) field(name, value string) {
	if u.IntN(12) == 0 {
		u.WriteString(u.pick("From the desk of Bob\n", "not a field\n", ": nameless\n", strings.Repeat("X", 200)+": long\n", "X-A : b\n"))
	}
	u.WriteString(u.pick(name, name, strings.ToUpper(name)) + u.pick(": ", ":", ":\n\t") + value + "\n")
}

func (u *untidyMail) endHeader() { u.WriteString(u.pick("\n", "\n", "\n", "\n", "")) }

func (u *untidyMail) entity(depth int, outer string) {
	switch kind := u.IntN(6); {
	case depth == 0 || depth < 3 && kind == 0:
		u.multipart(depth, outer)
	case depth < 3 && kind == 1:
		u.field("Content-Type", "message/rfc822")
		u.WriteString("\n")
		u.entity(depth+1, outer)
	case kind == 2:
		u.WriteString("\nHello\n" + u.pick("", "From here on\nTel: 1\n", "--"+outer+"x\n", "-- \n"))
	default:
		u.attachment(outer)
	}
}

func (u *untidyMail) multipart(depth int, outer string) {
	boundary := u.pick(outer+"1", fmt.Sprint("b", depth), fmt.Sprint("=_", depth), fmt.Sprint("a:b ", depth))
	stated := u.pick(`boundary="%s"`, `boundary="%s"`, `boundary=%s`, `BOUNDARY = "%s" (c)`, `boundary=%s (c)`, `x=y; boundary*0="%s"`, `boundary=<%s>`)
	u.field("Content-Type", "multipart/"+u.pick("mixed", "related", "signed", "x")+u.pick("; ", ";\n ")+fmt.Sprintf(stated, boundary))
	u.endHeader()
	u.WriteString(u.pick("", "", "This is MIME.\n"))
	for range 1 + u.IntN(3) {
		u.WriteString("--" + boundary + u.pick("\n", "\n", " \t\n", "\n--"+boundary+"\n"))
		u.entity(depth+1, boundary)
	}
	u.WriteString(u.pick("--"+boundary+"--\n", "--"+boundary+"--\nA footer\n", ""))
}

func (u *untidyMail) attachment(outer string) {
	u.files++
	content := fmt.Appendf(nil, "file %d ", u.files)
	for range 30 + u.IntN(100) {
		content = append(content, byte(u.Uint32()))
	}
	encoding := u.pick("base64", "base64", "BASE64", "quoted-printable")
	u.field("Content-Type", "application/octet-stream"+u.pick("", "; name=a.bin"))
	u.field("Content-Transfer-Encoding", encoding)
	if u.IntN(2) == 0 {
		u.field("Content-Disposition", `attachment; filename="a.bin"`)
	}
	u.endHeader()
	if encoding == "quoted-printable" {
		for _, c := range content {
			fmt.Fprintf(u, "=%02X%s", c, u.pick("", "", "", "=\n"))
		}
		u.WriteString("\n")
		return
	}
	text := base64Lines(content)
	at := 1 + u.IntN(20)
	u.WriteString(text[:at] + u.pick("", "", " ", "!", "\n\n", "=", "==", "\n--"+outer+"!\n") + text[at:] + u.pick("\n", "\n\n", "\nx:\n\n"))
}

// pythonsAttachments prints what each of the two policies of package email decodes. Old versions may fail on odd mail.
const pythonsAttachments = `
import email, email.policy, json, os, base64
found = {}
for name in os.listdir("."):
    found[name] = []
    for policy in email.policy.compat32, email.policy.default:
        try:
            mail = email.message_from_bytes(open(name, "rb").read(), policy=policy)
            parts = [part.get_payload(decode=True) for part in mail.walk()]
        except Exception:
            continue
        found[name] += [base64.b64encode(p).decode() for p in parts if p and p.startswith(b"file ")]
json.dump(found, open("../out", "w"))`

func TestWherePythonFindsAnAttachment(t *testing.T) {
	const count = 400
	mails := testwrap.Files{}
	for seed := range uint64(count) {
		u := &untidyMail{Rand: rand.New(rand.NewPCG(seed, 1))}
		u.WriteString(u.pick("From: a@example.com\nMIME-Version: 1.0\n", "From a Mon\nFrom: a@example.com\nSubject: x\n"))
		u.entity(0, "b")
		mails[fmt.Sprint(seed)] = []byte(strings.ReplaceAll(u.String(), "\n", u.pick("\n", "\r\n", "\r")))
	}
	var found map[string][][]byte
	if err := json.Unmarshal(testwrap.ToolOutput(t, mails, "python3", "-c", pythonsAttachments), &found); err != nil {
		t.Fatal(err)
	}
	compared := 0
	for name, attachments := range found {
		v := testwrap.Open(t, mails[name])
		for _, attachment := range attachments {
			compared++
			// Versions of Python differ in the line break that they leave at the end of a mail that is cut short.
			// All keep the white space that ends a line of quoted-printable, which RFC 2045 says to drop.
			attachment, _, _ = bytes.Cut(attachment, []byte("\n--"))
			if !v.Finds(bytes.TrimRight(attachment, "\r\n")) {
				t.Fatalf("%.8q is missed in mail %s:\n%q", attachment, name, mails[name])
			}
		}
	}
	if compared < count {
		t.Errorf("only %d attachments were compared", compared)
	}
}
