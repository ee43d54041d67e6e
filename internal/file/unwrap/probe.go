package unwrap

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/stream"
)

// A probe tries whether a magic number really starts something. Probes may overlap, so what they read and allocate is
// bounded: by probeShare times the size of the files opened, and probeAllowance more. That keeps the search linear.
const (
	probeShare     = 8
	probeAllowance = 256 << 20
	probeCost      = 1 << 10 // the least that one counts for
)

// A finding is an archive that a probe confirmed.
type finding struct {
	archive.Span
	unopened, nameless bool
}

// probe reads the start of room as an archive, to see whether it is one and where it ends. Nothing is visited.
func (h *host) probe(f *archive.Format, room archive.Span) (found finding, ok bool) {
	if !f.Starts(h.peek(room.Start, min(archive.HeadSize, room.End-room.Start))) {
		return finding{}, false
	}
	// The limits are for the reading that follows, where a real archive that passes one is reported.
	before := h.Usage
	wasted := h.Wasted
	h.Usage = archive.Usage{Expansion: before.Expansion}
	h.Probing = true
	inImage := room.Start < h.program.imageEnd
	members := 0
	a, err := h.readAs(f, room, func(m archive.Member) {
		if m.Size >= 0 || h.isRealStream(m, inImage) {
			members++
		}
	})
	unpacked := h.Expansion - before.Expansion
	if members > 0 {
		h.Wasted = max(h.Wasted-unpacked, wasted) // a dictionary is no waste if as much came of it
	} else {
		before.Expansion += unpacked // nothing will count it again
	}
	h.Usage = before
	h.Probing = false
	h.Wasted += probeCost

	found.Span = archive.Span{Start: room.Start, End: room.Start + cmp.Or(a.End, a.Content.Size)}
	found.unopened = members == 0 && errors.Is(err, archive.ErrNotOpened)
	found.nameless = a.Nameless
	isSoundButRefused := err != nil && !errors.Is(err, archive.ErrDamaged) && !errors.Is(err, archive.ErrNotArchive)
	return found, members > 0 || a.Oversize || isSoundButRefused
}

// isRealStream reads a member of unknown size, as only that shows where its stream ends. Honest programs keep all
// kinds of data compressed, so within one a stream counts only if it holds a program or an archive.
// So does a stream with a wrong checksum.
func (h *host) isRealStream(m archive.Member, inImage bool) bool {
	holdsOne := false
	err := m.Extract(func(r io.Reader) error {
		head, err := h.headAfterPadding(r)
		holdsOne = holdsProgramOrArchive(head)
		if inImage && !holdsOne {
			h.Wasted += int64(len(head))
			return archive.ErrNotArchive
		}
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, io.LimitReader(r, archive.MaxFileSize+1))
		return err
	})
	return err == nil || holdsOne && errors.Is(err, archive.ErrChecksum)
}

// maxPadding is how much padding is passed over at the start of a compressed stream.
const maxPadding = 16 << 20

// headAfterPadding reads r to a head's length past the first head that is not all one value, and returns those two.
func (h *host) headAfterPadding(r io.Reader) ([]byte, error) {
	var head bytes.Buffer
	for skipped := 0; ; skipped += archive.HeadSize {
		head.Reset()
		_, err := head.ReadFrom(io.LimitReader(r, archive.HeadSize))
		if err != nil || head.Len() < archive.HeadSize {
			return head.Bytes(), err
		}
		if !archive.IsPadding(head.Bytes()) || skipped >= maxPadding {
			break
		}
		h.Wasted += archive.HeadSize
	}
	_, err := head.ReadFrom(io.LimitReader(r, archive.HeadSize))
	return head.Bytes(), err
}

// holdsProgramOrArchive reports whether one starts anywhere in data, or in the gzip or zlib stream that data starts.
func holdsProgramOrArchive(data []byte) bool {
	const maxLayers = 3
	for layer := 0; layer < maxLayers && len(data) > 0; layer++ {
		if showsProgramOrArchive(data) {
			return true
		}
		data = stream.Inflated(data)
	}
	return false
}

func showsProgramOrArchive(data []byte) bool {
	head := data[:min(len(data), archive.HeadSize)]
	for i := range formats {
		f := &formats[i]
		if !f.Faint && f.StartsFile(head) {
			return true
		}
	}
	for at := 0; ; at++ {
		skipped := magics.Index(data[at:])
		if skipped < 0 {
			return false
		}
		at += skipped
		if IsProgram(data[at:]) || hasArchiveMagicAt(data, at) {
			return true
		}
	}
}

func hasArchiveMagicAt(data []byte, at int) bool {
	for i := range formats {
		f := &formats[i]
		start := at - int(f.MagicAt)
		if f.Faint || f.Magic == "" || start < 0 || !archive.HasPrefix(data[at:], f.Magic) {
			continue
		}
		if f.StartsFile(data[start:]) {
			return true
		}
	}
	return false
}
