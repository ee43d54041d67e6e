package report

import (
	"testing"

	"github.com/malgrain/malgrain/result"
)

func TestDefang(t *testing.T) {
	for text, want := range map[string]string{
		"see https://a.example.com/b.exe now":  "see hxxps://a[.]example[.]com/b.exe now",
		"HTTP://10.0.0.1?next=ftp://b.example": "HXXP://10[.]0[.]0[.]1?next=fxp://b[.]example",
		"http://a.example/?u=http://b.example": "hxxp://a[.]example/?u=hxxp://b[.]example",
		`\\files.example\share\a.lnk`:          `\\files[.]example\share\a.lnk`,
		`mhtml:http:\\a.example\x`:             `mhtml:hxxp:\\a[.]example\x`,
		"file://a.example/x, www.example.com":  "file://a[.]example/x, www[.]example[.]com",
		`a.zip!/C:\dir\invoice.pdf.exe`:        `a.zip!/C:\dir\invoice.pdf.exe`,
	} {
		if got := Defang(text); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestASignerIsOnlyAClaimUnlessItIsTrusted(t *testing.T) {
	for signature, want := range map[result.Signature]string{
		result.Trusted:   "trusted, by Example",
		result.Untrusted: "untrusted, claims to be by Example",
		result.Broken:    "broken, claims to be by Example",
		result.Unsigned:  "not checked, claims to be by Example",
	} {
		if got := Signer(result.Facts{Signature: signature, Signer: "Example"}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
