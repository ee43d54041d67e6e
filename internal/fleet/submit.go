package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/source"
)

// answerBatch gets an answer for every entry: by path if it can, else by content. It returns how far the answers exceed b.weight.
func (r *run) answerBatch(ctx context.Context, b *batch) (extra int, err error) {
	defer r.watchdog.wait()()
	remaining := func(also func(*entry) bool) []*entry {
		return slices.DeleteFunc(slices.Clone(b.entries), func(e *entry) bool { return e.done || !also(e) })
	}
	var weight int
	if r.send == Paths || r.send == Auto && b.anyRoot {
		shared := remaining(func(e *entry) bool { return e.resolved != "" })
		pack := func(buffer []byte) ([]byte, error) { return finishBody(buffer, pathTasks(shared)), nil }
		weight, err = r.submit(ctx, shared, pack, func() {})
		if err != nil {
			return 0, err
		}
	}
	rest := remaining(func(*entry) bool { return true })
	if r.send == Paths {
		for _, e := range rest {
			reason := cmp.Or(e.answer.Declined, "it has no path on shared storage")
			e.answer = r.local(ctx, malgrain.Item{Path: e.Path, Err: errors.New("not sent under --send paths: " + reason)})
		}
		return max(weight-b.weight, 0), nil
	}
	p := packer{run: r}
	for group := range messageSized(rest, r.room) {
		pack := func(buffer []byte) ([]byte, error) { return p.pack(ctx, buffer, group) }
		more, err := r.submit(ctx, group, pack, func() { p.removeUploads(ctx) })
		if err != nil {
			return 0, err
		}
		weight += more
	}
	return max(weight-b.weight, 0), nil
}

// messageSized cuts entries into groups whose content fits in room, and single ones whose content does not.
func messageSized(entries []*entry, room int) iter.Seq[[]*entry] {
	return func(yield func([]*entry) bool) {
		start, used := 0, int64(0)
		for i, e := range entries {
			size := e.stamp.Size + int64(e.taskSize())
			used += size
			if used > int64(room) && i > start {
				if !yield(entries[start:i]) {
					return
				}
				start = i
				used = size
			}
		}
		yield(entries[start:])
	}
}

// submit gets the answers for entries, one task each, and returns the memory that they take.
func (r *run) submit(ctx context.Context, entries []*entry, pack packFunc, release func()) (int, error) {
	if len(entries) == 0 {
		return 0, nil
	}
	encoded, err := r.exchange(ctx, pack, release)
	if err != nil {
		return 0, err
	}
	answers, err := decode[[]answer](encoded)
	if err == nil && len(answers) != len(entries) {
		err = fmt.Errorf("%d answers for %d samples", len(answers), len(entries))
	}
	if err != nil {
		return 0, fmt.Errorf("a worker's answer is malformed: %w", err)
	}
	for i, e := range entries {
		e.answer = answers[i]
		e.done = e.answer.Declined == ""
	}
	return 2 * len(encoded), nil // decoded, with pointers and lengths
}

func pathTasks(entries []*entry) []task {
	tasks := make([]task, len(entries))
	for i, e := range entries {
		tasks[i] = task{Name: e.Path, Path: e.resolved, Stamp: e.stamp}
	}
	return tasks
}

// A packer puts samples' content into a job, or into the run's bucket if it does not fit.
type packer struct {
	*run
	uploads []object
}

func (p *packer) pack(ctx context.Context, buffer []byte, entries []*entry) ([]byte, error) {
	room := p.room
	for _, e := range entries {
		room -= e.taskSize()
	}
	tasks := make([]task, len(entries))
	for i, e := range entries {
		t, err := p.packOne(ctx, e, buffer[len(buffer):room])
		if cause, ok := errors.AsType[readError](err); ok {
			t = task{Name: e.Path, Err: source.ReadError(cause.error).Error()}
		} else if err != nil {
			return nil, err
		}
		tasks[i] = t
		buffer = buffer[:len(buffer)+t.Inline]
	}
	return finishBody(buffer, tasks), nil
}

func (p *packer) packOne(ctx context.Context, e *entry, free []byte) (t task, failure error) {
	t = task{Name: e.Path}
	content := io.Reader(bytes.NewReader(e.Data))
	size := int64(len(e.Data))
	if e.Data == nil {
		file, info, err := source.Open(e.Item)
		if err != nil {
			return t, readError{err}
		}
		defer file.Close()
		defer func() {
			if err := source.CheckUnchanged(file, info); err != nil && failure == nil {
				failure = readError{err}
			}
		}()
		content = file
		size = info.Size()
		if size > source.MaxFileSize { // it has grown since it was inspected
			return t, readError{source.ErrTooLarge}
		}
	}
	if size <= int64(len(free)) {
		t.Inline = int(size)
		if _, err := io.ReadFull(content, free[:size]); err != nil {
			return t, readError{err}
		}
		return t, nil
	}
	t.Object = object{"samples/" + rand.Text(), size}
	p.uploads = append(p.uploads, t.Object)
	p.uploading.Lock()
	defer p.uploading.Unlock()
	if err := p.upload(ctx, t.Object, content); err != nil {
		return t, fmt.Errorf("%s, of %d bytes: %w", e.Path, size, err)
	}
	return t, nil
}

func (p *packer) removeUploads(ctx context.Context) {
	for _, o := range p.uploads {
		p.removeObject(ctx, o)
	}
	p.uploads = nil
}
