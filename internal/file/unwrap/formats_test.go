package unwrap

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

var (
	turnip      = specimen.Sized("ToyTurnip", 1, 100_003)
	smallTurnip = specimen.Sized("ToyTurnip", 2, 1500)
)

type fileSet = map[string][]byte

// A wrapperView is what Session.Open finds in a file, with the members of its members.
type wrapperView struct {
	Outcome
	files  fileSet
	failed map[string]error
}

func viewWrapper(t testing.TB, data []byte, passwords ...string) wrapperView {
	t.Helper()
	const enough = 32 << 20 // keeps fuzzing quick
	var held, read int64
	s := &Session{Context: context.Background(), Passwords: passwords, Reserve: func(bytes int64) (func(), error) {
		if bytes > enough {
			return nil, ErrLimit
		}
		held += bytes
		return func() { held -= bytes }, nil
	}}
	v := wrapperView{files: fileSet{}, failed: map[string]error{}}
	var open func(prefix string, content Content) Outcome
	open = func(prefix string, content Content) Outcome {
		return s.Open("a", content, func(m Member) {
			var member []byte
			err := m.Extract(func(r io.Reader) (err error) {
				member, err = io.ReadAll(io.LimitReader(r, enough-read))
				if read += int64(len(member)); read == enough {
					return ErrLimit
				}
				return err
			})
			if err != nil {
				v.failed[prefix+m.Name] = err
				return
			}
			if m.Size >= 0 && m.Size != int64(len(member)) {
				t.Errorf("%s has %d bytes, and was said to have %d", m.Name, len(member), m.Size)
			}
			v.files[prefix+m.Name] = member
			if err := open(prefix+m.Name+"!/", InMemory(member)).Err; err != nil {
				v.failed[prefix+m.Name] = err
			}
		})
	}
	v.Outcome = open("", InFile(bytes.NewReader(data), int64(len(data))))
	if held != 0 {
		t.Errorf("%d bytes are still reserved", held)
	}
	return v
}

// has checks for these members, among others.
func (v wrapperView) has(t testing.TB, want fileSet) {
	t.Helper()
	for name, content := range want {
		if got, ok := v.files[name]; !ok {
			t.Errorf("no %q among %q; failed: %v, %v", name, slices.Sorted(maps.Keys(v.files)), v.failed, v.Err)
		} else if !bytes.Equal(got, content) {
			t.Errorf("%q has other content: %d bytes for %d", name, len(got), len(content))
		}
	}
}

// isExactly checks for these members alone, and that they account for the whole file.
func (v wrapperView) isExactly(t testing.TB, want fileSet) {
	t.Helper()
	v.has(t, want)
	if len(v.files) != len(want) || len(v.failed) > 0 || v.Err != nil || v.OwnBytes {
		t.Errorf("got %+v with %q; failed: %v", v.Outcome, slices.Sorted(maps.Keys(v.files)), v.failed)
	}
}

func (v wrapperView) leftClosed(t testing.TB, format string) {
	t.Helper()
	if v.Unopened != format || v.Err != nil {
		t.Errorf("got %+v, want %s named as not opened", v.Outcome, format)
	}
}

func wantCause(t testing.TB, err, cause error, words string) {
	t.Helper()
	if !errors.Is(err, cause) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q with %q", err, cause, words)
	}
}

// toolOutput runs a program in a folder whose "in" holds files, and returns the file "out" that it writes.
func toolOutput(t testing.TB, files fileSet, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, program), args...)
	cmd.Dir, cmd.Env = filepath.Join(t.TempDir(), "in"), append(os.Environ(), "LC_ALL=C.UTF-8")
	for name, content := range files {
		path := filepath.Join(cmd.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	data, err := os.ReadFile(filepath.Join(cmd.Dir, "../out"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// patched returns a copy of data with other bytes at an offset.
func patched(data []byte, offset int, with ...byte) []byte {
	data = bytes.Clone(data)
	copy(data[offset:], with)
	return data
}

func utf16Of(s string) []byte { return keyRecipe{password: s}.seed() }

// fuzzWrapper checks that no input brings a panic, a member of the wrong size, or memory that is not given back.
func fuzzWrapper(f *testing.F, prefix []byte, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed[len(prefix):])
	}
	f.Fuzz(func(t *testing.T, data []byte) { viewWrapper(t, slices.Concat(prefix, data)) })
}

func TestSignatureByChance(t *testing.T) {
	for _, magic := range []string{rar4Magic, rar5Magic, "MSCF\x00\x00\x00\x00", compoundMagic, tnefMagic, "From "} {
		for _, rest := range [][]byte{nil, make([]byte, 2000), turnip[5000:7000]} {
			if v := viewWrapper(t, append([]byte(magic), rest...)); v.Archive || v.Err != nil {
				t.Errorf("%q and %d bytes: %+v", magic, len(rest), v.Outcome)
			}
		}
	}
}
