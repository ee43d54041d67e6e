package ember

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// expressions defines the patterns that are more than a fixed text.
var expressions = map[int]string{
	0:             `(?i).click`,
	14:            alphanumeric + `+/`,
	walletPattern: `[13][a-km-zA-HJ-NP-Z1-9]{25}`,
	emailPattern:  `\b([[:xdigit:]]{2}[:-]){5}[[:xdigit:]]{2}\b`,
	macPattern:    `\b([[:xdigit:]]{2}[:-]){5}[[:xdigit:]]{2}\b`,
	drivePattern:  `\bC:/`,
	ipv4Pattern:   `\b((25[0-5]|2[0-4]\d|[01]?\d\d?)\.){3}(25[0-5]|2[0-4]\d|[01]?\d\d?)\b`,
	ipv6Pattern:   `\b(([[:xdigit:]]{1,4}:){7}[[:xdigit:]]{1,4}|([[:xdigit:]]{1,4}:){1,7}:|(:[[:xdigit:]]{1,4}){2,7})\b`,
	63:            `\b(KHEY_|KHLM|HKCU)`,
	urlPattern:    `\b(https?|ftp)://[-\w.~:?#\[\]@!$&'()*+,;=]`,
}

func TestStringsAgreeWithRegularExpressions(t *testing.T) {
	words := strings.Fields(`. : - / :: :// C:/ _ x 9 1 ab AB: 0f- ffff: 12345 255. 256. 1.2. 3.4 ab:cd:ef: 01-23-45 http https ftp 3abcdefghijk mnopqrstuvwxy`)
	words = append(words, " ", "\x00", "\x7f", "\x80", "\n")
	var others []string
	var compiled []*regexp.Regexp
	for i, p := range patterns {
		expression, ok := expressions[i]
		if !ok {
			if expression = regexp.QuoteMeta(p.starts[0]); p.anyCase {
				expression = "(?i)" + expression
			}
		}
		for _, text := range p.starts {
			others = append(others, text, strings.ToUpper(text), text[:len(text)-1])
		}
		compiled = append(compiled, regexp.MustCompile(expression))
	}
	word := rapid.OneOf(rapid.SampledFrom(words), rapid.SampledFrom(words), rapid.SampledFrom(others))
	runs := regexp.MustCompile(`[\x20-\x7f]{5,}`)
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(word, 0, 200).Draw(t, "words"), ""))
		// Sometimes the text lies across a place where the scan pauses.
		padding := rapid.SampledFrom([]int{0, checkEvery}).Draw(t, "pause") - rapid.IntRange(0, len(text)).Draw(t, "before")
		x := describe(append(make([]byte, max(padding, 0)), text...))
		found := runs.FindAll(text, -1)
		if x[stringsAt] != float32(len(found)) || x[stringsAt+2] != float32(len(bytes.Join(found, nil))) {
			t.Fatalf("got %v for %q", x[stringsAt:][:3], found)
		}
		for i, expression := range compiled {
			want := len(found) - len(slices.DeleteFunc(slices.Clone(found), expression.Match))
			if got := x[patternsAt+i]; got != float32(want) {
				t.Fatalf("%v strings match %v, want %d, of %q", got, expression, want, found)
			}
		}
	})
}
