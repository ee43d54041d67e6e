// Package utf16le decodes the text of Windows's formats.
package utf16le

import "golang.org/x/text/encoding/unicode"

// String decodes text, and replaces what is invalid.
func String(text []byte) string {
	decoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(text) // it cannot fail
	return string(decoded)
}

// Bytes encodes text.
func Bytes(text string) []byte {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(text)) // it cannot fail
	return encoded
}

// UpToNUL decodes the text before the first NUL, or all of it. It also returns how many bytes that takes with a NUL.
func UpToNUL(data []byte) (text string, size int) {
	end := 0
	for end+2 <= len(data) && data[end]|data[end+1] != 0 {
		end += 2
	}
	return String(data[:end]), end + 2
}
