// Package testenv finds what some tests need from outside the project.
// A test skips when that is absent, but fails when MALGRAIN_REQUIRE_ALL is set, as .ci/run does.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Program returns the path of the first of the named programs that is on PATH.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	absent(t, "the program "+names[0])
	return ""
}

// Shared returns the path of name inside the folder "shared" beside the checkout.
func Shared(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		absent(t, "../shared/"+name)
	}
	return path
}

// Installed requires a file that a Debian package installs.
func Installed(t testing.TB, debianPackage, path string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		absent(t, "the package "+debianPackage)
	}
}

// Python returns a Python that has a module. Debian's packages serve only its own, which need not be the first on PATH.
func Python(t testing.TB, module string) string {
	t.Helper()
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(python, "-c", "import "+module).Run() == nil {
			return python
		}
	}
	absent(t, "Python with the module "+module)
	return ""
}

// Programs returns the folder of benign PE files, such as Debian's libwine has, that MALGRAIN_PROGRAMS names.
func Programs(t testing.TB) string {
	t.Helper()
	return folderIn(t, "MALGRAIN_PROGRAMS", "a folder of PE files")
}

// Benign returns the folder that MALGRAIN_BENIGN names, which ../shared/tools/get-benign filled with a folder for each package.
func Benign(t testing.TB) string {
	t.Helper()
	return folderIn(t, "MALGRAIN_BENIGN", "the programs of ../shared/tools/get-benign")
}

// Documents returns the folder that MALGRAIN_DOCUMENTS names, which ../shared/tools/get-benign --documents filled.
func Documents(t testing.TB) string {
	t.Helper()
	return folderIn(t, "MALGRAIN_DOCUMENTS", "the documents of ../shared/tools/get-benign")
}

func folderIn(t testing.TB, variable, what string) string {
	t.Helper()
	dir := os.Getenv(variable)
	if dir == "" {
		absent(t, what+" in "+variable)
	}
	return dir
}

func absent(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("MALGRAIN_REQUIRE_ALL") != "" {
		t.Fatalf("needs %s", what)
	}
	t.Skipf("needs %s", what)
}
