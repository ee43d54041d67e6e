//go:build !windows

package realpath

import (
	"os"
	"path/filepath"
)

func resolve(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	// filepath.Abs would clean "link/../x" into a different place.
	return filepath.EvalSymlinks(here + "/" + path)
}
