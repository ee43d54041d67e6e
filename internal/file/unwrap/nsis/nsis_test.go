package nsis

import (
	"bytes"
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
	return setup[bytes.Index(setup, []byte(Magic))-MagicOffset:]
}

type contents struct {
	files map[string][]byte
	roles [3]int
	slack int64
}

func extract(data []byte) (c contents, err error) {
	in, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return c, err
	}
	c.files = map[string][]byte{}
	left := int64(8 << 20)
	c.slack, err = in.Walk(func(m Member, content io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(content, left))
		if left -= int64(len(data)); left == 0 {
			return ErrLimit
		} else if err == nil && m.Size >= 0 && m.Size != int64(len(data)) {
			return fmt.Errorf("%s has %d bytes, not %d", m.Name, len(data), m.Size)
		}
		c.files[m.Name] = data
		c.roles[m.Role]++
		return err
	})
	return c, err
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
				if in, err := Open(bytes.NewReader(append(data, "more"...)), int64(len(data)+4)); err != nil || in.Size != int64(len(data)) {
					t.Fatalf("%+v, %v; want a size of %d", in, err, len(data))
				}
				got, err := extract(data)
				if err != nil || got.slack != 0 || got.roles != [3]int{File: len(want) + 1, Script: 1, Unnamed: 2} {
					t.Fatalf("roles %v, slack %d, %v", got.roles, got.slack, err)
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
		t.Fatal(got.roles, err)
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
	if got, err := extract(extend(plain, []byte("\x02\x00\x00\x00MZ"))); err != nil || got.roles[Unnamed] != 1 {
		t.Errorf("an added block: %v, %v", got.roles, err)
	}
	// The first block swallows the second, which the script still extracts.
	le.PutUint32(plain[bytes.Index(plain, prose)-lengthSize:], uint32(len(prose)+lengthSize+100))
	if _, err := extract(plain); !errors.Is(err, ErrDamaged) {
		t.Errorf("a block within a block: %v", err)
	}
	for _, method := range []string{"zlib", "lzma", "bzip2"} {
		if got, err := extract(extend(small(t, "SetCompressor /SOLID "+method), noise(20_000))); err != nil || got.slack != 20_000 {
			t.Errorf("after a %s stream: slack %d, %v", method, got.slack, err)
		}
	}
}

func TestACutInstallerIsDamaged(t *testing.T) {
	for _, compressor := range compressors {
		data := small(t, compressor)
		rapid.Check(t, func(t *rapid.T) {
			if _, err := extract(data[:rapid.IntRange(MagicOffset+len(Magic), len(data)-1).Draw(t, "size")]); !errors.Is(err, ErrDamaged) {
				t.Fatalf("%s: %v", compressor, err)
			}
		})
	}
}

func TestAStatedDictionaryIsToldButNotTaken(t *testing.T) {
	data := small(t, "SetCompressor /SOLID lzma")
	le.PutUint32(data[firstHeaderSize+1:], 1<<30)
	if in, err := Open(bytes.NewReader(data), int64(len(data))); err != nil || in.Dictionary != 1<<30 || in.Memory < 1<<30 {
		t.Fatalf("%+v, %v", in, err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := extract(data)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; err != nil || taken > 1<<20 {
		t.Fatalf("took %d bytes, %v", taken, err)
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
		if err != nil && !errors.Is(err, ErrNotNSIS) && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrLimit) {
			t.Fatalf("an unnamed error: %v", err)
		}
	})
}
