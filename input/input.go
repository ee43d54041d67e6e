// Package input holds the types that say what malgrain reads.
package input

import (
	"io"
	"os"
	"path/filepath"

	"github.com/malgrain/malgrain/plot"
)

// An Item says where to read one file. With only Path set, that path is opened. Otherwise Path is only its name.
type Item struct {
	Path string
	// Data, if not nil, is the file itself.
	Data []byte
	// Stream, if not nil, is read to its end.
	Stream io.Reader
	// File, if not nil, is an open regular file. It is read from its start, and left open.
	File *os.File
	// Root, if not nil, is the folder inside which Path is opened.
	Root *os.Root
	// Err is why there is nothing to read, such as an unreadable folder.
	Err error
	// OnMember, if not nil, hears the path of each file found inside the item, one call at a time.
	// A server can charge its memory budget for their results, and cancel the scan if they are too many.
	OnMember func(path string)
}

// A LabelFile gives the labels of a folder's samples.
type LabelFile struct {
	// Path is a CSV or JSON Lines file. Its rows name samples by path, file name, stem, MD5, SHA-1 or SHA-256.
	Path string
	// Column is the heading of the labels, where it is not a usual one.
	Column string
}

// A Kind says what a sample is. A file's content never decides that, because malware can start with a PNG header.
type Kind string

// The kinds of input.
const (
	// Bytes means raw files, which are drawn under a layout.
	Bytes Kind = "bytes"
	// Plots means PNG, JPEG or BMP pictures that were drawn already.
	Plots Kind = "plot"
)

// Skips reports whether a file that a walk met is no sample, but the layout.json among plots.
func (k Kind) Skips(path string) bool { return k == Plots && filepath.Base(path) == plot.LayoutFile }
