package report

import (
	"path/filepath"
	"regexp"
	"strings"
)

var windowsRoot = regexp.MustCompile(`^([A-Za-z]:[/\\]|\\\\)`)

// FileName drops a path's folders, which may tell of the machine that the data set was on.
// A backslash can be part of a name, except on Windows or in a path from there.
func FileName(path string) string {
	separators := "/" + string(filepath.Separator)
	if windowsRoot.MatchString(path) {
		separators = `/\`
	}
	return path[strings.LastIndexAny(path, separators)+1:]
}
