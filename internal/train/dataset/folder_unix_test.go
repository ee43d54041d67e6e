//go:build unix

package dataset

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestLinksAndSpecialFiles(t *testing.T) {
	root := makeTree(t, "A/1")
	fifo := filepath.Join(root, "A", "pipe\x1b")
	err := errors.Join(
		syscall.Mkfifo(fifo, 0o600),
		os.Symlink("..", filepath.Join(root, "A", "loop")),
		os.Symlink(makeTree(t, "2"), filepath.Join(root, "B")),
	)
	if err != nil {
		t.Fatal(err)
	}
	set, err := Open(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	if got := describe(set); got != "1=A 2=B" {
		t.Errorf("got %q", got)
	}
	requireNotes(t, set, `pipe\x1b`, "loop of symbolic links")
	if _, err := Open(t.Context(), fifo); err == nil {
		t.Error("opened a FIFO as a data set")
	}
}
