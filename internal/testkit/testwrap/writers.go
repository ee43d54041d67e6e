package testwrap

import (
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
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

func OutlookStreams(attachment []byte) Files {
	const first, second = "__attach_version1.0_#00000000/", "__attach_version1.0_#00000001/"
	const inner = second + "__substg1.0_3701000D/" + first
	return Files{
		"__properties_version1.0": make([]byte, 32), "__substg1.0_1000001E": []byte("Hello"),
		first + "__substg1.0_37010102": attachment, first + "__substg1.0_3704001F": archive.Wide("FACTUR~1.EXE"),
		first + "__substg1.0_3707001F": archive.Wide("facture n°1.exe"), second + "__substg1.0_3001001F": archive.Wide("Fwd"),
		inner + "__substg1.0_37010102": SmallTurnip, inner + "__substg1.0_3707001E": []byte("caf\xe9.exe\x00"),
	}
}

func ISOOf(t testing.TB, files Files, options ...string) []byte {
	return ToolOutput(t, files, "genisoimage", append(options, "-quiet", "-no-pad", "-input-charset", "utf-8", "-o", "../out", ".")...)
}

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
