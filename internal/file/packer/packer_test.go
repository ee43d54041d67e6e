package packer

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

const stub, library = "Stubs/zlib-x86-unicode", "Plugins/amd64-unicode/System.dll"

func nameOf(data []byte) string {
	name, _ := Of(pe.Parse(data), data)
	return name
}

func TestUPXHoweverAltered(t *testing.T) {
	for _, file := range []string{stub, library} {
		for _, method := range []string{"--nrv2b", "--nrv2e", "--lzma"} {
			packed := testenv.UPX(t, testenv.NSISFile(t, file), "-1", method)
			wiped := bytes.ReplaceAll(packed, []byte("UPX"), []byte("abc"))
			cases := map[string][]byte{"as it is": packed, "wiped": wiped, "wiped and cut": wiped[:4096]}
			if method != "--lzma" {
				const sizeOfCode = 4
				cases["with other sizes"] = bytes.Clone(wiped)
				cases["with other sizes"][pe.Parse(wiped).HeaderAt+pe.OptionalOffset+sizeOfCode]++
			}
			for how, data := range cases {
				if name, kind := Of(pe.Parse(data), data); name != "UPX" || kind != Packer {
					t.Errorf("%s %s %s: %q", file, method, how, name)
				}
			}
		}
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func with(data []byte, overlay string) []byte { return slices.Concat(data, []byte(overlay)) }

func excusesLooks(data []byte) bool {
	_, kind := Of(pe.Parse(data), data)
	return kind == Packer || kind == Installer
}

func TestNoSectionNameExcusesAProgram(t *testing.T) {
	plain := testenv.NSISFile(t, library)
	withNoise := pe.Parse(plain).WithSection(".noise", []byte(noise(4*len(plain))))
	// The new section also gets room to unpack into, and the right to run.
	grown := pe.Parse(withNoise)
	entry := withNoise[int(grown.TableAt)+pe.SectionEntrySize*(len(grown.Sections)-1):]
	binary.LittleEndian.PutUint32(entry[8:], 1<<24)
	binary.LittleEndian.PutUint32(entry[36:], 0xe0000020)
	for _, data := range [][]byte{plain, with(plain, noise(1<<16)), withNoise} {
		f := pe.Parse(data)
		for _, name := range SectionNames() {
			for i := range f.Sections {
				for _, second := range []string{name, "UPX1", ".vmp1", ".MPRESS2", ".enigma2"} {
					renamed := pe.Parse(f.WithSectionName(i, name)).WithSectionName((i+1)%len(f.Sections), second)
					if excusesLooks(renamed) {
						t.Fatalf("%d bytes with section %d named %q, and the next %q", len(data), i, name, second)
					}
				}
			}
		}
	}
}

func TestAPackerExcusesAProgramOnlyWithItsLayoutAndItsPayload(t *testing.T) {
	const virtualSizeAt, characteristicsAt = 8, 36
	upx := testenv.UPX(t, testenv.NSISFile(t, library), "-1")
	withField := func(data []byte, section, at int, value uint32) []byte {
		data = bytes.Clone(data)
		binary.LittleEndian.PutUint32(data[int(pe.Parse(data).TableAt)+pe.SectionEntrySize*section+at:], value)
		return data
	}
	named := func(data []byte, first, second string) []byte {
		return pe.Parse(pe.Parse(data).WithSectionName(0, first)).WithSectionName(1, second)
	}
	notUPX := withField(upx, 1, characteristicsAt, 0x60000020) // its code cannot be written to
	mostlyBlank := bytes.Clone(upx)
	clear(pe.Parse(mostlyBlank).Data(&pe.Parse(upx).Sections[1])[2048:])

	for name, c := range map[string]struct {
		data []byte
		want Kind
	}{
		"no marks":                    {named(notUPX, "a", "b"), None},
		"UPX with little payload":     {mostlyBlank, Telling},
		"UPX with no room to unpack":  {withField(upx, 0, virtualSizeAt, 16), Telling},
		"both of MPRESS's names":      {named(notUPX, ".MPRESS1", ".MPRESS2"), Packer},
		"one of them":                 {named(notUPX, ".MPRESS1", "b"), Telling},
		"Themida":                     {named(notUPX, ".themida", ".boot"), Packer},
		"Themida's name on its input": {named(notUPX, ".boot", ".themida"), Telling},
	} {
		if _, got := Of(pe.Parse(c.data), c.data); got != c.want {
			t.Errorf("%s: kind %d, want %d", name, got, c.want)
		}
	}
}

func TestNoAppendedMarkExcusesAProgram(t *testing.T) {
	plain := testenv.NSISFile(t, library)
	for _, mark := range []string{
		nsisHeader, "zlb\x1a", "\x78\xda", autoItMagic, "InstallShield\x00", "Smart Install Maker v", "wwgT)",
		"7z\xbc\xaf\x27\x1c", ";!@Install@!UTF-8!", "Rar!\x1a\x07",
	} {
		if excusesLooks(with(plain, mark)) || excusesLooks(with(plain, mark+noise(1<<16))) {
			t.Errorf("%q does", mark)
		}
	}
}

func TestRealInstallers(t *testing.T) {
	for _, compression := range []string{"SetCompress off", "SetCompressor zlib", "SetCompressor /SOLID lzma"} {
		path := filepath.Join(t.TempDir(), "setup.exe")
		makensis := exec.Command(testenv.Program(t, "makensis"), "-")
		makensis.Stdin = strings.NewReader(compression + "\nOutFile \"" + path + "\"\nSection\nSectionEnd\n")
		if out, err := makensis.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if data, err := os.ReadFile(path); nameOf(data) != "NSIS" {
			t.Errorf("%s: %q, %v", compression, nameOf(data), err)
		}
	}
}

// nsisHeader announces a megabyte.
const nsisHeader = "\x00\x00\x00\x00\xef\xbe\xad\xdeNullsoftInst\x00\x10\x00\x00\x00\x00\x10\x00"

// withResource gives a program a tree of one named resource, under a named type or else RCDATA.
func withResource(plain []byte, kind, name, content string) []byte {
	const indirect, tableSize, leafAt, namesAt, contentAt = 1 << 31, 24, 72, 88, 256
	le := binary.LittleEndian
	data := bytes.Clone(plain)
	f := pe.Parse(data)
	address := f.Optional.DataDirectory[2].VirtualAddress
	tree := f.At(address)
	clear(tree[:contentAt])
	nameAt := namesAt
	for level, key := range []string{kind, name, ""} {
		id, child := uint32(pe.RawResource), uint32(level+1)*tableSize
		if key != "" {
			id = indirect | uint32(nameAt)
			le.PutUint16(tree[nameAt:], uint16(len(key)))
			for i, r := range key {
				le.PutUint16(tree[nameAt+2+2*i:], uint16(r))
			}
			nameAt += 2 + 2*len(key)
		}
		if child != leafAt {
			child |= indirect
		}
		table := tree[level*tableSize:]
		le.PutUint16(table[14:], 1)
		le.PutUint32(table[16:], id)
		le.PutUint32(table[20:], child)
	}
	le.PutUint32(tree[leafAt:], address+contentAt)
	le.PutUint32(tree[leafAt+4:], uint32(len(content)))
	copy(tree[contentAt:], content)
	return data
}

func TestMarksWithTheirPayloads(t *testing.T) {
	plain := testenv.NSISFile(t, stub)
	binary.LittleEndian.PutUint32(plain[bytes.Index(plain, []byte(".ndata"))+8:], 1<<16) // its size in memory, which makensis sets
	written := func(where func(*pe.File) []byte, text string) []byte {
		data := bytes.Clone(plain)
		copy(where(pe.Parse(data)), text)
		return data
	}
	atEntry := func(f *pe.File) []byte { return f.At(f.Optional.AddressOfEntryPoint) }
	saying := func(text string) []byte {
		return written(func(f *pe.File) []byte { return f.Data(&f.Sections[2]) }, text)
	}
	body := noise(4096)
	for i, c := range []struct {
		want string
		data []byte
	}{
		{"", plain},
		{"", []byte("not a program")},
		{"", with(plain, body)},
		{"", with(plain, nsisHeader)},
		{"NSIS", with(plain, nsisHeader+body)},
		{"", saying("zlb\x1a UPX0 .aspack Rar!\x1a\x07 _MEIPASS")},
		{"", with(saying("Inno Setup"), "zlb\x1a")},
		{"Inno Setup", with(saying("Inno Setup"), "zlb\x1a"+body)},
		{"PyInstaller", with(saying("_MEIPASS"), "\x78\xda"+body)},
		{"7-Zip SFX", with(saying("7\x00-\x00Z\x00i\x00p\x00"), "7z\xbc\xaf\x27\x1c"+body)},
		{"", pe.Parse(saying("WinZip")).WithSection("_winzip_", []byte(body))},
		{"WinZip SFX", pe.Parse(saying("WinZip")).WithSection("_winzip_", []byte("PK\x03\x04"+body))},
		{"MPRESS", pe.Parse(plain).WithSectionName(0, ".MPRESS1")},
		{"FSG", written(atEntry, "\x87\x25abcd\x61\x94\x55\xa4\xb6\x80\xff\x13")},
		{"", written(atEntry, "\x87\x25abcd\x61\x94\x55\xa4\xb6\x80\xff\x14")},
		{"py2exe", withResource(saying("Py_Initialize"), "PYTHONSCRIPT", "", "\x12\x34\x56\x78")},
		{"AutoIt", withResource(saying("AutoIt"), "", "SCRIPT", autoItMagic)},
		{"", withResource(saying("AutoIt"), "", "SCRIPT", "other")},
		{"", withResource(saying("AutoIt"), "OTHER", "SCRIPT", autoItMagic)},
		{"", withResource(saying("AutoIt"), "", "SCRIPTS", autoItMagic)},
	} {
		if got := nameOf(c.data); got != c.want {
			t.Errorf("case %d: %q, want %q", i, got, c.want)
		}
	}
}

func TestPlainProgramsDoNotMatch(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Programs(t), "*.exe"))
	if len(paths) == 0 {
		t.Fatal("no programs")
	}
	for _, path := range paths {
		if data, err := os.ReadFile(path); err != nil || nameOf(data) != "" {
			t.Errorf("%s: %q, %v", path, nameOf(data), err)
		}
	}
}

func FuzzOf(f *testing.F) {
	f.Add(testenv.NSISFile(f, "Contrib/UIs/default.exe"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if name, kind := Of(pe.Parse(data), data); (name == "") != (kind == None) {
			t.Fatal(name, kind)
		}
	})
}

func BenchmarkOf(b *testing.B) {
	data := testenv.NSISFile(b, stub)
	f := pe.Parse(data)
	for b.Loop() {
		Of(f, data)
	}
}
