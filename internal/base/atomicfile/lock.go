package atomicfile

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/malgrain/malgrain/internal/base/realpath"
)

const lockPoll = 50 * time.Millisecond

// Lock makes those who read path and then replace it take turns. It calls onWait once if it must wait.
// The lock is on a file beside path, since Write replaces path itself. It ends with the process, if not before.
func Lock(ctx context.Context, path string, onWait func()) (unlock func(), err error) {
	if isDevice(path) {
		return func() {}, nil
	}
	target, err := realpath.Of(path)
	if err != nil { // it does not exist yet
		target = path
	}
	lockPath := filepath.Join(filepath.Dir(target), draftPrefix+filepath.Base(target)+".lock")
	onWait = sync.OnceFunc(onWait)
	for {
		file, err := os.OpenFile(lockPath, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, named(path, err)
		}
		if TryLock(file) && hasName(file, lockPath) { // its last holder may have just removed it
			return func() { removeLock(file) }, nil
		}
		file.Close()
		onWait()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

func hasName(file *os.File, path string) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(path)
	return err == nil && os.SameFile(opened, current)
}

// removeLock removes the file while it is still locked. Windows refuses that, but also refuses once another has it open.
func removeLock(file *os.File) {
	err := os.Remove(file.Name())
	file.Close()
	if err != nil {
		_ = os.Remove(file.Name())
	}
}

// isDevice reports a device or a pipe, which is written to and never replaced.
func isDevice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}
