package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/malgrain/malgrain/internal/base/realpath"
)

// ErrPassedOver marks something met inside a folder that holds no sample: a special file or a loop of links.
var ErrPassedOver = errors.New("passed over")

// maxLinkVisits is how often one folder is entered through links. Without it, a web of links takes exponential time.
const maxLinkVisits = 16

// Walk yields the files under paths, recursively, each folder in sorted order. "-" is standard input.
// Links are followed. What cannot be walked is yielded with Err set. Walk ends early once ctx is done.
func Walk(ctx context.Context, paths []string) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, path := range paths {
			w := walker{yield: func(item Item) bool { return ctx.Err() == nil && yield(item) }}
			if !w.argument(path) {
				return
			}
		}
	}
}

// walker walks one argument. Its methods return false to stop the walk.
type walker struct {
	yield      func(Item) bool
	open       []string       // the folders being walked, outermost first, with links resolved
	linkVisits map[string]int // by resolved path
}

func (w *walker) argument(path string) bool {
	if path == "-" {
		return w.yield(Item{Path: path, Stream: os.Stdin})
	}
	info, err := os.Stat(path)
	if err != nil {
		return w.fail(path, statError(path, err))
	}
	if !info.IsDir() {
		return w.yield(Item{Path: path, Err: checkRegular(info.Mode())})
	}
	resolved, err := realpath.Of(path)
	if err != nil {
		return w.fail(path, err)
	}
	w.linkVisits = map[string]int{}
	return w.folder(path, resolved)
}

func (w *walker) folder(path, resolved string) bool {
	list, err := readFolder(path)
	if err != nil {
		return w.fail(path, fmt.Errorf("cannot list the folder: %w", withoutPath(err)))
	}
	w.open = append(w.open, resolved)
	defer func() { w.open = w.open[:len(w.open)-1] }()

	// filepath.Join would clean "link/../x" into a different place.
	prefix := AsPrefix(path)
	for _, entry := range list.entries {
		child := prefix + string(list.name(entry))
		var more bool
		switch {
		case entry.mode.IsRegular():
			more = w.yield(Item{Path: child})
		case entry.mode.IsDir():
			more = w.folder(child, AsPrefix(resolved)+child[len(prefix):])
		default:
			more = w.linkOrSpecial(child)
		}
		if !more {
			return false
		}
	}
	return true
}

func (w *walker) linkOrSpecial(path string) bool {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, syscall.ELOOP):
		return w.passOver(path, errLinkLoop)
	case err != nil:
		return w.fail(path, statError(path, err))
	case info.Mode().IsRegular():
		return w.yield(Item{Path: path})
	case !info.IsDir():
		return w.passOver(path, checkRegular(info.Mode()))
	}
	target, err := realpath.Of(path)
	if err != nil {
		return w.fail(path, err)
	}
	insideTarget := func(folder string) bool { return strings.HasPrefix(AsPrefix(folder), AsPrefix(target)) }
	if slices.ContainsFunc(w.open, insideTarget) {
		return w.passOver(path, errLinkLoop)
	}
	w.linkVisits[target]++
	if w.linkVisits[target] > maxLinkVisits {
		return w.passOver(path, fmt.Errorf("a link to a folder already read through %d other links", maxLinkVisits))
	}
	return w.folder(path, target)
}

func (w *walker) fail(path string, err error) bool {
	return w.yield(Item{Path: path, Err: withoutPath(err)})
}

func (w *walker) passOver(path string, cause error) bool {
	return w.fail(path, fmt.Errorf("%w: %w", ErrPassedOver, cause))
}

var errLinkLoop = errors.New("a loop of symbolic links")

// statError tells a broken link from a missing file.
func statError(path string, err error) error {
	if errors.Is(err, syscall.ELOOP) {
		return errLinkLoop
	}
	if HasWildcard(path) {
		return errors.New("no file matches this pattern")
	}
	if _, linkErr := os.Readlink(path); linkErr == nil && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("a dangling symbolic link: %w", withoutPath(err))
	}
	return err
}

// HasWildcard reports whether path is a pattern on Windows, where no name holds * or ?. The prefix \\?\ is none.
func HasWildcard(path string) bool {
	return runtime.GOOS == "windows" && strings.ContainsAny(path[len(filepath.VolumeName(path)):], "*?")
}

// AsPrefix returns what goes before the name of a file in folder.
func AsPrefix(folder string) string {
	// On Windows, E: is that drive's current folder, and E:\ is its root.
	isBareDrive := len(folder) == len("E:") && filepath.VolumeName(folder) == folder
	if isBareDrive || os.IsPathSeparator(folder[len(folder)-1]) {
		return folder
	}
	return folder + string(filepath.Separator)
}

// listing is a folder's sorted entries, packed so that a million cost little more than their names.
type listing struct {
	chunks  [][]byte // of names; one growing slice would leave copies of itself behind
	entries []listingEntry
}

type listingEntry struct {
	chunk         uint32
	start, length uint16
	mode          fs.FileMode
}

func (l *listing) name(e listingEntry) []byte { return l.chunks[e.chunk][e.start:][:e.length] }

func (l *listing) add(name string, mode fs.FileMode) {
	const chunkSize = 32 << 10
	last := len(l.chunks) - 1
	if last < 0 {
		l.chunks, last = append(l.chunks, nil), 0 // most folders are small
	} else if len(l.chunks[last])+len(name) > chunkSize {
		l.chunks, last = append(l.chunks, make([]byte, 0, chunkSize)), last+1
	}
	l.entries = append(l.entries, listingEntry{uint32(last), uint16(len(l.chunks[last])), uint16(len(name)), mode})
	l.chunks[last] = append(l.chunks[last], name...)
}

func readFolder(path string) (*listing, error) {
	folder, err := os.OpenFile(path, openFlags, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	var l listing
	for {
		batch, err := folder.ReadDir(1024)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for _, e := range batch {
			l.add(e.Name(), e.Type())
		}
	}
	slices.SortFunc(l.entries, func(a, b listingEntry) int { return bytes.Compare(l.name(a), l.name(b)) })
	return &l, nil
}
