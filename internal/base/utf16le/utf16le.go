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
