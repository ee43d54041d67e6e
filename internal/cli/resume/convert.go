package resume

import (
	"bytes"
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
)

// Convert is for a file that cannot be written bit by bit: o gathers its content, and write makes
// the file at path from that. Until o is closed as finished, which removes it, the run can be resumed.
func (o *Output[T]) Convert(path string, write func(gathered io.Reader) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	if o.err != nil {
		return o.err
	}
	j := o.journal
	if err := write(io.NewSectionReader(j.data, 0, o.now.Length)); err != nil {
		return err
	}
	j.converted = true
	if j.keep {
		return recordFinished(path, j.header, o.now)
	}
	if err := os.Remove(JournalOf(path)); !errors.Is(err, fs.ErrNotExist) { // an earlier run's
		return err
	}
	return nil
}

// recordFinished gives the file at path a journal whose one checkpoint covers all of it.
func recordFinished[T any](path string, first header, end checkpoint[T]) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	checksum := crc32.New(castagnoli())
	end.Length, err = io.Copy(checksum, file)
	if err != nil {
		return err
	}
	end.Checksum = checksum.Sum32()
	var lines bytes.Buffer
	if err := cmp.Or(appendLine(&lines, first), appendLine(&lines, end)); err != nil {
		return err
	}
	return os.WriteFile(JournalOf(path), lines.Bytes(), 0o666)
}

// Finished reports whether Convert made the file at path from exactly these inputs, and with what totals. Like
// Open, it refuses a file that was made otherwise. One that is missing, damaged, out of date
// or without later inputs must be made again.
func Finished[T, In any](path string, run Run[In]) (totals T, finished bool, err error) {
	data, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return totals, false, nil
	} else if err != nil {
		return totals, false, err
	}
	defer data.Close()
	c := run.cursor()
	defer c.stop()
	end, _, err := recoverFrom[T](data, &header{Settings: run.Settings}, c.advance)
	_, more := c.pull()
	return end.Totals, err == nil && end.Inputs > 0 && !more, err
}
