package testwrap

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

// CompoundOf has libgsf write a compound file, with a storage for each folder.
func CompoundOf(t testing.TB, streams Files) []byte {
	top := map[string]bool{}
	for path := range streams {
		name, _, _ := strings.Cut(path, "/")
		top[name] = true
	}
	return ToolOutput(t, streams, "gsf", append([]string{"createole", "../out"}, slices.Sorted(maps.Keys(top))...)...)
}

// OutlookStreams returns the streams of a message with an attachment, and an attached message that has SmallTurnip.
func OutlookStreams(attachment []byte) Files {
	const first, second = "__attach_version1.0_#00000000/", "__attach_version1.0_#00000001/"
	const inner = second + "__substg1.0_3701000D/" + first
	return Files{
		"__properties_version1.0": make([]byte, 32), "__substg1.0_1000001E": []byte("Hello"),
		first + "__substg1.0_37010102": attachment, first + "__substg1.0_3704001F": utf16le.Bytes("FACTUR~1.EXE"),
		first + "__substg1.0_3707001F": utf16le.Bytes("facture n°1.exe"), second + "__substg1.0_3001001F": utf16le.Bytes("Fwd"),
		inner + "__substg1.0_37010102": SmallTurnip, inner + "__substg1.0_3707001E": []byte("caf\xe9.exe\x00"),
	}
}

// ISOOf has genisoimage write an image.
func ISOOf(t testing.TB, files Files, options ...string) []byte {
	return ToolOutput(t, files, "genisoimage", append(options, "-quiet", "-no-pad", "-input-charset", "utf-8", "-o", "../out", ".")...)
}

// InstallerOf has NSIS write an installer of Turnip, with a line of settings.
func InstallerOf(t testing.TB, setting string) []byte {
	script := setting + "\nOutFile ../out\nSection\nFile tool.exe\nSectionEnd\n"
	return ToolOutput(t, Files{"tool.exe": Turnip, "a.nsi": []byte(script)}, "makensis", "a.nsi")
}

// RAROf writes a RAR 5 that stores one file, without a checksum.
func RAROf(name string, content []byte) []byte {
	header := func(name string, numbers ...int) []byte {
		var fields []byte
		for _, n := range numbers {
			fields = binary.AppendUvarint(fields, uint64(n))
		}
		fields = append(fields, name...)
		sized := append(binary.AppendUvarint(nil, uint64(len(fields))), fields...)
		return append(binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(sized)), sized...)
	}
	const main, file, end, hasData = 1, 2, 5, 2
	entry := header(name, file, hasData, len(content), 0, len(content), 0, 0, 0, len(name))
	return slices.Concat([]byte("Rar!\x1a\x07\x01\x00"), header("", main, 0, 0), entry, content, header("", end, 0, 0))
}

var le = binary.LittleEndian

// TNEFOf writes a winmail.dat with two attachments, the second of them among its properties. Their names follow them.
func TNEFOf(first, second []byte) []byte {
	attribute := func(level byte, id uint32, data []byte) []byte {
		var sum uint16
		for _, c := range data {
			sum += uint16(c)
		}
		return le.AppendUint16(append(le.AppendUint32(le.AppendUint32([]byte{level}, id), uint32(len(data))), data...), sum)
	}
	property := func(tag uint32, value []byte) []byte {
		b := le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, tag), 1), uint32(len(value)))
		return slices.Concat(b, value, make([]byte, -len(value)&3))
	}
	return slices.Concat([]byte("\x78\x9f\x3e\x22\x01\x00"), attribute(1, 0x89006, []byte{0, 0, 1, 0}),
		attribute(2, 0x69002, make([]byte, 14)), attribute(2, 0x6800f, first), attribute(2, 0x18010, []byte("TOOL.EXE\x00")),
		attribute(2, 0x69002, make([]byte, 14)), attribute(2, 0x18010, []byte("ALONGN~1.EXE\x00")),
		attribute(2, 0x69005, slices.Concat([]byte{2, 0, 0, 0}, property(0x37010102, second), property(0x3707001f, utf16le.Bytes("a long name.exe\x00")))))
}

// SignedMailOf has OpenSSL sign a MIME entity, with further options of its cms command.
func SignedMailOf(t testing.TB, entity []byte, options string) []byte {
	testenv.Program(t, "openssl")
	return ToolOutput(t, Files{"entity": entity}, "sh", "-c",
		"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=Toy -keyout key -out cert && "+
			"openssl cms -sign -binary -signer cert -inkey key -in entity -out ../out "+options)
}

// MailOf writes a mail with a text, and after it one attachment.
func MailOf(text string, name string, attachment []byte) []byte {
	lines := slices.Collect(slices.Chunk([]byte(base64.StdEncoding.EncodeToString(attachment)), 76))
	return fmt.Appendf(nil, "From: a@example.com\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n%s\n--b\n"+
		"Content-Type: a/b; name=%s\nContent-Transfer-Encoding: base64\n\n%s\n--b--\n", text, name, bytes.Join(lines, []byte("\n")))
}
