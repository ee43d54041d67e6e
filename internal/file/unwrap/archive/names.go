package archive

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

// MetadataName is the member that joins a file's small tables and properties. An MSI has dozens and a message hundreds,
// each too small to judge, and yet a program could be among them.
const MetadataName = "(metadata)"

// OffsetName names a member that no format lists.
func OffsetName(offset int64) string { return fmt.Sprintf("@%#x", offset) }

// NarrowName reads a name up to its first NUL. One that is not UTF-8 is in a code page that the archive does not give,
// which is most often that of Western Windows.
func NarrowName(b []byte) string {
	b, _, _ = bytes.Cut(b, []byte{0})
	if !utf8.Valid(b) {
		b, _ = charmap.Windows1252.NewDecoder().Bytes(b) // every byte has a character
	}
	return string(b)
}

// WideName reads a name in UTF-16 up to its first NUL.
func WideName(b []byte) string {
	name, _ := utf16le.UpToNUL(b)
	return name
}

// ForwardSlashes puts a path of Windows into the form of all others.
func ForwardSlashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }
