// Package atomicfile writes a file so that its readers see the old content or the new, never a part.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/malgrain/malgrain/internal/base/realpath"
)

const draftPrefix = ".malgrain-"

// IsDraft reports whether path names a file that Write has not finished.
func IsDraft(path string) bool { return strings.HasPrefix(filepath.Base(path), draftPrefix) }

// IsWithin reports whether path is the folder dir or lies below it, however each is spelled.
func IsWithin(dir, path string) bool {
	outer, err := os.Stat(dir)
	if err != nil {
		return false
	}
	for path, err = filepath.Abs(path); err == nil; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(outer, info) {
			return true
		}
		if path == filepath.Dir(path) {
			break
		}
	}
	return false
}

// Write replaces the file at path with what fill writes, and syncs it to the disk.
// If anything fails, path is left as it was. A device or a pipe, such as
// /dev/stdout, cannot be replaced and is written to directly.
func Write(path string, fill func(*os.File) error) error {
	return write(path, rand.Text(), fill, (*os.File).Sync)
}

// WriteAlone is Write for a caller that knows itself to be the only writer of path. It clears away the draft of one that was killed.
func WriteAlone(path string, fill func(*os.File) error) error {
	return write(path, filepath.Base(path), fill, (*os.File).Sync)
}

// WriteUnsynced is Write for files that are many and can be made again: it survives a kill, but not a power cut.
func WriteUnsynced(path string, fill func(*os.File) error) error {
	return write(path, rand.Text(), fill, func(*os.File) error { return nil })
}

// WriteBytes is Write for content that is already in memory.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(f *os.File) error {
		_, err := f.Write(content)
		return err
	})
}

// Check reports early, before long work, whether Write could create path.
func Check(path string) error {
	if isDevice(path) {
		return nil // opening a pipe would be seen by its reader
	}
	probe := errors.New("probe")
	if err := Write(path, func(*os.File) error { return probe }); !errors.Is(err, probe) {
		return err
	}
	return nil
}

func write(path, draftName string, fill, sync func(*os.File) error) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return named(path, err)
		}
		return errors.Join(fill(f), f.Close())
	}
	target := path
	if exists { // replace what a link points to, not the link
		target, err = realpath.Of(path)
		if err != nil {
			return named(path, err)
		}
	}
	draftPath := filepath.Join(filepath.Dir(target), draftPrefix+draftName)
	const fresh = os.O_RDWR | os.O_CREATE | os.O_EXCL
	draft, err := os.OpenFile(draftPath, fresh, 0o666)
	if errors.Is(err, fs.ErrExist) && os.Remove(draftPath) == nil {
		draft, err = os.OpenFile(draftPath, fresh, 0o666)
	}
	if err != nil {
		return named(path, err)
	}
	if exists {
		err = draft.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = fill(draft)
	}
	if err == nil {
		err = sync(draft)
	}
	if closeErr := draft.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(draft.Name(), target)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == draft.Name() {
			return named(path, err)
		}
	}
	return err
}

// named words an error with the name that the user gave, not the draft's.
func named(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("write %s: %w", path, err)
}
