package cli

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows"

	"github.com/malgrain/malgrain/internal/file/source"
)

// expandWildcards does what no Windows shell does. A pattern that matches nothing stays, and is reported when it is opened.
func expandWildcards(args []string) []string {
	var paths []string
	for _, arg := range args {
		matches := glob(arg)
		if len(matches) == 0 {
			matches = []string{arg}
		}
		paths = append(paths, matches...)
	}
	return paths
}

// glob returns the paths that match a pattern, which may have wildcards in its folders too.
func glob(pattern string) []string {
	if !source.HasWildcard(pattern) {
		return []string{pattern}
	}
	folderPattern, namePattern := filepath.Split(strings.TrimRight(pattern, `\/`))
	var paths []string
	for _, folder := range glob(folderPattern) {
		if source.HasWildcard(folderPattern) {
			folder += `\`
		}
		for _, name := range matchingNames(folder + namePattern) {
			paths = append(paths, folder+name)
		}
	}
	if at := slices.Index(paths, "-"); at >= 0 {
		paths[at] = `.\-` // a file's name, and not standard input
	}
	return paths
}

// matchingNames asks Windows, so that a pattern means what it does to dir: filepath.Glob would mind letter case and brackets.
func matchingNames(pattern string) []string {
	widePattern, err := windows.UTF16PtrFromString(pattern)
	if err != nil {
		return nil
	}
	var found windows.Win32finddata
	search, err := windows.FindFirstFile(widePattern, &found)
	if err != nil {
		return nil
	}
	defer windows.FindClose(search) //nolint:errcheck // nothing was written

	var names []string
	for err == nil {
		name := windows.UTF16ToString(found.FileName[:])
		if name != "." && name != ".." {
			names = append(names, name)
		}
		err = windows.FindNextFile(search, &found)
	}
	if !errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		return nil // part of the matches must not pass for all
	}
	slices.Sort(names)
	return names
}
