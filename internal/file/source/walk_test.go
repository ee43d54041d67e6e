//go:build unix

package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func walked(t *testing.T, paths ...string) (lines []string) {
	for item := range Walk(t.Context(), paths) {
		if item.Err != nil {
			item.Path += ": " + item.Err.Error()
		}
		if errors.Is(item.Err, ErrPassedOver) != strings.Contains(item.Path, "passed over") {
			t.Errorf("%s: errors.Is disagrees", item.Path)
		}
		lines = append(lines, item.Path)
	}
	return lines
}

func TestWalk(t *testing.T) {
	t.Chdir(writeFiles(t.TempDir(), file{"d/b", nil}, file{"d/.DS_Store", nil}, file{"d/z/é !", nil}, file{"other/x", nil}))
	for link, target := range map[string]string{
		"d/a": "z", "d/dangling": "nowhere", "d/file": "b", "d/self": "self", "d/out": "../other", "other/back": "../d", "d/z/up": "../..",
	} {
		check(os.Symlink(target, link))
	}
	check(syscall.Mkfifo("d/fifo", 0o600))
	want := []string{
		"d/.DS_Store",
		"d/a/up: passed over: a loop of symbolic links",
		"d/a/é !",
		"d/b",
		"d/dangling: a dangling symbolic link: no such file or directory",
		"d/fifo: passed over: a named pipe (FIFO), not a regular file",
		"d/file",
		"d/out/back: passed over: a loop of symbolic links",
		"d/out/x",
		"d/self: passed over: a loop of symbolic links",
		"d/z/up: passed over: a loop of symbolic links",
		"d/z/é !",
		"-",
		"d/fifo: a named pipe (FIFO), not a regular file",
		"d/self: a loop of symbolic links",
		"absent: no such file or directory",
	}
	if got := walked(t, "d/", "-", "d/fifo", "d/self", "absent"); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if s := readAll(t, Reader{}, Item{Path: "d/fifo"})[0]; s.Err == nil {
		t.Error("a FIFO was read")
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range Walk(ctx, []string{"d", "d"}) {
		if ctx.Err() != nil {
			t.Fatal("the walk went on after it was cancelled")
		}
		cancel()
	}
}

func TestLargeFolderIsSorted(t *testing.T) {
	t.Chdir(t.TempDir())
	var want []string
	for i := range 1200 {
		want = append(want, fmt.Sprintf("./%0100d", i))
		check(os.WriteFile(want[i], nil, 0o644))
	}
	if got := walked(t, "."); !slices.Equal(got, want) {
		t.Errorf("got %d names, or the wrong ones", len(got))
	}
}

func TestWebOfLinksStaysLinear(t *testing.T) {
	const levels = 30
	t.Chdir(writeFiles(t.TempDir(), file{fmt.Sprint(levels, "/x"), nil}))
	for i := range levels {
		check(os.Mkdir(fmt.Sprint(i), 0o755))
		check(os.Symlink(fmt.Sprint("../", i+1), fmt.Sprint(i, "/a")))
		check(os.Symlink(fmt.Sprint("../", i+1), fmt.Sprint(i, "/b")))
	}
	if got := walked(t, "0"); len(got) > 2*levels*maxLinkVisits || got[0] != "0"+strings.Repeat("/a", levels)+"/x" {
		t.Errorf("got %d items, the first %s", len(got), got[0])
	}
}
