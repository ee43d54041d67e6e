// Package resume writes a long run's output so that the run can be killed at any moment and continued.
//
// Beside the output lies a journal of JSON lines: the run's settings, then a checkpoint for each
// block written. A checkpoint holds the output's length and checksum, so the last one that the
// output bears out is safe to continue from, whatever a kill, a full disk or a power cut left behind.
// It also holds the times of the files done so far. From the first block with a file that has changed since,
// the work is done again: comparing contents would cost nearly as much.
package resume

import (
	"cmp"
	"hash/crc32"
	"io"
	"iter"
	"sync"
	"time"
)

const (
	blockSize = 256 << 10
	// longestDelay is how long a result may wait for its block to fill.
	longestDelay = 100 * time.Millisecond
)

// A checkpoint is the state of a run between two inputs. T is the caller's running totals.
type checkpoint[T any] struct {
	position
	Length   int64  `json:"length"`
	Checksum uint32 `json:"checksum"`
	Totals   T      `json:"totals"`
}

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// An Output takes what each input of a run gives, in order.
type Output[T any] struct {
	data    io.Writer
	journal *journal // nil for a stream
	start   checkpoint[T]
	redoes  bool

	mu    sync.Mutex
	now   checkpoint[T]
	begun []position // after each input that was handed out and is not done
	block []byte
	timer *time.Timer
	err   error
}

// Stream returns an output that cannot be resumed, such as standard output.
func Stream[T any](w io.Writer, header []byte) *Output[T] {
	o := &Output[T]{data: w}
	o.append(header)
	return o
}

// Resumed returns how many inputs earlier runs finished, and their totals.
func (o *Output[T]) Resumed() (inputs int64, totals T) { return o.start.Inputs, o.start.Totals }

// Redoes reports whether some of an earlier run's work was dropped, because a file has changed since.
func (o *Output[T]) Redoes() bool { return o.redoes }

// remaining yields the inputs that are not done. It takes each file's times
// before the file is read, so that no later change can hide behind them.
func remaining[T, In any](o *Output[T], c *cursor[In]) iter.Seq[In] {
	return func(yield func(In) bool) {
		defer c.stop()
		for input, ok := c.next(); ok; input, ok = c.next() {
			c.at = c.at.next(c.identify(input))
			o.mu.Lock()
			o.begun = append(o.begun, c.at)
			o.mu.Unlock()
			if !yield(input) {
				return
			}
		}
	}
}

func (o *Output[T]) append(text []byte) {
	o.block = append(o.block, text...)
	o.now.Length += int64(len(text))
	o.now.Checksum = crc32.Update(o.now.Checksum, castagnoli(), text)
}

// Add writes all that the next input gave, and records the totals so far.
func (o *Output[T]) Add(text []byte, totals T) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.append(text)
	o.now.Totals = totals
	if o.journal != nil {
		o.now.position, o.begun = o.begun[0], o.begun[1:]
	}
	if len(o.block) >= blockSize {
		o.flush()
	} else if o.timer == nil {
		o.timer = time.AfterFunc(longestDelay, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			if o.timer != nil {
				o.flush()
			}
		})
	}
	return o.err
}

// flush writes the checkpoint first, so that no whole block is ever without one.
func (o *Output[T]) flush() {
	if o.timer != nil {
		o.timer.Stop()
		o.timer = nil
	}
	if o.err == nil && o.journal != nil {
		o.err = appendLine(o.journal.file, o.now)
	}
	if o.err == nil && len(o.block) > 0 {
		_, o.err = o.data.Write(o.block)
	}
	o.block = o.block[:0]
}

// Close writes what is left and returns the first failure. finished says that the run reached its last input.
func (o *Output[T]) Close(finished bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush()
	if o.journal == nil {
		return o.err
	}
	return cmp.Or(o.err, o.journal.close(finished && o.err == nil))
}
