package view

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

func TestNamesAreWrittenAsTheyAre(t *testing.T) {
	p := pen{}
	for name, want := range map[string]string{
		"счёт αβγ naïve.exe":     "счёт αβγ naïve.exe",
		"nai\u0308ve":            "naïve",
		`a\b"c.exe`:              `a\b"c.exe`,
		"a\u202egpj.exe\x1b\xff": `a\u202egpj.exe\x1b\xff`,
		"\u05d0":                 `\u05d0`,
		strings.Repeat("я", 100): "…" + strings.Repeat("я", 29),
	} {
		if got := p.fit(name, 30*glyphWidth); got != want {
			t.Errorf("%q is written as %s, want %s", name, got, want)
		}
	}
}

func TestOtherScriptsTakeAFontOfTheMachine(t *testing.T) {
	const name = "请求书.exe"
	testenv.Installed(t, "fonts-droid-fallback", "/usr/share/fonts/truetype/droid/DroidSansFallbackFull.ttf")
	if got := (pen{}).fit(name, viewWidth); got != name {
		t.Errorf("%s is written as %s", name, got)
	}
}

func TestWhatFitsCanBeDrawn(t *testing.T) {
	p := pen{}
	rapid.Check(t, func(t *rapid.T) {
		for _, r := range p.fit(rapid.String().Draw(t, "name"), viewSide) {
			if p.face(r) == nil {
				t.Fatalf("no font has %q", r)
			}
		}
	})
}
