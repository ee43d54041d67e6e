package dataset

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// makeTree creates the space-separated files, and folders for names that end in a slash.
func makeTree(t *testing.T, names string) string {
	t.Helper()
	root := t.TempDir()
	for name := range strings.FieldsSeq(names) {
		dir, file := filepath.Split(name)
		err := os.MkdirAll(filepath.Join(root, dir), 0o700)
		if err == nil && file != "" {
			err = os.WriteFile(filepath.Join(root, name), nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// describe lists samples as FILE=LABEL, with a star on those held out.
func describe(set *Set) string {
	var parts []string
	for _, s := range set.Samples {
		part := filepath.Base(s.Path) + "=" + s.Label
		if s.HeldOut {
			part += "*"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func requireNotes(t *testing.T, set *Set, wanted ...string) {
	t.Helper()
	if len(wanted) == 0 && len(set.Notes) > 0 {
		t.Errorf("unexpected notes %q", set.Notes)
	}
	for _, want := range wanted {
		if !slices.ContainsFunc(set.Notes, func(note string) bool { return strings.Contains(note, want) }) {
			t.Errorf("no note holds %q: %q", want, set.Notes)
		}
	}
}

func TestFolders(t *testing.T) {
	for _, c := range []struct {
		name, tree, want, dir string
		notes                 []string
	}{
		{name: "classes", tree: "B/3 A/2 A/1 A/deep/er/4 A.x/5 layout.json", want: "1=A 2=A 4=A 5=A.x 3=B"},
		{name: "one class", tree: "A/1 A/2", want: "1=A 2=A"},
		{name: "a class called test", tree: "A/1 test/2 train/3", want: "1=A 2=test 3=train"},
		{name: "split", tree: "Train/A/1 Train/B/2 VAL/A/3", want: "1=A 2=B 3=A*"},
		{name: "three-way split", tree: "train/A/1 valid/A/2 test/A/3", want: "3=A* 1=A 2=A*"},
		{name: "train alone", tree: "train/A/1 train/B/2 layout.json", want: "1=A 2=B"},
		{name: "no train", tree: "val/A/1 test/B/2", want: "2=B 1=A"},
		{name: "unlabelled test", tree: "train/A/1 test/2", want: "1=A", notes: []string{"outside the class folders"}},
		{name: "beside a split", tree: "train/A/1 val/a/2 docs/x", want: "1=A 2=A*", notes: []string{`"docs"`, `"a" into "A"`}},
		{name: "wrapped", tree: "set/A/1 set/B/2 __MACOSX/set/A/._1 about.txt", want: "1=A 2=B", dir: "set", notes: []string{"__MACOSX", "about.txt"}},
		{name: "wrapped twice", tree: "x/x/train/A/1 x/x/val/A/2 x/layout.json", want: "1=A 2=A*", dir: "x"},
		{name: "layout in train", tree: "train/A/1 train/layout.json val/A/2", want: "1=A 2=A*", dir: "train"},
		{
			name: "clutter", want: "1=A 2=B", notes: []string{"and 4 more", "labels.csv", "Empty", "OnlyStray"},
			tree: "A/1 A/.DS_Store A/._1 A/Thumbs.db B/2 B/desktop.ini README.md labels.csv Empty/ OnlyStray/.DS_Store .cache/x",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := makeTree(t, c.tree)
			set, err := Open(t.Context(), root+"/")
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(set); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if set.Dir != filepath.Join(root, c.dir) || !isFile(set.Samples[0].Path) {
				t.Errorf("Dir is %q, the first path %q", set.Dir, set.Samples[0].Path)
			}
			requireNotes(t, set, c.notes...)
		})
	}
}

func TestStreamedFilesGetTheSameLabels(t *testing.T) {
	for _, tree := range []string{
		"A/1 B/2", "A/1", "x/A/1", "x/y/A/1 x/y/B/deep/2", "x/train/A/1 x/val/A/2", "x/train/A/1 x/train/B/2",
		"test/A/1 test/B/2", "x/test/1", "x/A/1 x/B/2 __MACOSX/x/._1", "a/b/c/d/e/f/g/h/i/A/1 a/b/c/d/e/f/g/h/i/B/2",
	} {
		root := makeTree(t, tree)
		set, err := Open(t.Context(), root)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range set.Samples {
			folders := strings.Split(filepath.Dir(s.Path[len(root)+1:]), separator)
			if label, _ := ClassOf(folders, Wrappers(root)); label != s.Label {
				t.Errorf("%s: %s is %q when streamed, but %q in the set", tree, s.Path, label, s.Label)
			}
		}
	}
}

func TestFoldersWithoutSamples(t *testing.T) {
	for _, tree := range []string{"", "1.png 2.png", "A/ B/.DS_Store", "train/1 val/2"} {
		if _, err := Open(t.Context(), makeTree(t, tree)); err == nil || !strings.Contains(err.Error(), "no samples in class folders") {
			t.Errorf("%q: got %v", tree, err)
		}
	}
	if _, err := Open(t.Context(), filepath.Join(t.TempDir(), "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing path gives %v", err)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, path := range []string{makeTree(t, "A/1 B/2"), writeCSV(t, "path,label\n1,A\n")} {
		if _, err := Open(ctx, path); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
