package encoded

import "strings"

// A class has a bit for each encoding that a character can be a part of.
type class byte

const (
	inBase64 class = 1 << iota
	inHex
)

type classTable [256]class

// In UTF-16, every other byte is zero.
var classes, wideClasses = newClassTable(""), newClassTable("\x00")

func newClassTable(filler string) (table classTable) {
	for _, c := range []byte(base64Digits + `-_\` + filler) {
		table[c] |= inBase64
	}
	for _, c := range []byte(hexDigits + strings.ToUpper(hexDigits) + "xX\\, \t\r\n" + filler) {
		table[c] |= inHex
	}
	return table
}

// indexStretch finds the first minStretch characters in a row that can be of one encoding, and says of which.
// It tries each place from its end, as Boyer and Moore do, and so looks at about one byte in five of most files.
func (t *classTable) indexStretch(text []byte) (start int, possible class) {
	const step = 8
	for start+minStretch <= len(text) {
		possible = inBase64 | inHex
		at := start + minStretch
		for possible != 0 && at > start {
			at -= step
			b := (*[step]byte)(text[at:])
			possible &= t[b[0]] & t[b[1]] & t[b[2]] & t[b[3]] & t[b[4]] & t[b[5]] & t[b[6]] & t[b[7]]
		}
		if possible != 0 {
			return start, possible
		}
		start = at + 1
	}
	return 0, 0
}

// span returns how many characters at the start of text are in a class.
func (t *classTable) span(text []byte, in class) int {
	for i, c := range text {
		if t[c]&in == 0 {
			return i
		}
	}
	return len(text)
}
