package mail_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

func lockedWith(t *testing.T, password, kind string) []byte {
	return testwrap.ToolOutput(t, testwrap.Files{"tool.exe": testwrap.SmallTurnip}, "sh", "-c",
		`7z a -t"$1" -p"$0" locked.any tool.exe && mv locked.any ../out`, password, kind)
}

func TestPasswordInTheText(t *testing.T) {
	const password = "Abc-x!"
	locked := lockedWith(t, password, "zip")
	chatter := ""
	for i := range 500 {
		chatter += fmt.Sprintf("word%d ", i)
	}
	outlook := testwrap.OutlookStreams(locked)
	outlook["__substg1.0_1000001F"] = utf16le.Bytes("Open it with Abc-x!")
	for kind, data := range map[string][]byte{
		"a word":          testwrap.MailOf("Use Abc-x! for it", "a", locked),
		"7z":              testwrap.MailOf("Use Abc-x! for it", "a", lockedWith(t, password, "7z")),
		"in a long text":  testwrap.MailOf(chatter+`The password is "Abc-x!".`, "a", locked),
		"after a label":   testwrap.MailOf("Пароль:Abc-x!", "a", locked),
		"in a page":       testwrap.MailOf("<p>Code:&nbsp;<b>Abc&#45;x!</b></p>", "a", locked),
		"in the subject":  append([]byte("Subject: pw Abc-x!\n"), testwrap.MailOf("Hello", "a", locked)...),
		"after its file":  bytes.Replace(testwrap.MailOf("Hello", "a", locked), []byte("--b--"), []byte("--b\n\nAbc-x!\n--b--"), 1),
		"forwarded":       testwrap.MailOf("Abc-x!", "old.eml", testwrap.MailOf("Hello", "a", locked)),
		"Outlook message": testwrap.CompoundOf(t, outlook),
	} {
		v := testwrap.Open(t, data)
		guessed := 0
		for name, inner := range v.Inner {
			if inner.PasswordFromMail && bytes.Equal(v.Files[name+"!/tool.exe"], testwrap.SmallTurnip) {
				guessed++
			}
		}
		if guessed != 1 {
			t.Errorf("%s: not opened by a guess: %v", kind, v.Failed)
		}
	}
	if v := testwrap.Open(t, testwrap.MailOf(password, "a", locked), password); v.Inner["a"].PasswordFromMail || len(v.Failed) > 0 {
		t.Errorf("a password that was given: %+v, %v", v.Inner["a"], v.Failed)
	}
	late := testwrap.Open(t, testwrap.MailOf(chatter+password, "a", locked))
	testwrap.WantCause(t, late.Failed["a!/tool.exe"], archive.ErrPassword, "")
}
