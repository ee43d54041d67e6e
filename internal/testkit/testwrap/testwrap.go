// Package testwrap writes containers for tests, and shows what package unwrap finds in them.
package testwrap

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/file/unwrap"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// Unlimited returns a session that may use any amount of memory.
func Unlimited() *archive.Session {
	return &archive.Session{Context: context.Background(), Reserve: func(int64) (func(), error) { return func() {}, nil }}
}

// Two harmless programs. The small one is too small to be carved.
var (
	Turnip      = specimen.Sized("ToyTurnip", 1, 100_003)
	SmallTurnip = specimen.Sized("ToyTurnip", 2, 1500)
)

// Files holds contents by their names.
type Files = map[string][]byte

// A View is what unwrap.Open finds in a file, with the members of its members.
type View struct {
	unwrap.Outcome
	Files  Files
	Failed map[string]error
	Inner  map[string]unwrap.Outcome // what each member was opened as
}

// Open opens data and all that is nested in it.
func Open(t testing.TB, data []byte, passwords ...string) View {
	t.Helper()
	const enough = 32 << 20 // keeps fuzzing quick
	var held, read int64
	s := &archive.Session{Context: context.Background(), Passwords: passwords, Reserve: func(bytes int64) (func(), error) {
		if bytes > enough {
			return nil, archive.ErrLimit
		}
		held += bytes
		return func() { held -= bytes }, nil
	}}
	v := View{Files: Files{}, Failed: map[string]error{}, Inner: map[string]unwrap.Outcome{}}
	var open func(prefix string, content archive.Content) unwrap.Outcome
	open = func(prefix string, content archive.Content) unwrap.Outcome {
		return unwrap.Open(s, "a", content, func(m archive.Member) {
			for v.Files[prefix+m.Name] != nil { // a name may come twice
				m.Name += "'"
			}
			var member []byte
			err := m.Extract(func(r io.Reader) (err error) {
				member, err = io.ReadAll(io.LimitReader(r, enough-read))
				read += int64(len(member))
				if read == enough {
					return archive.ErrLimit
				}
				return err
			})
			if err != nil {
				v.Failed[prefix+m.Name] = err
				return
			}
			if m.Size >= 0 && m.Size != int64(len(member)) {
				t.Errorf("%s has %d bytes, and was said to have %d", m.Name, len(member), m.Size)
			}
			v.Files[prefix+m.Name] = member
			inner := open(prefix+m.Name+"!/", m.Content(member))
			v.Inner[prefix+m.Name] = inner
			if inner.Err != nil {
				v.Failed[prefix+m.Name] = inner.Err
			}
		})
	}
	v.Outcome = open("", archive.InFile(bytes.NewReader(data), int64(len(data))))
	if held != 0 {
		t.Errorf("%d bytes are still reserved", held)
	}
	return v
}

// Has checks for these members, among others.
func (v View) Has(t testing.TB, want Files) {
	t.Helper()
	for name, content := range want {
		if got, ok := v.Files[name]; !ok {
			t.Errorf("no %q among %q; failed: %v, %v", name, slices.Sorted(maps.Keys(v.Files)), v.Failed, v.Err)
		} else if !bytes.Equal(got, content) {
			t.Errorf("%q has other content: %d bytes for %d", name, len(got), len(content))
		}
	}
}

// IsExactly checks for these members alone, and that they account for the whole file.
func (v View) IsExactly(t testing.TB, want Files) {
	t.Helper()
	v.HasOnly(t, want)
	if v.Err != nil || v.OwnBytes {
		t.Errorf("got %+v", v.Outcome)
	}
}

// IsDamaged checks for an archive that says so, and is judged itself.
func (v View) IsDamaged(t testing.TB) {
	t.Helper()
	if !v.Archive || !v.OwnBytes || !errors.Is(v.Err, archive.ErrDamaged) {
		t.Errorf("got %+v, want a damaged archive", v.Outcome)
	}
}

// HasOnly checks for these members alone, whatever else the file holds.
func (v View) HasOnly(t testing.TB, want Files) {
	t.Helper()
	v.Has(t, want)
	if len(v.Files) != len(want) || len(v.Failed) > 0 {
		t.Errorf("got %q; failed: %v", slices.Sorted(maps.Keys(v.Files)), v.Failed)
	}
}

// Finds reports whether a member, under any name, is or starts with content.
func (v View) Finds(content []byte) bool {
	for _, member := range v.Files {
		if bytes.HasPrefix(member, content) {
			return true
		}
	}
	return false
}

// LeftClosed checks that a format is named as not opened.
func (v View) LeftClosed(t testing.TB, format string) {
	t.Helper()
	if v.Unopened != format || v.Err != nil {
		t.Errorf("got %+v, want %s named as not opened", v.Outcome, format)
	}
}

// WantCause checks an error's cause, and that it has these words.
func WantCause(t testing.TB, err, cause error, words string) {
	t.Helper()
	if !errors.Is(err, cause) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q with %q", err, cause, words)
	}
}

// Patched returns a copy of data with other bytes at an offset.
func Patched(data []byte, offset int, with ...byte) []byte {
	data = bytes.Clone(data)
	copy(data[offset:], with)
	return data
}

// Fuzz checks that no input brings a panic, a member of the wrong size, or memory that is not given back.
func Fuzz(f *testing.F, prefix []byte, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed[len(prefix):])
	}
	f.Fuzz(func(t *testing.T, data []byte) { Open(t, slices.Concat(prefix, data)) })
}

// IsStubOf checks for the program of a packer or an installer, with just these members.
func (v View) IsStubOf(t testing.TB, format, unopened string, members ...string) {
	t.Helper()
	got := slices.Sorted(maps.Keys(v.Files))
	if !v.Packer || v.Format != format || v.Unopened != unopened || v.Err != nil || v.Archive && !v.OwnBytes || !slices.Equal(got, members) {
		t.Errorf("got %+v with %q, want %q", v.Outcome, got, members)
	}
}
