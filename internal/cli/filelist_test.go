package cli

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func pathsIn(list string) (paths []string) {
	for path, err := range listedPaths(strings.NewReader(list)) {
		if err != nil {
			path = "error"
		}
		paths = append(paths, path)
	}
	return paths
}

func TestFileLists(t *testing.T) {
	for list, want := range map[string][]string{
		"a\nb\x00 \"c\" \x00\x00d":            {"a\nb", ` "c" `, "d"},
		strings.Repeat("abc\x00", 1<<15):      slices.Repeat([]string{"abc"}, 1<<15),
		"a\x00" + strings.Repeat("x", 1<<17):  {"a", "error"},
		"\"C:\\My Files\\a.exe\"\r\n'b' \r\n": {`C:\My Files\a.exe`, "b"},
		"\xff\xfea\x00 \x00\r\x00\n\x00b\x00": {"a", "b"},
		"a\t\n\"b\n\"":                        {"a", `"b`, `"`},
	} {
		if got := pathsIn(list); !slices.Equal(got, want) {
			t.Errorf("%.30q: got %.30q", list, got)
		}
	}
}

func TestAListedNameKeepsTheSpacesThatItsFileHas(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no name ends in a space")
	}
	t.Chdir(t.TempDir())
	_, _ = os.WriteFile("a", nil, 0o666), os.WriteFile("a ", nil, 0o666)
	if got := pathsIn("a \na  \n"); !slices.Equal(got, []string{"a ", "a"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzFileList(f *testing.F) {
	f.Add("\"a\" \nb\x00")
	f.Fuzz(func(t *testing.T, list string) {
		if paths := pathsIn(list); slices.Contains(paths, "") {
			t.Errorf("an empty path in %q", paths)
		}
	})
}
