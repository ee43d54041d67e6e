package source

import (
	"path"
	"slices"
	"strings"
)

var (
	strayNames = []string{
		"__macosx", "icon\r", "thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "system volume information",
		"lost+found", "__pycache__", "md5sums", "sha1sums", "sha256sums", "layout.json",
	}
	// Editors' backups, and the mark that Windows leaves on a download.
	straySuffixes = []string{"~", ":zone.identifier"}
	// A document is known by its name and its extension together: readme.exe is a sample, and LicenseCrack a family.
	documentNames      = []string{"readme", "license", "licence"}
	documentExtensions = []string{"", ".txt", ".md", ".markdown", ".rst", ".html", ".pdf"}
)

// IsStray reports whether a file or folder of this base name is clutter in a data set, not a sample or a class.
// Hidden names, such as .DS_Store, all are. A scan must not use it: malware may be named anything.
func IsStray(name string) bool {
	name = strings.ToLower(name)
	stem, _, _ := strings.Cut(name, ".")
	isHidden := stem == "" && strings.Trim(name, ".") != ""
	isDocument := slices.Contains(documentNames, stem) && slices.Contains(documentExtensions, path.Ext(name))
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	return isHidden || isDocument || slices.Contains(strayNames, name) || slices.ContainsFunc(straySuffixes, hasSuffix)
}

// IsStrayMember reports clutter, such as __MACOSX, in the archive at outer.
func IsStrayMember(outer, member string) bool {
	return slices.ContainsFunc(strings.Split(strings.TrimPrefix(member, outer), "/"), IsStray)
}
