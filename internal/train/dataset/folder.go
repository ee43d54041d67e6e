package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/source"
	"github.com/malgrain/malgrain/plot"
)

const separator = string(filepath.Separator)

// A folder is a run of walked files that share a directory, at any depth below it.
type folder struct {
	name   string
	prefix string   // its path, ending in a separator
	files  []string // each starts with prefix
}

// children divides f's files among its subfolders, and returns those that lie directly in it.
func (f folder) children() (folders []folder, loose []string) {
	for i := 0; i < len(f.files); {
		name, _, nested := strings.Cut(f.files[i][len(f.prefix):], separator)
		if !nested {
			loose = append(loose, f.files[i])
			i++
			continue
		}
		start := i
		prefix := f.prefix + name + separator
		for i < len(f.files) && strings.HasPrefix(f.files[i], prefix) {
			i++
		}
		folders = append(folders, folder{name, prefix, f.files[start:i]})
	}
	return folders, loose
}

// folderReader gathers a Set from a tree of folders.
type folderReader struct {
	set     Set
	remarks notes
	unread  string // a train or val folder that could not be listed
}

// ErrNoClasses is the error for a folder whose layout gives no labels.
var ErrNoClasses = errors.New("no samples in class folders")

func openFolder(ctx context.Context, path string) (*Set, error) {
	var r folderReader
	root, err := r.walk(ctx, path)
	if err != nil {
		return nil, err
	}
	levels := root.levels()
	top := levels[len(levels)-1]
	for _, wrapper := range levels[:len(levels)-1] {
		r.subfolders(wrapper) // for its notes
	}
	folders := r.subfolders(top)
	switch {
	case isSplit(folders):
		r.addSplit(folders)
	case looksLikeSplit(folders):
		return nil, fmt.Errorf("%q and %q look like parts of a split, not classes: "+
			"name them train and val, or give a CSV of paths and labels", folders[0].prefix, folders[1].prefix)
	default:
		r.addClasses(folders, false)
	}
	if r.unread != "" {
		return nil, fmt.Errorf("the folder %q cannot be read", r.unread)
	}
	if len(r.set.Samples) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNoClasses, strings.Join(append(r.remarks.lines(), "put each class's files in a folder named after it"), "; "))
	}
	mergeSpellings(r.set.Samples, &r.remarks)
	r.set.Dir = layoutDir(levels, folders)
	r.set.Notes = r.remarks.lines()
	return &r.set, nil
}

// walk lists every file under path that could be a sample.
func (r *folderReader) walk(ctx context.Context, path string) (folder, error) {
	trimmed := strings.TrimRight(filepath.FromSlash(path), separator)
	root := folder{prefix: trimmed + separator}
	if trimmed == path && path != "" {
		root.prefix = source.AsPrefix(path) // on Windows, E: is not E:\
	}
	var lastStray string
	for item := range source.Walk(ctx, []string{root.prefix}) {
		if item.Path == root.prefix {
			return root, item.Err
		}
		stray := strayPart(item.Path[len(root.prefix):])
		switch {
		case stray != "":
			if stray != lastStray && filepath.Base(stray) != plot.LayoutFile {
				r.remarks.add(strayTopic, "%q", root.prefix+stray)
			}
			lastStray = stray
		case item.Err != nil:
			if _, isPart := IsHeldOut(filepath.Base(item.Path)); isPart {
				r.unread = item.Path
			}
			cause := strings.TrimPrefix(item.Err.Error(), source.ErrPassedOver.Error()+": ")
			r.remarks.add("passed over what cannot be read as a sample", "%q (%s)", item.Path, cause)
		default:
			root.files = append(root.files, item.Path)
		}
	}
	return root, ctx.Err()
}

const strayTopic = "passed over stray files"

// strayPart returns the relative path up to its first stray name, or "" if it has none.
func strayPart(relative string) string {
	end := 0
	for name := range strings.SplitSeq(relative, separator) {
		end += len(name)
		if source.IsStray(name) {
			return relative[:end]
		}
		end += len(separator)
	}
	return ""
}

// levels returns f and the folders below it, down to the one that holds the classes or the split.
func (f folder) levels() []folder {
	levels := []folder{f}
	wrappers := countWrappers(func() (names []string) {
		folders, _ := levels[len(levels)-1].children()
		for _, child := range folders {
			names = append(names, child.name)
		}
		if len(folders) > 0 {
			levels = append(levels, folders[0])
		}
		return names
	})
	return levels[:wrappers+1]
}

// subfolders returns those of f that hold files, and notes what else is there.
func (r *folderReader) subfolders(f folder) []folder {
	folders, loose := f.children()
	for _, path := range loose {
		r.remarks.add("passed over files outside the class folders", "%q", path)
	}
	filled := map[string]bool{}
	for _, child := range folders {
		filled[child.name] = true
	}
	entries, _ := os.ReadDir(f.prefix) // the walk has noted any error
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && !filled[name] && strayPart(name+separator) == "" {
			r.remarks.add("passed over folders with no samples", "%q", f.prefix+name)
		}
	}
	return folders
}

// isSplit tells train/ and val/ from classes, one of which may well be called "test".
func isSplit(folders []folder) bool {
	named := 0
	for _, f := range folders {
		heldOut, ok := IsHeldOut(f.name)
		if !ok {
			continue
		}
		if classes, _ := f.children(); !heldOut && len(classes) > 0 {
			return true
		}
		named++
	}
	return named > 1 && named == len(folders)
}

// looksLikeSplit reports folders such as Train_set and Test_set, whose own folders are the real classes.
func looksLikeSplit(folders []folder) bool {
	if len(folders) < 2 {
		return false
	}
	for _, f := range folders {
		name := LabelKey(f.name)
		classes, loose := f.children()
		soundsLikeAPart := strings.Contains(name, "train") || strings.Contains(name, "val") || strings.Contains(name, "test")
		if len(classes) < 2 || len(loose) > 0 || !soundsLikeAPart {
			return false
		}
	}
	return true
}

func (r *folderReader) addSplit(folders []folder) {
	for _, f := range folders {
		if heldOut, ok := IsHeldOut(f.name); ok {
			r.addClasses(r.subfolders(f), heldOut)
		} else {
			r.remarks.add("passed over folders beside the train and val folders", "%q", f.name)
		}
	}
	samples := r.set.Samples
	hasBothParts := slices.ContainsFunc(samples, func(s Sample) bool { return s.HeldOut != samples[0].HeldOut })
	for i := range samples {
		samples[i].HeldOut = samples[i].HeldOut && hasBothParts
	}
}

func (r *folderReader) addClasses(classes []folder, heldOut bool) {
	for _, class := range classes {
		label := strings.TrimSpace(class.name)
		if label == "" {
			r.remarks.add("passed over folders with a blank name", "%q", class.prefix)
			continue
		}
		if below, loose := class.children(); len(below) > 1 && len(loose) == 0 {
			r.remarks.add("took all the folders below a class folder as that one class", "%q", class.prefix)
		}
		for _, path := range class.files {
			r.set.Samples = append(r.set.Samples, Sample{Path: path, Label: label, HeldOut: heldOut})
		}
	}
}

// layoutDir returns the innermost of levels, unless the layout file lies further out or in a folder just below it.
func layoutDir(levels, below []folder) string {
	candidates := slices.Clone(levels)
	slices.Reverse(candidates)
	candidates = append(candidates, below...)
	at := slices.IndexFunc(candidates, func(f folder) bool { return isFile(f.prefix + plot.LayoutFile) })
	return filepath.Clean(candidates[max(at, 0)].prefix)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
