package markup

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

func TestTangledTagsAreRefused(t *testing.T) {
	for _, piece := range []string{"<a", "<a b='", "<a b "} {
		if _, err := ReadPage([]byte(strings.Repeat(piece, 100_000))); !errors.Is(err, errTangled) {
			t.Errorf("%q: %v", piece, err)
		}
	}
}

func TestTextThatTagsShareCountsAsOverlap(t *testing.T) {
	text := strings.Repeat("<f ", 100) + ">" + strings.Repeat("a", 1<<20)
	err := Tags([]byte(text), func(tag *Tag) { tag.Text() })
	if !errors.Is(err, errTangled) {
		t.Error(err)
	}
}

func TestWhatAPageHolds(t *testing.T) {
	script := Page{Script: "a script element"}
	for text, want := range map[string]Page{
		`1 <2 onclick=a> <{ onclick=a> <p on=a once=a onclick> <a> <`: {},
		`<script type="application/ld+json">`:                         {},
		`<meta http-equiv=expires content=0>`:                         {},
		`<a href=a href=a><area href=b><base href=c>`:                 {Links: []string{"a", "b", "c"}},

		`<script type=module>`:                        script,
		`<script type="application/ld+json" src=a>`:   script,
		`<script TYPE="application/ld+json">`:         script,
		`<_:script>`:                                  script,
		`<é:handler>`:                                 script,
		"\xfe\xff\x00<\x00s\x00c\x00r\x00i\x00p\x00t": script,

		`<embed>`:                     {Object: "embed"},
		`<applet>`:                    {Object: "applet"},
		`<animate values="a;data:b">`: {Object: "animate"},
		`<iframe src=a>`:              {Loads: "a"},
		`<frame>`:                     {Loads: "a frame"},
	} {
		if got, err := ReadPage([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
}

func TestAPageThatIsCutShortIsRead(t *testing.T) {
	const text = `<a b = "c" d='e' f=g h><script `
	for size := range len(text) + 1 {
		page, err := ReadPage([]byte(text[:size]))
		if hasScript := size >= len(text)-1; err != nil || (page.Script != "") != hasScript {
			t.Errorf("%q: %+v, %v", text[:size], page, err)
		}
		if hides := HidesScript([]byte(text[:size])); hides != (size == len(text)) {
			t.Errorf("%q hides a script: %t", text[:size], hides)
		}
	}
}

func TestWhatABrowserMayReadOtherwiseIsRefused(t *testing.T) {
	for text, want := range map[string]error{
		"<\x00s\x00c\x00r\x00i\x00p\x00t\x00":                      errEncoding,
		"<a" + strings.Repeat(" b", maxAttributes) + " onclick=c>": errTangled,
	} {
		if _, err := ReadPage([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func TestEntities(t *testing.T) {
	for text, want := range map[string]error{
		`<!ENTITY ns_ai "http://example.invalid/ns/">`: nil,
		`<!ENTITY a 'javascript:1// "http://'>`:        errEntities,
		`<!ENTITY a "http://a><script/>">`:             errEntities,
		`<!ENTITY a SYSTEM "http://example.invalid">`:  errEntities,
		`<!ENTITY a "http://a&#34; onload=&#34;b">`:    errEntities,
		`<!ENTITY a "http://a" "b">`:                   errEntities,
		`<!ENTITY a "http://a" b>`:                     errEntities,
	} {
		if err := CheckEntities([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// FuzzPage checks that nothing before a script hides it.
func FuzzPage(f *testing.F) {
	f.Add(`<!-- <a b="c" d='e' f=g/><style><![CDATA[<textarea title="`)
	f.Fuzz(func(t *testing.T, before string) {
		page, err := ReadPage([]byte(" " + before + "<script>"))
		if page.Script == "" && err == nil {
			t.Error("the script was missed")
		}
	})
}
