package dataset

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/malgrain/malgrain/internal/file/source"
)

// maxWrappers ends a loop of links.
const maxWrappers = 32

// countWrappers counts the folders that only wrap a data set, as after unpacking a download: each is the one
// subfolder of the last, down to a folder with several. If none has several, the innermost is the only class.
// descend lists the current folder's subfolders, and moves into the first.
func countWrappers(descend func() []string) int {
	for count := range maxWrappers {
		switch len(descend()) {
		case 0:
			return max(count-1, 0)
		case 1:
		default:
			return count
		}
	}
	return 0
}

// Wrappers counts the wrapper folders at the top of dir. It and [ClassOf] serve callers that stream files, and so
// cannot look at a whole data set as [Open] does.
func Wrappers(dir string) int {
	return countWrappers(func() []string {
		names := subfoldersOnDisk(dir)
		if len(names) > 0 {
			dir = filepath.Join(dir, names[0])
		}
		return names
	})
}

// subfoldersOnDisk returns up to two of dir's folders.
func subfoldersOnDisk(dir string) (names []string) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	// A wrapper holds little else, so a long list of files need not be read to its end.
	entries, err := folder.ReadDir(1000)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil
	}
	for _, entry := range entries {
		isFolder := entry.IsDir() || entry.Type()&os.ModeSymlink != 0 && !isFile(filepath.Join(dir, entry.Name()))
		if isFolder && !source.IsStray(entry.Name()) {
			names = append(names, entry.Name())
			if len(names) == 2 {
				break
			}
		}
	}
	return names
}

// ClassOf returns a file's label and split, given the folders above it, outermost first. There must be at least one.
func ClassOf(folders []string, wrappers int) (label string, heldOut bool) {
	for i, folder := range folders[:len(folders)-1] {
		if heldOut, isSplit := IsHeldOut(folder); isSplit {
			return folders[i+1], heldOut
		}
	}
	return folders[min(wrappers, len(folders)-1)], false
}
