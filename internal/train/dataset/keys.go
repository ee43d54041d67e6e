package dataset

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/malgrain/malgrain/plot"
)

// A key is one way to name a sample.
type key struct {
	kind keyKind
	text string
}

type keyKind uint8

const (
	exactPath  keyKind = iota // its path below the folder
	pathEnd                   // the end of that, in lower case, with or without extensions
	wholePath                 // all of that, as the end of a row's longer path
	plotStem                  // a plot's name, where the row has the extension of the file that was drawn
	hashInName                // as in VirusShare_HASH.zip
	hashOfFile
)

func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func stemOf(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// ends returns a path, and what is left of it without each leading folder in turn.
func ends(name string) []string {
	all := []string{name}
	for i, b := range []byte(name) {
		if b == '/' {
			all = append(all, name[i+1:])
		}
	}
	return all
}

// keysOfFile takes a path below the folder, and gives the best key first.
func keysOfFile(name string) []key {
	keys := []key{{exactPath, name}}
	folded := fold(name)
	for _, form := range slices.Compact([]string{folded, stemOf(folded), stemOf(stemOf(folded))}) { // such as a.exe.zip
		for i, end := range ends(form) {
			keys = append(keys, key{pathEnd, end})
			if i == 0 {
				keys = append(keys, key{wholePath, end})
			}
		}
	}
	if plot.HasImageExtension(name) {
		keys = append(keys, key{plotStem, stemOf(path.Base(folded))})
	}
	for _, run := range hexRun.FindAllString(path.Base(folded), -1) {
		if isHash(run) {
			keys = append(keys, key{hashInName, run})
		}
	}
	return keys
}

// maxPathBytes bounds the work on one row's name.
const maxPathBytes = 4096

// keysOfRow takes a name in a label file that lies in labelDir, for the samples in dir, and gives the best key first.
func keysOfRow(name, dir, labelDir string) []key {
	if name == "" || len(name) > maxPathBytes {
		return nil
	}
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	keys := []key{{exactPath, name}}
	folded := fold(name)
	if below, err := filepath.Rel(dir, resolve(labelDir, name)); err == nil {
		keys = append(keys, key{exactPath, filepath.ToSlash(below)})
	}
	keys = append(keys, key{pathEnd, folded})
	for _, end := range ends(folded)[1:] {
		keys = append(keys, key{wholePath, end})
	}
	return append(keys, key{plotStem, stemOf(path.Base(folded))})
}
