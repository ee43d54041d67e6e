package resume

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

var someSettings = Settings{"model": "m1"}

func runOf(settings Settings, inputs []string) Run[string] {
	return Run[string]{Settings: settings, Inputs: slices.Values(inputs), Identify: func(name string) (string, []string) { return "", []string{name} }}
}

// textOf is nothing for some inputs, as for a sample that fails.
func textOf(input string) []byte { return []byte(strings.Repeat(input+"\n", len(input)%3)) }

// runOver writes the inputs that path lacks, at most limit of them, with a checkpoint after every second one.
// Its totals are the sum of the inputs' lengths.
func runOver(path string, settings Settings, inputs []string, limit int) (totals int, err error) {
	run := runOf(settings, inputs)
	run.Header = []byte("header\n")
	return write(path, run, textOf, limit)
}

func write(path string, run Run[string], textOf func(string) []byte, limit int) (totals int, err error) {
	out, inputs, err := Open[int](path, run, true)
	if err != nil {
		return 0, err
	}
	_, totals = out.Resumed()
	for input := range inputs {
		if limit--; limit < 0 {
			break
		}
		totals += len(input)
		if err := out.Add(textOf(input), totals); err != nil {
			return 0, errors.Join(err, out.Close(false))
		}
		if limit%2 == 0 {
			out.mu.Lock()
			out.flush()
			out.mu.Unlock()
		}
	}
	return totals, out.Close(limit >= 0)
}

func read(path string) []byte {
	content, _ := os.ReadFile(path)
	return content
}

// damage does what a kill, a full disk or a power cut can: it cuts a file short, or spoils a byte.
func damage(t *rapid.T, path string, from int, spoil bool) {
	content := read(path)
	at := rapid.IntRange(from, len(content)).Draw(t, "at")
	if spoil && at < len(content) {
		content[at] = 0
	} else {
		content = content[:at]
	}
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestAnyDamageResumesToTheUnbrokenOutput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	rapid.Check(t, func(t *rapid.T) {
		_ = os.Remove(path)
		inputs := rapid.SliceOfN(rapid.StringN(0, 5, -1), 0, 20).Draw(t, "inputs")
		want, wantTotals := []byte("header\n"), 0
		for _, input := range inputs {
			want, wantTotals = append(want, textOf(input)...), wantTotals+len(input)
		}
		for range rapid.IntRange(0, 2).Draw(t, "breaks") {
			if _, err := runOver(path, someSettings, inputs, rapid.IntRange(0, 20).Draw(t, "limit")); err != nil {
				t.Fatal(err)
			}
			damage(t, path, 0, rapid.Bool().Draw(t, "spoil"))
			damage(t, JournalOf(path), bytes.IndexByte(read(JournalOf(path)), '\n')+1, rapid.Bool().Draw(t, "spoil"))
		}
		totals, err := runOver(path, someSettings, inputs, len(inputs))
		if got := read(path); err != nil || totals != wantTotals || !bytes.Equal(got, want) {
			t.Fatalf("got %q, totals %d, %v; want %q, totals %d", got, totals, err, want, wantTotals)
		}
	})
}

