package engine

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/malgrain/malgrain"
)

// An upload is held in blocks, so that it costs what has arrived and not what was announced.
type block [64 << 10]byte

var blocks = sync.Pool{New: func() any { return new(block) }}

// Expect refuses at once an upload that, at its announced size, has no chance. It reserves nothing.
func (j *Job) Expect(size int64) error {
	if err := j.engine.Limits.CheckSize(size); err != nil {
		return err
	}
	return j.engine.budget.admits(j.engine.budget.inUse(), size, j.held())
}

// CheckSize refuses a size past MaxSize.
func (l Limits) CheckSize(size int64) error {
	if size > l.MaxSize {
		return fmt.Errorf("%w: the limit for an upload is %s", ErrTooLarge, Size(l.MaxSize))
	}
	return nil
}

// Receive reads an upload into memory. The item is good for one call of Scan, Similar, Inspect or Explain.
func (j *Job) Receive(name string, r io.Reader) (malgrain.Item, error) {
	for {
		next := blocks.Get().(*block)
		j.blocks = append(j.blocks, next)
		n, err := j.fill(next, r)
		j.upload = append(j.upload, next[:n])
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
			return malgrain.Item{Path: name, Stream: new(slices.Clone(j.upload))}, nil
		}
		if err != nil {
			j.dropUpload()
			return malgrain.Item{}, err
		}
	}
}

// fill differs from io.ReadFull in that it charges as it goes, and tells the end of r from r being cut off.
func (j *Job) fill(b *block, r io.Reader) (filled int, err error) {
	for filled < len(b) && err == nil {
		var n int
		n, err = r.Read(b[filled:])
		filled += n
		if err := j.engine.Limits.CheckSize(j.uploaded + int64(n)); err != nil {
			return filled, err
		}
		if err := j.engine.budget.take(int64(n), j.held()); err != nil {
			return filled, err
		}
		j.uploaded += int64(n)
	}
	return filled, err
}

func (j *Job) dropUpload() {
	for _, b := range j.blocks {
		blocks.Put(b)
	}
	j.engine.budget.give(j.uploaded)
	j.blocks, j.upload, j.uploaded = nil, nil, 0
}
