package shortcut

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func shell(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "judge", "structure", "testdata", "shell.lnk"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestCommand(t *testing.T) {
	const target = `C:\windows\system32\cmd.exe`
	s, err := Read(shell(t))
	if err != nil || s.Command() != target+" /k echo Hello" || !slices.Equal(s.Targets, []string{target, target}) {
		t.Errorf("%q, %v", s, err)
	}
}

func TestTargetWithVariables(t *testing.T) {
	data := make([]byte, headerSize+0x314)
	copy(data, magic)
	copy(data[headerSize:], "\x14\x03\x00\x00\x01\x00\x00\xa0%comspec%")
	if s, err := Read(data); err != nil || s.Command() != "%comspec%" {
		t.Errorf("%q, %v", s, err)
	}
}

// shortcutWith returns a header with the flags, and then the rest.
func shortcutWith(flags byte, rest string) []byte {
	data := make([]byte, headerSize)
	copy(data, magic)
	data[20] = flags
	return append(data, rest...)
}

func TestTargetOnAShare(t *testing.T) {
	const volume, share, end = "\x06\x00\x2fC:\\", "\x0b\x00\xc3\x01\x81\\\\a\\b\x00", "\x00\x00"
	listed := shortcutWith(hasIDList, "\x13\x00"+volume+share+end)

	var info []byte
	for _, field := range []uint32{52, 28, 2, 0, 0, 28, 46, 18, 0, 12} { // the header, and that of the share
		info = le.AppendUint32(info, field)
	}
	located := shortcutWith(hasLinkInfo, string(info)+`\\a\b`+"\x00c.exe\x00")

	for want, data := range map[string][]byte{`\\a\b`: listed, `\\a\b\c.exe`: located} {
		if s, err := Read(data); err != nil || s.Command() != want {
			t.Errorf("%q, %v, want %s", s, err, want)
		}
	}
}

func TestAFalseLengthHidesNoArguments(t *testing.T) {
	data := shortcutWith(hasName|hasArguments, "\xff\x7f"+strings.Repeat("a", maxPath)+"\x05\x00hello")
	if s, err := Read(data); err != nil || s.Arguments != "hello" {
		t.Errorf("%q, %v", s, err)
	}
}

func TestDamageAnywhereIsSurvived(t *testing.T) {
	whole := shell(t)
	intact, _ := Read(whole)
	for at := range whole {
		if s, err := Read(slices.Clip(whole[:at])); err == nil && s.Command() != intact.Command() {
			t.Errorf("cut at %d: %q, and no error", at, s)
		}
		for _, b := range []byte{0, 3, 0xff} {
			changed := slices.Clone(whole)
			changed[at] = b
			if _, err := Read(changed); err == nil && !strings.HasPrefix(string(changed), magic) {
				t.Errorf("%#x at %d: it passes for a shortcut", b, at)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(shell(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, _ := Read(data); slices.Contains(s.Targets, "") {
			t.Errorf("%q", s)
		}
	})
}
