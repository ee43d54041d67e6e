package atomicfile

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestWritersThatLockLoseNothing(t *testing.T) {
	const writers = 8
	path := filepath.Join(t.TempDir(), "counts")
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			unlock, err := Lock(t.Context(), path, func() {})
			if err != nil {
				t.Error(err)
				return
			}
			defer unlock()
			content, _ := os.ReadFile(path) // the first finds none
			if err := WriteBytes(path, append(content, 'x')); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	content, _ := os.ReadFile(path)
	files, _ := os.ReadDir(filepath.Dir(path))
	if len(content) != writers || len(files) != 1 {
		t.Errorf("%d writers left %q, and %d files", writers, content, len(files))
	}
}
