package unwrap

import "bytes"

// containers lists formats that hold other files, by signatures long enough not to turn up by chance.
var containers = []struct{ format, magic string }{
	{"7z", string(sevenZipMagic)},
	{"zip", "PK\x03\x04\x0a\x00"},
	{"zip", "PK\x03\x04\x14\x00"},
	{"zip", "PK\x03\x04\x2d\x00"},
	{"zip", "PK\x03\x04\x33\x00"},
	{"RAR", "Rar!\x1a\x07"},
	{"CAB", "MSCF\x00\x00\x00\x00"},
	{"xz", "\xfd7zXZ\x00"},
	{"NSIS", "\xef\xbe\xad\xdeNullsoftInst"},
}

// Unopened names the container that a file that Open turned down starts with, or that
// lies in appended, the part of it that follows a program. It returns "" if there is none.
func Unopened(data, appended []byte) string {
	for _, c := range containers {
		if bytes.HasPrefix(data, []byte(c.magic)) || bytes.Contains(appended, []byte(c.magic)) {
			return c.format
		}
	}
	switch {
	case bytes.HasPrefix(data, []byte("BZh")) && len(data) > 4 && bytes.HasPrefix(data[4:], []byte("1AY&SY")):
		return "bzip2"
	case bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")):
		return "Zstandard"
	}
	return ""
}
