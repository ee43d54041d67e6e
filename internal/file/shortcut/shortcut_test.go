package shortcut

import (
	"os"
	"path/filepath"
	"slices"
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

func FuzzRead(f *testing.F) {
	f.Add(shell(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, _ := Read(data); slices.Contains(s.Targets, "") {
			t.Errorf("%q", s)
		}
	})
}
