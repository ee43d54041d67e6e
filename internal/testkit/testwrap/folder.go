package testwrap

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

// CodeLike returns harmless, compressible bytes that start like a PE and hold what x86 filters take for calls.
func CodeLike(seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 1))
	data := make([]byte, size)
	for i := range data {
		data[i] = "\x00\x00\x00\xe8\xff\x8bPK"[random.IntN(8)]
	}
	copy(data, "MZ")
	return data
}

// Noise returns bytes that do not compress.
func Noise(size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{1}).Read(data))
	return data
}

// Folder is what Packed packs.
var Folder = Files{"in/a": []byte("x"), "in/empty": {}, "in/one.exe": CodeLike(1, 70_000), "in/sub/twö !.exe": CodeLike(2, 4096)}

// Packed runs a command that packs the folder "in" into a file whose name starts with "out".
// The folder also has an empty one and, if the command stores links, a link.
func Packed(t testing.TB, command string) []byte {
	t.Helper()
	args := strings.Fields(command)
	dir := t.TempDir()
	writeFiles(dir, Folder)
	check(os.Mkdir(filepath.Join(dir, "in", "hollow"), 0o755))
	if slices.Contains(args, "-y") || slices.Contains(args, "-snl") || args[0] == "tar" {
		check(os.Symlink("one.exe", filepath.Join(dir, "in", "link")))
	}
	run(t, dir, args[0], append(args[1:], "in")...)
	return must(os.ReadFile(must(filepath.Glob(filepath.Join(dir, "out*")))[0]))
}

// ToolOutput runs a program in a folder whose "in" holds files, and returns the file "out" that it writes.
func ToolOutput(t testing.TB, files Files, program string, args ...string) []byte {
	t.Helper()
	dir := t.TempDir()
	writeFiles(filepath.Join(dir, "in"), files)
	run(t, filepath.Join(dir, "in"), program, args...)
	return must(os.ReadFile(filepath.Join(dir, "out")))
}

// Filtered passes data through a command.
func Filtered(t testing.TB, command string, data []byte) []byte {
	t.Helper()
	args := strings.Fields(command)
	cmd := exec.Command(testenv.Program(t, args[0]), args[1:]...)
	cmd.Stdin = bytes.NewReader(data)
	return must(cmd.Output())
}

func writeFiles(dir string, files Files) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, content, 0o644))
	}
}

func run(t testing.TB, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, program), args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "COPYFILE_DISABLE=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}
