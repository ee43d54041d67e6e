package urls

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

func TestOf(t *testing.T) {
	const address = "https://example.invalid/a_(b)?c=1&d=2"
	for name, file := range map[string]string{
		"text":   "See (" + address + "), or " + address + ".",
		"UTF-16": "x" + string(utf16le.Bytes(address+" ")),
		"XML":    `<a xmlns="http://www.w3.org/1999/xhtml" href="` + strings.ReplaceAll(address, "&", "&amp;") + `">`,
		"PDF":    fmt.Sprintf("%%PDF-1.4\n1 0 obj<</S/URI/URI<%x>>>endobj", address),
		"RTF":    `{\rtf1{\*\template \'68` + address[1:] + `}}`,
	} {
		if got := Of(t.Context(), []byte(file), ""); !slices.Equal(got, []string{address}) {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func FuzzOf(f *testing.F) {
	var many []byte
	for i := range 2 * MaxCount {
		many = fmt.Appendf(many, "ftp://%d.invalid ", i)
	}
	f.Add(many)
	f.Fuzz(func(t *testing.T, data []byte) {
		found := Of(t.Context(), data, "")
		if len(found) > MaxCount || strings.ContainsAny(strings.Join(found, ""), " \n\x1b<") {
			t.Errorf("%q", found)
		}
	})
}
