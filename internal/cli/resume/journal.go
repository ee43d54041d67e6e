package resume

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/atomicfile"
)

// journalFormat is the version of the journal. Every released one must stay readable.
const journalFormat = 2

// longestLine is far above any real line of a journal.
const longestLine = 64 << 10

// JournalOf returns the path of the journal that goes with an output.
func JournalOf(path string) string { return path + ".resume" }

// Settings is everything, by name, that a run's output depends on besides its inputs.
type Settings map[string]string

type header struct {
	Format   int      `json:"malgrain_resume"`
	Settings Settings `json:"settings"`
}

type journal struct {
	file, data *os.File
	header     header
	keep       bool // after the run has finished, so that resuming it once more changes nothing
	converted  bool // the data has become another file, and goes when the run finishes
}

func appendLine[T any](w io.Writer, value T) error {
	line, err := json.Marshal(value)
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

// Open opens the output at path: afresh, or with resume from where an earlier run under the same settings
// stopped. It refuses to resume over anything else, and then changes nothing. It also returns the inputs
// that are still to do, each of which takes one call of Add, in order.
func Open[T, In any](path string, run Run[In], resume bool) (*Output[T], iter.Seq[In], error) {
	data, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, nil, err
	}
	j := &journal{data: data, header: header{journalFormat, run.Settings}, keep: resume}
	o := &Output[T]{data: data, journal: j}
	c := run.cursor()
	var sound int64
	if !atomicfile.TryLock(data) {
		err = fmt.Errorf("another run is writing %s", path)
	} else if resume {
		o.start, sound, err = recoverFrom[T](data, &j.header, c.follower(data, run.Header))
	}
	if err == nil {
		err = j.prepare(path, o.start.Length, sound)
	}
	if err != nil {
		c.stop()
		_, _ = data.Close(), j.file.Close() // safe on nil
		return nil, nil, err
	}
	o.now = o.start
	o.redoes = c.changed
	if o.now.Length == 0 {
		o.append(run.Header)
	}
	return o, remaining(o, c), nil
}

// follower returns the function that moves c to each checkpoint of an output, for as long as its work still holds.
func (c *cursor[In]) follower(data *os.File, header []byte) func(position) (bool, error) {
	if info, err := data.Stat(); err == nil {
		c.written = info.ModTime()
	}
	if !startsWith(data, header) { // another release wrote other columns
		return func(position) (bool, error) { return false, nil }
	}
	return c.advance
}

// prepare cuts the output and its journal to the lengths that are sound.
func (j *journal) prepare(path string, length, sound int64) (err error) {
	if !isJournalOrNothing(JournalOf(path)) {
		return fmt.Errorf("%s is in the way: it is not a journal, and would be overwritten", JournalOf(path))
	}
	// The output goes first: a kill in between must not leave old output under new settings.
	if err := cut(j.data, length); err != nil {
		return err
	}
	j.file, err = os.OpenFile(JournalOf(path), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err := cut(j.file, sound); err != nil {
		return err
	}
	if sound > 0 {
		return nil
	}
	// Without its first line a journal is useless, so that line is made to survive a power cut.
	return cmp.Or(appendLine(j.file, j.header), j.file.Sync())
}

// isJournalOrNothing reports whether the file at path is absent, or starts as a journal does, however soon it ends.
func isJournalOrNothing(path string) bool {
	const opening = `{"malgrain_resume"`
	file, err := os.Open(path)
	if err != nil {
		return true // creating it will tell of any trouble
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, int64(len(opening))))
	return strings.HasPrefix(opening, strings.TrimRight(string(head), "\x00")) // a power cut can leave zeros
}

func startsWith(file *os.File, prefix []byte) bool {
	head, _ := io.ReadAll(io.NewSectionReader(file, 0, int64(len(prefix))))
	return bytes.Equal(head, prefix)
}

// FormatOf returns the format of the journal beside the output at path, or 0 if there is none.
func FormatOf(path string) int {
	file, err := os.Open(JournalOf(path))
	if err != nil {
		return 0
	}
	defer file.Close()
	first, _, _ := readHeader(bufio.NewReaderSize(file, longestLine))
	return first.Format
}

func readHeader(lines *bufio.Reader) (header, int64, error) {
	first, length := readLine[header](lines)
	if length == 0 || first.Format < 1 {
		return header{}, 0, errors.New("its journal is damaged")
	}
	return first, length, nil
}

// readLine returns the next line's value and its length, which is 0 if the line is torn or missing.
func readLine[T any](lines *bufio.Reader) (value T, length int64) {
	line, err := lines.ReadSlice('\n')
	if err != nil || json.Unmarshal(line, &value) != nil {
		return value, 0
	}
	return value, int64(len(line))
}

func cut(file *os.File, length int64) error {
	if err := file.Truncate(length); err != nil {
		return err
	}
	_, err := file.Seek(length, io.SeekStart)
	return err
}

// recoverFrom is replay for an output and the journal beside it. An empty output has nothing to recover.
func recoverFrom[T any](data *os.File, h *header, accept func(position) (bool, error)) (last checkpoint[T], sound int64, err error) {
	if info, err := data.Stat(); err != nil || info.Size() == 0 {
		return last, 0, err
	}
	lines, err := os.Open(JournalOf(data.Name()))
	if err == nil {
		defer lines.Close()
		last, sound, err = replay[T](lines, data, h, accept)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("it has no %s, so it is complete or was not written by malgrain", JournalOf(data.Name()))
	}
	if err != nil {
		err = fmt.Errorf("cannot resume %s: %w; to overwrite it, leave --resume out", data.Name(), err)
	}
	return last, sound, err
}

// replay returns the last checkpoint that data bears out and accept takes, and the journal's length up to there.
// The journal must have h's settings, and h takes its format.
func replay[T any](journal, data io.Reader, h *header, accept func(position) (bool, error)) (last checkpoint[T], sound int64, err error) {
	lines := bufio.NewReaderSize(journal, longestLine)
	first, sound, err := readHeader(lines)
	if err != nil {
		return last, 0, err
	}
	if first.Format > journalFormat {
		return last, 0, errors.New("a newer release of malgrain wrote it")
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(h.Settings)), slices.Sorted(maps.Keys(first.Settings))) {
		if h.Settings[name] != first.Settings[name] {
			return last, 0, fmt.Errorf("it was started with another %s", name)
		}
	}
	h.Format = first.Format
	checksum := crc32.New(castagnoli())
	buffer := make([]byte, blockSize)
	for {
		next, lineLength := readLine[checkpoint[T]](lines)
		goesBack := next.Length < last.Length || next.Inputs < last.Inputs
		if lineLength == 0 || goesBack {
			return last, sound, nil
		}
		blockLength := next.Length - last.Length
		read, err := io.CopyBuffer(checksum, io.LimitReader(data, blockLength), buffer)
		isBorneOut := read == blockLength && checksum.Sum32() == next.Checksum
		if err != nil || !isBorneOut {
			return last, sound, err
		}
		if accepted, err := accept(next.position); !accepted {
			return last, sound, err
		}
		last = next
		sound += lineLength
	}
}

func (j *journal) close(finished bool) error {
	if finished && j.converted {
		return errors.Join(j.data.Close(), j.file.Close(), os.Remove(j.data.Name()), os.Remove(j.file.Name()))
	}
	err := cmp.Or(j.data.Sync(), j.data.Close(), j.file.Close())
	if err != nil || !finished || j.keep {
		return err
	}
	return os.Remove(j.file.Name())
}
