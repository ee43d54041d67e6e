package resume

import (
	"errors"
	"hash/crc64"
	"iter"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Run says what an output is made from.
type Run[In any] struct {
	Settings Settings
	Header   []byte // what the output starts with
	Inputs   iter.Seq[In]
	// Identify returns an input's file, and whatever else its result depends on, such as a label.
	Identify func(In) (path string, facts []string)
}

// ErrOtherInputs is the failure of a run whose inputs are not those that its output was made from.
var ErrOtherInputs = errors.New("the files are not those of the run that was broken off")

// A position counts the first inputs of a run, and has checksums of what they were like.
type position struct {
	Inputs int64  `json:"inputs"`
	Names  uint64 `json:"names"` // of paths, sizes and facts
	Times  uint64 `json:"times"` // of when the files last changed; 0 in format 1
}

var iso = sync.OnceValue(func() *crc64.Table { return crc64.MakeTable(crc64.ISO) })

// next returns the position after one more input.
func (p position) next(path string, facts []string) position {
	fields := []string{path}
	times := ""
	if info, err := os.Stat(path); err == nil {
		fields = append(fields, strconv.FormatInt(info.Size(), 10))
		times = changeTimes(info)
	}
	name := strings.Join(append(fields, facts...), "\x00")
	return position{p.Inputs + 1, crc64.Update(p.Names, iso(), []byte(name+"\x00")), crc64.Update(p.Times, iso(), []byte(times+"\x00"))}
}

// A cursor walks a run's inputs beside its journal.
type cursor[In any] struct {
	pull     func() (In, bool)
	stop     func()
	identify func(In) (string, []string)
	at       position
	again    []In      // taken from pull, but past at
	written  time.Time // when the output last was, which is all that format 1 has to compare files with
	changed  bool      // a file has been written to since it was done
}

func (r Run[In]) cursor() *cursor[In] {
	pull, stop := iter.Pull(r.Inputs)
	return &cursor[In]{pull: pull, stop: stop, identify: r.Identify}
}

// advance moves to the input where an earlier run stood at then, unless a file on the way has changed.
func (c *cursor[In]) advance(then position) (moved bool, err error) {
	now := c.at
	for now.Inputs < then.Inputs {
		input, ok := c.pull()
		if !ok {
			return false, ErrOtherInputs
		}
		c.again = append(c.again, input)
		path, facts := c.identify(input)
		now = now.next(path, facts)
		if then.Times == 0 {
			c.changed = c.changed || isNewer(path, c.written)
		}
	}
	if now.Names != then.Names {
		return false, ErrOtherInputs
	}
	if then.Times != 0 && now.Times != then.Times {
		c.changed = true
	}
	if c.changed {
		return false, nil
	}
	c.at = now
	c.again = c.again[:0]
	return true, nil
}

func isNewer(path string, than time.Time) bool {
	info, err := os.Stat(path)
	return err == nil && info.ModTime().After(than)
}

// next returns the next input that is not done.
func (c *cursor[In]) next() (In, bool) {
	if len(c.again) == 0 {
		return c.pull()
	}
	input := c.again[0]
	c.again = c.again[1:]
	return input, true
}
