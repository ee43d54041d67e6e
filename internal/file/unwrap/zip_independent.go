package unwrap

import (
	"io"
	"slices"
	"sync"
)

// An Independent is a member that can be unpacked on any goroutine and before its turn, until Open returns.
type Independent struct {
	Size int64
	Next *Independent // the next such member of its archive

	entry    *zipEntry
	decoders *sync.Pool
}

// independents lists a zip's members, with nil for each that can only be unpacked in its turn.
func (d *zipDecoders) independents(members []*zipEntry) []*Independent {
	all := make([]*Independent, len(members))
	if d.probing || len(members) < 2 {
		return all
	}
	// Each has a session of its own, which refuses the memory for a dictionary.
	decoders := &sync.Pool{New: func() any {
		s := &Session{Context: d.Context, Passwords: d.Passwords, Reserve: func(int64) (func(), error) { return nil, ErrLimit }}
		return &zipDecoders{archive: &archive{Session: s, content: d.content}, isAPK: d.isAPK}
	}}
	var next *Independent
	for i, e := range slices.Backward(members) {
		if e.err == nil && e.UncompressedSize64 <= MaxFileSize && e.Method != methodLZMA && e.Method != methodZstd {
			next = &Independent{Size: int64(e.UncompressedSize64), Next: next, entry: e, decoders: decoders}
			all[i] = next
		}
	}
	return all
}

// Unpack fills data, of Size bytes. It reports false if anything is amiss, which Member.Extract will then tell of.
func (m *Independent) Unpack(data []byte) bool {
	d := m.decoders.Get().(*zipDecoders)
	err := guard(func() error {
		return d.extract(m.entry, func(content io.Reader) error {
			if _, err := io.ReadFull(content, data); err != nil {
				return err
			}
			_, err := io.Copy(io.Discard, content) // its end is where it is verified
			return err
		})
	})
	if err != nil || len(d.gaps) > 0 || d.ownBytes {
		return false
	}
	m.decoders.Put(d)
	return true
}
