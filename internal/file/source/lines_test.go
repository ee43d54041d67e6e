package source

import (
	"slices"
	"strings"
	"testing"
)

func TestLines(t *testing.T) {
	for text, want := range map[string][]string{
		"a\n\n \t\n b c\r\nd":                     {"a", " b c", "d"},
		"\xef\xbb\xbfé\r\n":                       {"é"},
		"\xff\xfea\x00\r\x00\n\x00\xe9\x00":       {"a", "é"},
		"caf\xe9\n":                               {"caf\xe9"},
		"a\n" + strings.Repeat("x", 1<<17) + "\n": {"a", "line 2: bufio.Scanner: token too long"},
	} {
		var got []string
		for line, err := range Lines(strings.NewReader(text)) {
			if err != nil {
				line = err.Error()
			}
			got = append(got, line)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%.20q: got %q, want %q", text, got, want)
		}
	}
}
