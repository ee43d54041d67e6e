package zip

import (
	"io"
	"slices"
	"sync"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// independents lists a zip's members, with nil for each that can only be unpacked in its turn.
func (d *extractor) independents(members []*entry) []*archive.Independent {
	all := make([]*archive.Independent, len(members))
	if d.Probing || len(members) < 2 || d.Guesses != nil { // guessing is bounded, and so done in order
		return all
	}
	// Each has a session of its own, which refuses the memory for a dictionary.
	pool := &sync.Pool{New: func() any {
		s := &archive.Session{Context: d.Context, Passwords: d.Passwords, Reserve: func(int64) (func(), error) { return nil, archive.ErrLimit }}
		return &extractor{Archive: &archive.Archive{Session: s, Content: d.Content}, isAPK: d.isAPK}
	}}
	var next *archive.Independent
	for i, e := range slices.Backward(members) {
		if e.err == nil && e.UncompressedSize64 <= archive.MaxFileSize && e.Method != methodLZMA && e.Method != methodZstd {
			next = &archive.Independent{Size: int64(e.UncompressedSize64), Next: next}
			next.Unpack = func(data []byte) bool { return unpackAhead(pool, e, data) }
			all[i] = next
		}
	}
	return all
}

func unpackAhead(pool *sync.Pool, e *entry, data []byte) bool {
	d := pool.Get().(*extractor)
	err := d.member(e).Extract(func(content io.Reader) error {
		if _, err := io.ReadFull(content, data); err != nil {
			return err
		}
		_, err := io.Copy(io.Discard, content) // its end is where it is verified
		return err
	})
	if err != nil || len(d.Gaps) > 0 {
		return false
	}
	pool.Put(d)
	return true
}
