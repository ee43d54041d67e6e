// Package modeldir is the user's own folder of models, which commands use when none is named.
package modeldir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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

// List returns the sorted paths of the folder's models: the files named *.mg or *.model that are not hidden.
// It goes by name, so that a damaged model is reported when it is opened and not passed over.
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
		ext := strings.ToLower(filepath.Ext(e.Name()))
		if (ext == ".mg" || ext == ".model") && !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths, nil
}
