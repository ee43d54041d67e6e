package table

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const escapeMark = string(utf8.RuneError)

// escape makes any name valid UTF-8, as Parquet's text must be, without loss: each byte that is not part of a
// character, or is part of U+FFFD, becomes U+FFFD and two hex digits.
func escape(s string) string {
	if !strings.ContainsRune(s, utf8.RuneError) { // which also finds invalid bytes
		return s
	}
	var out []byte
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError {
			size = 1
			out = fmt.Appendf(out, "%s%02x", escapeMark, s[0])
		} else {
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	return string(out)
}

func unescape(s string) string {
	if !strings.Contains(s, escapeMark) {
		return s
	}
	pieces := strings.Split(s, escapeMark)
	out := []byte(pieces[0])
	for _, piece := range pieces[1:] {
		if b, err := strconv.ParseUint(piece[:min(2, len(piece))], 16, 8); err == nil && b >= utf8.RuneSelf {
			out = append(append(out, byte(b)), piece[2:]...)
		} else {
			out = append(append(out, escapeMark...), piece...)
		}
	}
	return string(out)
}
