//go:build unix

package resume

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock reports false if another process has locked file. A file system without locks is no obstacle.
func tryLock(file *os.File) bool {
	return !errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}
