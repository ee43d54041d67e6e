package packer

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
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
			cases := map[string][]byte{"as it is": packed, "wiped": wiped, "wiped and cut": wiped[:2048]}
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

func TestAPackersNameAloneDoesNotHideAProgram(t *testing.T) {
	for _, name := range []string{"UPX0\x00", ".vmp0"} {
		data := bytes.Replace(testenv.NSISFile(t, library), []byte(".text"), []byte(name), 1)
		if packer, kind := Of(pe.Parse(data), data); kind != Telling {
			t.Errorf("%q gives %q, of kind %d", name, packer, kind)
		}
	}
}

// withResource gives the stub a tree of one named resource, under a named type or else RCDATA.
func withResource(plain []byte, kind, name string) []byte {
	const indirect, table, namesAt = 1 << 31, 24, 72
	le := binary.LittleEndian
	var tree, names []byte
	for level, key := range []string{kind, name, ""} {
		id := uint32(10)
		if key != "" {
			id, names = indirect|uint32(namesAt+len(names)), le.AppendUint16(names, uint16(len(key)))
			for _, r := range key {
				names = le.AppendUint16(names, uint16(r))
			}
		}
		tree = le.AppendUint32(le.AppendUint32(append(append(tree, make([]byte, 14)...), 1, 0), id), indirect|uint32(level+1)*table)
	}
	data := bytes.Clone(plain)
	f := pe.Parse(data)
	copy(f.At(f.Optional.DataDirectory[2].VirtualAddress), append(tree, names...))
	return data
}

func TestMarks(t *testing.T) {
	nsis := testenv.NSISFile(t, stub)
	plain := bytes.Replace(nsis, []byte(".ndata"), []byte(".other"), 1)
	with := func(data []byte, overlay string) []byte { return slices.Concat(data, []byte(overlay)) }
	written := func(where func(*pe.File) []byte, text string) []byte {
		data := bytes.Clone(plain)
		copy(where(pe.Parse(data)), text)
		return data
	}
	atEntry := func(f *pe.File) []byte { return f.At(f.Optional.AddressOfEntryPoint) }
	inStrings := func(f *pe.File) []byte { return f.Data(&f.Sections[2]) }
	for i, c := range []struct {
		want string
		data []byte
	}{
		{"", nsis},
		{"", []byte("not a program")},
		{"NSIS", with(nsis, "another signature")},
		{"NSIS", with(plain, "\x00\x00\x00\x00\xef\xbe\xad\xdeNullsoftInst")},
		{"", with(plain, "some other data")},
		{"Inno Setup", with(plain, "zlb\x1a")},
		{"", written(inStrings, "zlb\x1a UPX0 .aspack Rar!\x1a\x07 _MEIPASS")},
		{"", with(plain, "\x78\xda")},
		{"PyInstaller", with(written(inStrings, "_MEIPASS"), "\x78\xda")},
		{"MPRESS", with(bytes.Replace(plain, []byte(".other\x00\x00"), []byte(".MPRESS1"), 1), "zlb\x1a")},
		{"FSG", written(atEntry, "\x87\x25abcd\x61\x94\x55\xa4\xb6\x80\xff\x13")},
		{"", written(atEntry, "\x87\x25abcd\x61\x94\x55\xa4\xb6\x80\xff\x14")},
		{"py2exe", withResource(plain, "PYTHONSCRIPT", "")},
		{"AutoIt", withResource(plain, "", "SCRIPT")},
		{"", withResource(plain, "OTHER", "SCRIPT")},
		{"", withResource(plain, "", "SCRIPTS")},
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