func TestWorkIsDoneAgainFromAFileThatWasRewritten(t *testing.T) {
	t.Chdir(t.TempDir())
	names := []string{"a", "b", "c", "d", "e", "f"}
	put := func(name, content string, at int64) {
		if err := errors.Join(os.WriteFile(name, []byte(content), 0o666), os.Chtimes(name, time.Time{}, time.Unix(at, 0))); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range names {
		put(name, name, 1)
	}
	run := Run[string]{Inputs: slices.Values(names), Identify: func(name string) (string, []string) { return name, nil }}
	expect := func(want, wantRead string, afterReading func(name string)) {
		t.Helper()
		opened := ""
		totals, err := write("out", run, func(name string) []byte {
			defer afterReading(name)
			opened += name
			return read(name)
		}, len(names))
		if got := string(read("out")); err != nil || totals != len(names) || got != want || opened != wantRead {
			t.Fatalf("got %q from %q, totals %d, %v; want %q from %q", got, opened, totals, err, want, wantRead)
		}
	}
	nothing := func(string) {}
	expect("abcdef", "abcdef", nothing)
	expect("abcdef", "", nothing)
	put("d", "D", 2)
	expect("abcDef", "cdef", func(name string) {
		if name == "f" {
			put("f", "F", 2) // before its result is written
		}
	})
	expect("abcDeF", "ef", nothing)
	if runtime.GOOS == "linux" || runtime.GOOS == "darwin" {
		time.Sleep(20 * time.Millisecond) // a tick of the file system's clock
		put("e", "E", 1)
		expect("abcDEF", "ef", nothing)
	}
	run.Header = []byte("other columns:")
	if _, err := write("out", run, read, len(names)); err != nil || !bytes.HasPrefix(read("out"), []byte("other columns:abc")) {
		t.Errorf("under another header: %q, %v", read("out"), err)
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	inputs := []string{"a", "bb", "c", "dd"}
	journal := func(content string) func(string) error {
		return func(path string) error { return os.WriteFile(JournalOf(path), []byte(content), 0o666) }
	}
	for _, c := range []struct {
		cause    string
		settings Settings
		inputs   []string
		meddle   func(path string) error
	}{
		{cause: `another model`, settings: Settings{"model": "m2"}, inputs: inputs},
		{cause: "another format", settings: Settings{"model": "m1", "format": "csv"}, inputs: inputs},
		{cause: "the files are not those", settings: someSettings, inputs: []string{"a", "b", "bb", "c", "dd"}},
		{cause: "the files are not those", settings: someSettings, inputs: []string{"ab", "b", "c", "dd"}},
		{cause: "the files are not those", settings: someSettings, inputs: inputs[:1]},
		{cause: "it has no", meddle: func(path string) error { return os.Remove(JournalOf(path)) }},
		{cause: "journal is damaged", meddle: journal("{}\n")},
		{cause: "a newer release", meddle: journal(`{"malgrain_resume":3}` + "\n")},
		{cause: "another run is writing", meddle: func(path string) error {
			holder, _, err := Open[int](path, runOf(someSettings, inputs), true)
			t.Cleanup(func() { _ = holder.Close(false) })
			return err
		}},
	} {
		path := filepath.Join(t.TempDir(), "out")
		_, err := runOver(path, someSettings, inputs, 3)
		if err == nil && c.meddle != nil {
			err = c.meddle(path)
		}
		if err != nil {
			t.Fatal(err)
		}
		data, lines := read(path), read(JournalOf(path))
		if _, err = runOver(path, c.settings, c.inputs, 9); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
		if !bytes.Equal(read(path), data) || !bytes.Equal(read(JournalOf(path)), lines) {
			t.Errorf("%s: the output or its journal changed", c.cause)
		}
	}
}

func TestAConvertedFileIsFinishedOnlyWhileAllIsTheSame(t *testing.T) {
	dir, inputs := t.TempDir(), []string{"a", "bb"}
	path := filepath.Join(dir, "table")
	out, todo, err := Open[int](path+".rows", runOf(someSettings, inputs), true)
	if err != nil {
		t.Fatal(err)
	}
	_ = slices.Collect(todo)
	err = errors.Join(out.Add([]byte("x"), 1), out.Add([]byte("y"), 3), out.Convert(path, func(gathered io.Reader) error {
		content, err := io.ReadAll(gathered)
		return errors.Join(err, os.WriteFile(path, bytes.ToUpper(content), 0o666))
	}), out.Close(true))
	if left, _ := filepath.Glob(path + ".rows*"); err != nil || string(read(path)) != "XY" || left != nil {
		t.Fatalf("got %q, %v, and left %v", read(path), err, left)
	}
	expect := func(settings Settings, inputs []string, want string) {
		t.Helper()
		totals, finished, err := Finished[int](path, runOf(settings, inputs))
		if got := fmt.Sprint(finished, err != nil); got != want || finished && totals != 3 {
			t.Errorf("%v %v: totals %d, finished %v, %v", settings, inputs, totals, finished, err)
		}
	}
	expect(someSettings, inputs, "true false")
	expect(someSettings, append(inputs, "c"), "false false")
	expect(someSettings, inputs[1:], "false true")
	expect(Settings{"model": "m2"}, inputs, "false true")
	_ = os.WriteFile(path, []byte("XZ"), 0o666)
	expect(someSettings, inputs, "false false")
}

func FuzzJournal(f *testing.F) {
	path := filepath.Join(f.TempDir(), "out")
	if _, err := runOver(path, someSettings, []string{"a", "bb", "c", "dd"}, 4); err != nil {
		f.Fatal(err)
	}
	f.Add(read(JournalOf(path)), read(path))
	always := func(position) (bool, error) { return true, nil }
	f.Fuzz(func(t *testing.T, journal, data []byte) {
		last, sound, err := replay[int](bytes.NewReader(journal), bytes.NewReader(data), &header{Settings: someSettings}, always)
		if err != nil {
			return
		}
		if last.Inputs < 0 || crc32.Checksum(data[:last.Length], castagnoli()) != last.Checksum {
			t.Errorf("the data does not bear out %+v", last)
		}
		again, length, err := replay[int](bytes.NewReader(journal[:sound]), bytes.NewReader(data[:last.Length]), &header{Settings: someSettings}, always)
		if again != last || length != sound || err != nil {
			t.Errorf("what was kept replays to %+v, not %+v: %v", again, last, err)
		}
	})
}
