package fleet

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"time"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/file/source"
)

const (
	maxBatchSamples = 256
	// maxBatchContent is some tens of milliseconds of work, against about one that a job costs.
	maxBatchContent = 16 << 20
	// maxBatchWeight keeps batches of wide feature rows short.
	maxBatchWeight = 2 << 20
	// entryBytes is about what an entry and an answer without members take in memory.
	entryBytes = 1 << 10
	// taskBytes is more than a task's encoding takes besides its name, path and data.
	taskBytes = 192
	// batchDelay is how long a batch waits to be filled from a slow list.
	batchDelay = 50 * time.Millisecond
	// inspectors is how many files are looked up at once, as each takes a round trip on network storage.
	inspectors = 8
)

// An entry is a sample on its way through a run.
type entry struct {
	malgrain.Sample
	stamp    stamp
	isLink   bool
	resolved string         // the path for workers; empty if there is none
	loaded   *source.Sample // a stream's content, which may have to be sent twice
	answer   answer
	done     bool // whether answer is final
}

// taskSize bounds the encoding of the entry's task, without content.
func (e *entry) taskSize() int { return taskBytes + len(e.Path) + len(e.resolved) }

func (e *entry) release() {
	if e.loaded != nil {
		e.loaded.Release()
	}
}

// A batch is neighbouring samples whose paths make one job. Their content may take several.
type batch struct {
	entries  []*entry
	content  int64 // their total size
	tasks    int   // the size of their tasks
	weight   int   // the bytes that its entries and answers are expected to take in memory
	anyRoot  bool  // whether a worker had a root when the batch was started
	answered chan struct{}
}

func (b *batch) takes(e *entry, room int, content int64) bool {
	return len(b.entries) < maxBatchSamples && b.weight < maxBatchWeight && b.tasks+e.taskSize() <= room && b.content+e.stamp.Size <= content
}

// inspect finds a sample's size, or else answers for it exactly as a local run would.
func (r *run) inspect(ctx context.Context, sample malgrain.Sample) *entry {
	e := &entry{Sample: sample}
	if e.Stream != nil {
		new(source.Reader).Read(ctx, e.Item, func(s *source.Sample) {
			e.loaded = s
			e.Data = s.Data
			e.Err = s.Err
		})
	}
	e.stamp.Size = int64(len(e.Data))
	isPlainPath := e.Err == nil && e.Data == nil && e.Root == nil && e.File == nil
	if isPlainPath {
		info, err := os.Lstat(e.Path)
		e.isLink = err == nil && info.Mode()&fs.ModeSymlink != 0
		if e.isLink {
			info, err = os.Stat(e.Path)
		}
		if err == nil && info.Mode().IsRegular() && info.Size() <= source.MaxFileSize {
			e.stamp = stampOf(info)
			return e
		}
	}
	if e.Err != nil || e.Data == nil {
		e.answer = r.local(ctx, e.Item)
		e.done = true
	}
	return e
}

func (r *run) batches(ctx context.Context, samples iter.Seq[malgrain.Sample]) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		entries := make(chan *entry, maxBatchSamples)
		go func() {
			defer close(entries)
			var paths resolver
			for e := range parallel.Ordered(ctx, inspectors, samples, r.inspect) {
				if r.send != Bytes && !e.done && e.Data == nil {
					e.resolved, _ = paths.resolve(e.Path, e.isLink) // if that fails, so does reading it, which says why
				}
				entries <- e
			}
		}()
		defer func() {
			for range entries { //nolint:revive // samples must be done with before the run returns
			}
		}()

		var filling *batch
		var seen int64
		var due <-chan time.Time
		flush := func() bool {
			full := filling
			filling = nil
			due = nil
			return full == nil || yield(full)
		}
		for {
			select {
			case <-due:
				if !flush() {
					return
				}
			case e, more := <-entries:
				if !more {
					flush()
					return
				}
				// Batches start small and grow, so that a short run is spread over the fleet too.
				seen += e.stamp.Size
				content := min(max(seen/32, maxPayload), maxBatchContent)
				isFull := filling != nil && !filling.takes(e, r.room, content)
				if isFull && !flush() {
					return
				}
				if filling == nil {
					filling = &batch{answered: make(chan struct{})}
					due = time.After(batchDelay)
				}
				filling.entries = append(filling.entries, e)
				filling.content += e.stamp.Size
				filling.tasks += e.taskSize()
				filling.weight += entryBytes + r.rowBytes
			}
		}
	}
}
