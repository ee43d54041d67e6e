// Package realpath finds where a file or folder really is.
package realpath

// Of returns the one absolute path of a file or folder that holds no link.
func Of(path string) (string, error) { return resolve(path) }
