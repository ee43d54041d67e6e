package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// A Reader reads items into samples. It is safe for concurrent use.
type Reader struct {
	Budget   *Budget
	Keep     int64 // how many leading bytes Data holds, unless it starts with MZ; 0 for all
	Hash     bool  // whether to fill in SHA256
	Archives bool  // whether to open archives, and to search every file for programs and archives
	// WrappersOnly narrows Archives to formats that a file starts with. Nothing is carved, and a package stays closed.
	WrappersOnly bool
	Passwords    []string // tried after "infected"
	MaxMember    int64    // if positive, a lower limit than MaxFileSize for what is unpacked
}

// Read calls visit, on the calling goroutine, for each member of item in post-order and last for item itself.
//
// visit owns the sample until it calls Release, which it may do later and from another goroutine. Read may wait for
// that memory, so a Release must never depend on a Read making progress.
func (r *Reader) Read(ctx context.Context, item Item, visit func(*Sample)) {
	(&job{Reader: r, ctx: ctx, visit: visit}).read(item)
}

func (j *job) read(item Item) {
	s := &Sample{Path: item.Path, budget: j.Budget}
	j.finish(s, j.readItem(s, item))
}

// job is the state of one call of Read.
type job struct {
	*Reader
	ctx     context.Context
	visit   func(*Sample)
	held    int64   // bytes charged for the archives now open and their decoders
	loading *Sample // the member being unpacked, whose bytes are held too
	session *archive.Session
	crew    *crew // may be nil
}

// finish hands over s, which failed to load if err is set.
func (j *job) finish(s *Sample, err error) {
	if err != nil {
		s.Release()
		s.Err = withoutPath(err)
		s.OwnBytes = false
	}
	s.enclosing = j.held
	j.visit(s)
}

func (j *job) readItem(s *Sample, item Item) error {
	switch {
	case item.Err != nil:
		return item.Err
	case j.ctx.Err() != nil:
		return j.ctx.Err()
	case item.Data != nil:
		s.Data, s.Size = item.Data, int64(len(item.Data))
		if s.Size > MaxFileSize {
			return ErrTooLarge
		}
		j.inspectLoaded(s)
		return nil
	case item.Stream != nil:
		return j.readStream(s, item.Stream)
	case item.File != nil:
		return j.readFile(s, item.File)
	}
	file, err := openItem(item)
	if err != nil {
		return err
	}
	defer file.Close()
	return j.readFile(s, file)
}

// inspectLoaded completes a sample whose Data is whole, after visiting its members if it has any.
func (j *job) inspectLoaded(s *Sample) {
	j.openArchive(s, archive.InMemory(s.Data))
	j.hashAndTrim(s)
}

func (j *job) hashAndTrim(s *Sample) {
	if j.Hash {
		s.SHA256 = sha256.Sum256(s.Data)
	}
	j.trim(s)
}

func (j *job) trim(s *Sample) {
	kept := j.kept(s.Data, int64(len(s.Data)))
	s.Data = s.Data[:kept:kept]
}

const programMagic = "MZ"

// kept says how much is kept of a file that starts with head. A program is trimmed before it is drawn, which takes all of it.
func (j *job) kept(head []byte, size int64) int64 {
	if j.Keep > 0 && !bytes.HasPrefix(head, []byte(programMagic)) {
		return min(size, j.Keep)
	}
	return size
}

func (j *job) readFile(s *Sample, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := checkRegular(info.Mode()); err != nil {
		return err
	}
	s.Size = info.Size()
	if s.Size > MaxFileSize {
		return ErrTooLarge
	}
	if j.Archives && s.Size <= maxPooled {
		if err := cmp.Or(j.loadFile(s, file, s.Size), CheckUnchanged(file, info)); err != nil {
			return err
		}
		j.inspectLoaded(s)
		return nil
	}
	// A large archive is read where it lies, so that it and its members are not in memory together.
	j.openArchive(s, archive.InFile(file, s.Size))
	head := make([]byte, len(programMagic))
	_, _ = file.ReadAt(head, 0) // loadFile meets the same failure
	wanted := j.kept(head, s.Size)
	if err := j.loadFile(s, file, wanted); err != nil {
		return err
	}
	if j.Hash {
		if _, err := j.drain(s, io.NewSectionReader(file, wanted, s.Size-wanted)); err != nil {
			return err
		}
	}
	return CheckUnchanged(file, info)
}

func (j *job) loadFile(s *Sample, file *os.File, wanted int64) error {
	err := j.load(s, io.NewSectionReader(file, 0, wanted), wanted, wanted)
	if err == nil && int64(len(s.Data)) < wanted {
		return errChanged
	}
	return err
}

func (j *job) readStream(s *Sample, stream io.Reader) error {
	if file, ok := stream.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > MaxFileSize {
			s.Size = info.Size()
			return ErrTooLarge
		}
		var stop func()
		stream, stop = Interruptible(j.ctx, file)
		defer stop()
	}
	limit := int64(MaxFileSize + 1)
	if !j.Archives {
		buffered := bufio.NewReader(stream)
		head, err := buffered.Peek(len(programMagic))
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		stream, limit = buffered, j.kept(head, limit)
	}
	if err := j.load(s, stream, min(firstGuess, limit), limit); err != nil {
		return err
	}
	s.Size = int64(len(s.Data))
	if s.Size < limit {
		j.inspectLoaded(s)
		return nil
	}
	if s.Size > MaxFileSize {
		return ErrTooLarge
	}
	rest, err := j.drain(s, io.LimitReader(stream, MaxFileSize+1-s.Size))
	s.Size += rest
	if s.Size > MaxFileSize {
		return ErrTooLarge
	}
	return err
}
