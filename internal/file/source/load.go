package source

import (
	"context"
	"crypto/sha256"
	"io"
	"os"
)

const (
	firstGuess = 64 << 10 // the buffer that a stream of unknown length starts with
	readStep   = 4 << 20  // the most that is read between two looks at the context
)

// load reads r into s.Data, up to its end or limit bytes, with room for expected bytes at first.
func (j *job) load(s *Sample, r io.Reader, expected, limit int64) error {
	if err := j.grow(s, expected, expected); err != nil {
		return err
	}
	for filled := int64(0); filled < limit; filled = int64(len(s.Data)) {
		if err := j.ctx.Err(); err != nil {
			return err
		}
		if filled == s.charged {
			// Past the pools, map the most that may come, so that a long stream is never copied again.
			room, size := 2*filled, 2*filled
			if room > maxPooled {
				room, size = min(filled+maxPooled, limit), limit
			}
			if err := j.grow(s, room, size); err != nil {
				return err
			}
		}
		n, err := r.Read(s.buffer.bytes[filled:min(s.charged, limit, filled+readStep)])
		s.Data = s.buffer.bytes[:filled+int64(n)]
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// grow charges the budget for room bytes in all, and moves s.Data to a buffer of size bytes if its own is smaller.
func (j *job) grow(s *Sample, room, size int64) error {
	if err := s.charge(j.ctx, request{bytes: bufferSize(room) - s.charged, held: j.held}); err != nil {
		return err
	}
	if s.buffer != nil && int64(len(s.buffer.bytes)) >= size {
		return nil
	}
	larger, err := newBuffer(size)
	if err != nil {
		return err
	}
	s.Data = larger.bytes[:copy(larger.bytes, s.Data)]
	s.buffer.free()
	s.buffer = larger
	return nil
}

// drain reads the part of a sample that follows s.Data, hashes the whole, and returns that part's length.
func (j *job) drain(s *Sample, rest io.Reader) (int64, error) {
	rest = contextReader{j.ctx, rest}
	if !j.Hash {
		return io.Copy(io.Discard, rest)
	}
	hash := sha256.New()
	hash.Write(s.Data)
	n, err := io.Copy(hash, rest)
	if err == nil {
		hash.Sum(s.SHA256[:0])
	}
	return n, err
}

type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// Interruptible lets ctx end a read of a terminal or an idle pipe, which would otherwise outlast Ctrl-C.
func Interruptible(ctx context.Context, file *os.File) (r io.Reader, stop func()) {
	out, in := io.Pipe()
	go func() {
		_, err := io.Copy(in, file)
		in.CloseWithError(err)
	}()
	unwatch := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	return out, func() {
		unwatch()
		out.Close()
	}
}
