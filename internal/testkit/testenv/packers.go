package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// NSISFile returns a file that comes with makensis. Among them are small, harmless EXEs and DLLs of both word sizes.
func NSISFile(t testing.TB, name string) []byte {
	t.Helper()
	info, _ := exec.Command(Program(t, "makensis"), "-HDRINFO").Output() // its exit status varies
	dir := regexp.MustCompile(`NSISDIR=([^,\r\n]+)`).FindSubmatch(info)
	if dir == nil {
		t.Fatal("makensis does not name its folder")
	}
	data, err := os.ReadFile(filepath.Join(string(dir[1]), filepath.FromSlash(name)))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// UPX returns a program as the real UPX packs it with the options.
func UPX(t testing.TB, program []byte, options ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	if err := os.WriteFile(path, program, 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(Program(t, "upx-ucl", "upx"), append([]string{"-q", "--force", path}, options...)...).CombinedOutput(); err != nil {
		t.Fatalf("upx: %v\n%s", err, out)
	}
	packed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return packed
}
