package nsis

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/flate"
	"pgregory.net/rapid"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

var (
	prose = []byte(strings.Repeat("a harmless line of text"+strings.Repeat(".", 300)+"\n", 40))
	// mixed makes deflate put stored blocks between coded ones.
	mixed = slices.Concat(prose, noise(150_000), prose, noise(70_001), prose)
)

// build runs makensis, and returns the installer from its first header on.
func build(t testing.TB, settings, section string, files map[string][]byte) []byte {
	t.Helper()
	dir := t.TempDir()
	write := func(name string, data []byte) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for name, data := range files {
		write(name, data)
	}
	write("setup.nsi", fmt.Appendf(nil, "\ufeff%s\nOutFile setup.exe\nSection\nSetOutPath $INSTDIR\n%s\nSectionEnd\n", settings, section))
	cmd := exec.Command(testenv.Program(t, "makensis"), "-V1", filepath.Join(dir, "setup.nsi"))
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("makensis: %v\n%s", err, out)
	}
	setup, err := os.ReadFile(filepath.Join(dir, "setup.exe"))
	if err != nil {
		t.Fatal(err)
	}
	return setup[bytes.Index(setup, []byte(magic))-magicAt:]
}

type contents struct {
	files    map[string][]byte
	unnamed  int
	end      int64
	reserved int64
}

// extract reads up to 8 MiB of files.
func extract(data []byte) (contents, error) {
	c := contents{files: map[string][]byte{}}
	s := &archive.Session{Context: context.Background(), IsProgramOrArchive: func([]byte) bool { return false }}
	s.Reserve = func(bytes int64) (func(), error) {
		c.reserved = bytes
		return func() {}, nil
	}
	s.Expansion = archive.MaxExpansion - 8<<20
	a := &archive.Archive{Session: s, Content: archive.InMemory(data)}
	var failure error
	a.Visit = func(m archive.Member) {
		if strings.HasPrefix(m.Name, "[block") {
			c.unnamed++
		}
		failure = cmp.Or(failure, m.Extract(func(r io.Reader) (err error) {
			c.files[m.Name], err = io.ReadAll(r)
			if err == nil && m.Size >= 0 && m.Size != int64(len(c.files[m.Name])) {
				return fmt.Errorf("%s does not have %d bytes", m.Name, m.Size)
			}
			return err
		}))
	}
	err := read(a)
	c.end = a.End
	return c, cmp.Or(err, failure)
}

var compressors = []string{
	"SetCompress off", "SetCompressor zlib", "SetCompressor /SOLID zlib", "SetCompressor lzma", "SetCompressor /SOLID lzma",
	"SetCompressor bzip2", "SetCompressor /SOLID bzip2",
}

func TestEveryKindOfInstaller(t *testing.T) {
	const section = `File tool.exe
File /oname=copy.exe tool.exe
File /r docs
File /oname=café.txt empty
SetOutPath $APPDATA\app
File a
SetOutPath $PROGRAMFILES\app
File b
File /oname=$TEMP\c c
SetOutPath $COMMONFILES
File d
System::Call "kernel32::GetTickCount()"
WriteUninstaller $INSTDIR\remove.exe
SectionEnd
Section Uninstall`
	files := map[string][]byte{
		"tool.exe": mixed, "docs/en/read me": prose, "empty": {}, "a": noise(1), "b": noise(2), "c": noise(3), "d": noise(4),
	}
	want := map[string]string{
		"tool.exe": "tool.exe", "docs/en/read me": "docs/en/read me", "café.txt": "empty",
		"$APPDATA/app/a": "a", "$PROGRAMFILES/app/b": "b", "$TEMP/c": "c", "$COMMONFILES/d": "d",
	}
	for target, compressors := range map[string][]string{"x86-ansi": compressors[:2], "x86-unicode": compressors, "amd64-unicode": compressors[2:3]} {
		for _, compressor := range compressors {
			t.Run(target+" "+compressor, func(t *testing.T) {
				data := build(t, "Target "+target+"\n"+compressor, section, files)
				got, err := extract(append(data, "more"...))
				if err != nil || got.end != int64(len(data)) || len(got.files) != len(want)+3 || got.unnamed != 2 {
					t.Fatalf("%d files, %d of them unnamed, in %d of %d bytes: %v", len(got.files), got.unnamed, got.end, len(data), err)
				}
				for name, source := range want {
					if data, ok := got.files[name]; !ok || !bytes.Equal(data, files[source]) {
						t.Errorf("%s is missing or wrong", name)
					}
				}
				if !bytes.HasPrefix(got.files["$PLUGINSDIR/System.dll"], []byte("MZ")) {
					t.Error("the plugin is missing")
				}
			})
		}
	}
}

