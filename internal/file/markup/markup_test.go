package markup

import (
	"errors"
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

func TestEntities(t *testing.T) {
	for text, want := range map[string]error{
		`<!ENTITY ns_ai "http://example.invalid/ns/">`: nil,
		`<!ENTITY a 'javascript:1// "http://'>`:        errEntities,
		`<!ENTITY a "http://a><script/>">`:             errEntities,
		`<!ENTITY a SYSTEM "http://example.invalid">`:  errEntities,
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
