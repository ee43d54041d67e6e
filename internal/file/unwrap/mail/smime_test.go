package mail_test

import (
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testwrap"
)

func TestSignedOpaquely(t *testing.T) {
	for _, options := range []string{"-nodetach", "-nodetach -stream"} {
		v := testwrap.Open(t, testwrap.SignedMailOf(t, testwrap.MailOf("Hello", "tool.exe", testwrap.Turnip), options))
		v.Has(t, testwrap.Files{"smime.p7m!/signed.eml!/tool.exe": testwrap.Turnip})
		if want := (unwrap.Outcome{Archive: true, Format: "S/MIME"}); v.Inner["smime.p7m"] != want || v.OwnBytes {
			t.Errorf("%s: %+v in %+v", options, v.Inner["smime.p7m"], v.Outcome)
		}
		cut := testwrap.Open(t, v.Files["smime.p7m"][:5000])
		testwrap.WantCause(t, cut.Err, archive.ErrDamaged, "truncated")
	}
}

func TestNothingHidesAmongTheSignatures(t *testing.T) {
	const endsOfLists = 6
	toy := specimen.Sized("ToyTurnip", 3, 6<<10)
	signed := testwrap.SignedMailOf(t, []byte("text"), "-nodetach -stream -outform DER")
	element := append([]byte{0x04, 0x82, byte(len(toy) >> 8), byte(len(toy))}, toy...)
	if v := testwrap.Open(t, slices.Insert(signed, len(signed)-endsOfLists, element...)); v.Err != nil || !v.Finds(toy) {
		t.Errorf("got %+v", v.Outcome)
	}
}

func TestADetachedSignatureIsAside(t *testing.T) {
	signed := testwrap.SignedMailOf(t, []byte(cleanMail), "")
	session := testwrap.Unlimited()
	session.WrappersOnly = true
	var names []string
	unwrap.Open(session, "a", archive.InMemory(signed), func(m archive.Member) { names = append(names, m.Name) })
	if !slices.Equal(names, []string{"tool.exe"}) {
		t.Errorf("got %q", names)
	}
}

func TestEncryptedMailIsNamed(t *testing.T) {
	testwrap.Open(t, []byte("\x30\x80\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x03\xa0\x80")).LeftClosed(t, "S/MIME")
}

func FuzzSMIME(f *testing.F) {
	const options = "-nodetach -nocerts -noattr -outform DER"
	testwrap.Fuzz(f, nil, testwrap.SignedMailOf(f, []byte("text"), options), testwrap.SignedMailOf(f, []byte("text"), options+" -stream"))
}