func TestStoredScriptBeforeCompressedFiles(t *testing.T) {
	got, err := extract(build(t, "SetCompressor lzma\nCRCCheck off", "File a\nSetCompress off", map[string][]byte{"a": prose}))
	if err != nil || !bytes.Equal(got.files["a"], prose) {
		t.Fatal(len(got.files), err)
	}
}

func small(t testing.TB, compressor string) []byte {
	return build(t, "CRCCheck off\n"+compressor, "File a\nFile b", map[string][]byte{"a": prose, "b": noise(100)})
}

func TestNothingIsPassedOver(t *testing.T) {
	extend := func(data, more []byte) []byte {
		data = slices.Concat(data, more)
		le.PutUint32(data[24:], uint32(len(data)))
		return data
	}
	plain := small(t, "SetCompress off")
	if got, err := extract(extend(plain, []byte("\x02\x00\x00\x00MZ"))); err != nil || got.unnamed != 1 {
		t.Errorf("an added block: %d unnamed, %v", got.unnamed, err)
	}
	// The first block swallows the second, which the script still extracts.
	le.PutUint32(plain[bytes.Index(plain, prose)-lengthSize:], uint32(len(prose)+lengthSize+100))
	if _, err := extract(plain); !errors.Is(err, archive.ErrNotOpened) {
		t.Errorf("a block within a block: %v", err)
	}
	for _, method := range []string{"zlib", "lzma", "bzip2"} {
		solid := small(t, "SetCompressor /SOLID "+method)
		for slack, want := range map[int]error{archive.MaxSlack: nil, archive.MaxSlack + 1: archive.ErrNotOpened, 20_000: archive.ErrNotOpened} {
			if got, err := extract(extend(solid, noise(slack))); !errors.Is(err, want) || len(got.files) != 2 {
				t.Errorf("%d bytes after a %s stream: %d files, %v", slack, method, len(got.files), err)
			}
		}
	}
}

func TestACutInstallerIsNotOpened(t *testing.T) {
	for _, compressor := range compressors {
		data := small(t, compressor)
		rapid.Check(t, func(t *rapid.T) {
			if _, err := extract(data[:rapid.IntRange(magicAt+len(magic), len(data)-1).Draw(t, "size")]); !errors.Is(err, archive.ErrNotOpened) {
				t.Fatalf("%s: %v", compressor, err)
			}
		})
	}
}

func TestAStatedDictionaryIsToldButNotTaken(t *testing.T) {
	data := small(t, "SetCompressor /SOLID lzma")
	le.PutUint32(data[firstHeaderSize+1:], 1<<30)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, err := extract(data)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; err != nil || taken > 1<<20 || got.reserved < 1<<30 {
		t.Fatalf("took %d bytes of %d, %v", taken, got.reserved, err)
	}
}

// makensis 3 does not write these.
func TestStringsOfNSIS2(t *testing.T) {
	for table, want := range map[string]string{
		"\x00\xfd\x9a\x80\\f\xfc\xfcr\x00":               `$PLUGINSDIR\für`,
		"\x00\x00\x01\xe0\x1a\x80\\\x00\x16\x04\x00\x00": `$PLUGINSDIR\Ж`,
	} {
		if got := newStrings([]byte(table)).at(1); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

// Nor does it write this.
func TestDeflateWithoutComplements(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream bytes.Buffer
		var want []byte
		for range 3 {
			coded, stored := prose[:rapid.IntRange(1000, len(prose)).Draw(t, "coded")], noise(rapid.IntRange(0, 0xffff).Draw(t, "stored"))
			w, _ := flate.NewWriter(&stream, flate.BestCompression)
			_, _ = w.Write(coded)
			_ = w.Flush() // ends with an empty stored block, which we fill
			stream.Truncate(stream.Len() - 4)
			stream.Write(append(le.AppendUint16(nil, uint16(len(stored))), stored...))
			want = slices.Concat(want, coded, stored)
		}
		stream.WriteString("\x01\x00\x00")
		got, err := io.ReadAll(new(decoder).open(io.NewSectionReader(bytes.NewReader(stream.Bytes()), 0, int64(stream.Len()))))
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%d of %d bytes, %v", len(got), len(want), err)
		}
	})
}

func FuzzWalk(f *testing.F) {
	for _, compressor := range compressors {
		f.Add(small(f, compressor))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := extract(data)
		if err != nil && !errors.Is(err, archive.ErrNotOpened) && !errors.Is(err, archive.ErrLimit) && !errors.Is(err, archive.ErrTooLarge) {
			t.Fatalf("an unnamed error: %v", err)
		}
	})
}
