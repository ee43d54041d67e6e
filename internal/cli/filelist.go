package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/source"
)

// A fileList is the paths that --files-from gives. They are read as they are needed.
type fileList struct {
	next  func() (string, error, bool) // nil without a list
	ahead []string                     // read, but not yet walked
	err   error                        // why the list ended early; read it after the walk
}

func openFileList(ctx context.Context, path string, paths []string) (*fileList, error) {
	file := os.Stdin
	switch {
	case path == "":
		return &fileList{}, nil
	case path == "-" && slices.Contains(paths, "-"):
		return nil, errors.New("standard input cannot be both a sample and the list of files")
	case path != "-":
		var err error
		file, err = os.Open(path) // closed as the process ends
		if err != nil {
			return nil, fmt.Errorf("--files-from: %w", err)
		}
	}
	text, _ := source.Interruptible(ctx, file)
	next, _ := iter.Pull2(listedPaths(text))
	return &fileList{next: next}, nil
}

// listedPaths yields the paths in a list: one a line, or each ended by a NUL, as from find -print0.
func listedPaths(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		list := bufio.NewReaderSize(r, 64<<10)
		_, _ = list.Peek(2) // an error comes again with the next read
		head, _ := list.Peek(list.Buffered())
		isUTF16 := bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
		if isUTF16 || !bytes.Contains(head, []byte{0}) {
			source.Lines(list)(func(line string, err error) bool { return yield(meantPath(line), err) })
			return
		}
		for isLast := false; !isLast; {
			entry, err := list.ReadSlice(0)
			isLast = errors.Is(err, io.EOF)
			if err != nil && !isLast {
				yield("", err)
				return
			}
			path := strings.TrimSuffix(string(entry), "\x00")
			if path != "" && !yield(path, nil) {
				return
			}
		}
	}
}

// meantPath takes away the spaces and quotes around a path, unless a file has them in its name.
func meantPath(line string) string {
	path := strings.TrimSpace(line)
	last := len(path) - 1
	isQuoted := last > 1 && path[0] == path[last] && strings.ContainsAny(path[:1], `"'`)
	if isQuoted {
		path = path[1:last]
	}
	if path != line && exists(line) {
		return line
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// read adds the list's next path to ahead, and reports whether there was one.
func (l *fileList) read() bool {
	if l.next == nil {
		return false
	}
	path, err, ok := l.next()
	if err != nil {
		l.err = fmt.Errorf("--files-from: %w", err)
	}
	if !ok || err != nil {
		return false
	}
	if path == "-" {
		path = "./-" // in a list, it is a file's name
	}
	l.ahead = append(l.ahead, path)
	return true
}

// namesAFile reads on until the list names something that exists.
func (l *fileList) namesAFile() bool {
	for l.read() {
		if exists(l.ahead[len(l.ahead)-1]) {
			return true
		}
	}
	return false
}

// walk yields the files under paths, and then under the list's.
func (l *fileList) walk(ctx context.Context, paths []string) iter.Seq[malgrain.Item] {
	return func(yield func(malgrain.Item) bool) {
		for paths = slices.Concat(paths, l.ahead); ; paths = l.ahead {
			for item := range malgrain.Walk(ctx, paths...) {
				if !yield(item) {
					return
				}
			}
			l.ahead = l.ahead[:0]
			if ctx.Err() != nil || !l.read() {
				return
			}
		}
	}
}
