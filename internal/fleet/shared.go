package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/realpath"
	"github.com/malgrain/malgrain/internal/file/source"
)

// A stamp tells a file on shared storage from another that has the same path on another machine.
type stamp struct{ Size, Modified int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// A Root is the folder whose files a worker may read. A nil Root has none.
type Root struct {
	root  *os.Root
	names []string // its absolute path with links resolved, and as given
}

// OpenRoot opens the folder dir.
func OpenRoot(dir string) (*Root, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	resolved, err := realpath.Of(dir)
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	given, _ := filepath.Abs(dir) // needs only the working directory, which realpath.Of has found
	return &Root{root, []string{resolved, given}}, nil
}

func (r *Root) openFolder(path string) (*os.Root, error) {
	if r == nil {
		return nil, errors.New("the worker has no --root")
	}
	for _, name := range r.names {
		if inside, err := filepath.Rel(name, path); err == nil && filepath.IsLocal(inside) {
			return r.root.OpenRoot(inside)
		}
	}
	return nil, errors.New("it is outside the worker's --root")
}

// An opener opens one job's files. It keeps the last one's folder open, since a root is entered a step at a time.
type opener struct {
	root   *Root
	path   string
	folder *os.Root
}

// open opens an absolute path if it lies inside the root and is the file that the submitter saw there.
func (o *opener) open(path string, want stamp) (_ *os.File, err error) {
	folder, name := filepath.Split(path)
	if o.folder == nil || folder != o.path {
		o.close()
		o.folder, err = o.root.openFolder(folder)
		if err != nil {
			return nil, err
		}
		o.path = folder
	}
	file, info, err := source.Open(malgrain.Item{Root: o.folder, Path: name})
	if err != nil {
		return nil, fmt.Errorf("the worker cannot open it: %w", err)
	}
	if stampOf(info) != want {
		return nil, errors.Join(errors.New("the worker has another file at this path"), file.Close())
	}
	return file, nil
}

func (o *opener) close() {
	if o.folder != nil {
		o.folder.Close()
	}
}

// A resolver gives the paths that workers get: absolute, and without links. It is quick for neighbours in a folder.
type resolver struct{ folder, resolved string }

func (r *resolver) resolve(path string, isLink bool) (_ string, err error) {
	if isLink {
		return realpath.Of(path)
	}
	folder, name := filepath.Split(path)
	folder += "."
	if folder != r.folder {
		r.resolved, err = realpath.Of(folder)
		if err != nil {
			r.folder = ""
			return "", err
		}
		r.folder = folder
	}
	return filepath.Join(r.resolved, name), nil
}
