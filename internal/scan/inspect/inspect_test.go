package inspect

import (
	"path/filepath"
	"testing"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/result"
)

func TestAShortcutHasItsCommandAndItsFinding(t *testing.T) {
	item := source.Item{Path: filepath.Join("..", "..", "judge", "structure", "testdata", "shell.lnk")}
	got := New(1, describe.Unpacking{}).Inspect(t.Context(), item)[0]
	if got.Command != `C:\windows\system32\cmd.exe /k echo Hello` || len(got.Findings) == 0 || got.Findings[0].Name != result.ShellShortcut {
		t.Errorf("got %+v", got)
	}
}
