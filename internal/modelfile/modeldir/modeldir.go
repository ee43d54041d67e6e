// Package modeldir is the user's own folder of models, which commands use when none is named.
package modeldir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/malgrain/malgrain/ember"
	"github.com/malgrain/malgrain/internal/file/source"
)

// Variable names the environment variable that overrides the folder.
const Variable = "MALGRAIN_MODELS"

// Folder returns the folder's path. It need not exist.
func Folder() (string, error) {
	if dir := os.Getenv(Variable); dir != "" {
		return dir, nil
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no folder for models: set %s (%w)", Variable, err)
	}
	return filepath.Join(config, "malgrain", "models"), nil
}

// List returns the sorted paths of the folder's models, or none if there is no folder. It passes over hidden files.
func List() ([]string, error) {
	dir, err := Folder()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder of models: %w", err)
	}
	var paths []string
	for _, e := range entries {
		if path := filepath.Join(dir, e.Name()); !e.IsDir() && !strings.HasPrefix(e.Name(), ".") && isModel(path) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// isModel takes a model's name on trust, so that a damaged one is reported when it is opened, and not left out in silence.
func isModel(path string) bool {
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".mg" || ext == ".model" {
		return true
	}
	head := source.Head(path, 64)
	return bytes.HasPrefix(head, []byte("MALGRAIN")) || ember.IsModel(head)
}
