package source

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/malgrain/malgrain/internal/base/atomicfile"
)

func TestJunctions(t *testing.T) {
	t.Chdir(writeFiles(t.TempDir(), file{"real/sub/x", nil}))
	for junction, target := range map[string]string{"junction": "real", `real\sub\up`: "real"} {
		_ = exec.Command("cmd", "/c", "mklink", "/J", junction, target).Run() // Wine's reports success, and does nothing
		if _, err := os.Stat(junction); err != nil {
			t.Skip("this system cannot make a junction")
		}
	}
	var files, loops []string
	for item := range Walk(t.Context(), []string{`junction\sub`}) {
		if errors.Is(item.Err, errLinkLoop) {
			loops = append(loops, item.Path)
		} else if item.Err == nil {
			files = append(files, item.Path)
		}
	}
	if !slices.Equal(files, []string{`junction\sub\x`}) || !slices.Equal(loops, []string{`junction\sub\up`}) {
		t.Errorf("files %q, loops %q", files, loops)
	}
	if err := atomicfile.WriteBytes(`junction\sub\x`, []byte("new")); err != nil {
		t.Error(err)
	}
}
