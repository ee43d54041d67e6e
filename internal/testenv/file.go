package testenv

import (
	"os"
	"testing"
)

// Installed requires a file that a Debian package installs.
func Installed(t testing.TB, debianPackage, path string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		absent(t, "the package "+debianPackage)
	}
}
