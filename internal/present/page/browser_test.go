package page

import (
	"os"
	"testing"
)

func TestABackslashCutsANameOnlyOnWindows(t *testing.T) {
	for path, want := range map[string]string{`in/a\b.exe`: `a\b.exe`, `x.zip!/dir\b.exe`: `dir\b.exe`, `C:\in\b.exe`: "b.exe", `\\host\in\b.exe`: "b.exe"} {
		if os.PathSeparator == '\\' {
			want = "b.exe"
		}
		if got := fileName(path); got != want {
			t.Errorf("%s is shown as %s, want %s", path, got, want)
		}
	}
}
