package realpath

import (
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// resolve asks Windows, since filepath.EvalSymlinks fails on a path that goes through a junction.
func resolve(path string) (string, error) {
	handle, err := openForName(path)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer windows.Close(handle) //nolint:errcheck // nothing was written

	name := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(handle, &name[0], uint32(len(name)), 0); err != nil {
		return filepath.Abs(path) // the drivers of some RAM disks and shared folders cannot answer
	}
	final := windows.UTF16ToString(name)
	if share, isShare := strings.CutPrefix(final, `\\?\UNC\`); isShare {
		return `\\` + share, nil
	}
	return strings.TrimPrefix(final, `\\?\`), nil
}

// openForName opens a file or a folder with no right to read it, which no other program's lock can refuse.
func openForName(path string) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(name, 0, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
}
