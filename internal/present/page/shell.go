package page

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./+-]+$`)

// Quote returns a path as one word of a POSIX shell, which no command takes for a flag, and in which every character can be seen.
func Quote(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainWord.MatchString(path) {
		return path
	}
	if !strings.ContainsFunc(path, func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }) {
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	// Not every shell has $'...', so printf makes the bytes. The shell would drop its last newlines, so those stand as they are.
	body := strings.TrimRight(path, "\n")
	var format strings.Builder
	for _, c := range []byte(body) {
		if c < ' ' || c > '~' || strings.IndexByte(`'\%!`, c) >= 0 {
			fmt.Fprintf(&format, `\%03o`, c)
		} else {
			format.WriteByte(c)
		}
	}
	word := `"$(printf '` + format.String() + `')"`
	if newlines := path[len(body):]; newlines != "" {
		word += "'" + newlines + "'"
	}
	return word
}
