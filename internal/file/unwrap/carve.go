package unwrap

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
)

// chunkSize is how much is searched between two looks at the context. It fits the processor's second cache.
const chunkSize = 256 << 10

// A probe tries whether a magic number really starts something. Probes may overlap, so what they read and allocate is
// bounded: by probeShare times the size of the files opened, and probeAllowance more. That keeps the search linear.
const (
	probeShare     = 8
	probeAllowance = 256 << 20
	probeCost      = 1 << 10 // the least that one counts for
)

// maxInstallers is how many installers' headers are tried behind one program. A stub reads only one.
const maxInstallers = 4

var errFalseStarts = fmt.Errorf("%w of false starts of programs and archives in a file", ErrLimit)

var magics = func() *kernel.Magics {
	all := []string{peMagic, elfMagic}
	for _, f := range formats {
		if f.magic != "" {
			all = append(all, f.magic)
		}
	}
	return kernel.NewMagics(all)
}()

// search is the state of looking through a host.
type search struct {
	buffer  []byte
	chunk   []byte // the bytes being searched, and a head's length more
	chunkAt int64
	readErr error

	installers        int   // how many were tried
	archiveEnd        int64 // of the last archive whose members are the host's own
	carvedFromOverlay bool  // a program lies behind the host's, and what follows may be that one's
}

// carve visits the programs and archives in the bytes that no format has accounted for.
func (h *host) carve() error {
	if err := h.searchPDF(); err != nil {
		return err
	}
	for len(h.todo) > 0 {
		s := h.todo[0]
		h.todo = h.todo[1:]
		if err := h.searchSpan(s); err != nil {
			return err
		}
	}
	if h.outcome.Format == "" && h.content.unvisited == nil {
		return h.zipByItsEnd()
	}
	return nil
}

func (h *host) searchSpan(s span) error {
	h.chunk = nil // it may reach past s
	for at := s.start; at+kernel.MagicLength <= s.end; {
		if at >= h.chunkAt+chunkSize || h.chunk == nil {
			var err error
			h.chunkAt = at
			h.chunk, err = h.content.windowIn(&h.buffer, at, min(chunkSize+headSize, s.end-at))
			if err := cmp.Or(err, h.Context.Err()); err != nil {
				return err
			}
		}
		skipped := magics.Index(h.chunk[at-h.chunkAt : min(len(h.chunk), chunkSize+kernel.MagicLength-1)])
		if skipped < 0 {
			at = h.chunkAt + chunkSize
			continue
		}
		at += int64(skipped)
		found, err := h.takeAt(at, s)
		switch {
		case err != nil:
			return err
		case h.readErr != nil:
			return h.readErr
		case found.end > at:
			h.left = append(h.left, span{s.start, found.start})
			s.start, at = found.end, found.end
		case h.wasted > h.earned+probeAllowance:
			return errFalseStarts
		default:
			at++
		}
	}
	h.left = append(h.left, s)
	return nil
}

// peek returns up to length bytes from at, which must be within the content. They last until the next chunk is read.
func (h *host) peek(at, length int64) []byte {
	length = min(length, h.content.size-at)
	if within := at - h.chunkAt; within >= 0 && within+length <= int64(len(h.chunk)) {
		return h.chunk[within:][:length]
	}
	b, err := h.content.window(at, length)
	if h.content.file != nil {
		h.wasted, h.readErr = h.wasted+length, cmp.Or(h.readErr, err)
	}
	return b
}

// takeAt visits what has its magic number at that offset and lies within s, and returns its extent, which may be empty.
func (h *host) takeAt(at int64, s span) (span, error) {
	here := h.chunk[at-h.chunkAt:]
	if hasPrefix(here, peMagic) || hasPrefix(here, elfMagic) {
		return h.takeProgram(span{at, s.end})
	}
	for i := range formats {
		f := &formats[i]
		if start := at - f.magicAt; f.magic != "" && hasPrefix(here, f.magic) && start >= s.start {
			if found, err := h.takeArchive(f, span{start, s.end}); err != nil || found.end > at {
				return found, err
			}
		}
	}
	return span{}, nil
}

func (h *host) takeProgram(room span) (span, error) {
	if room.start == 0 {
		return span{}, nil
	}
	p := h.programAt(room)
	if !p.isWorthCarving(room.end - room.start) {
		return span{}, nil
	}
	found := span{room.start, min(room.start+p.end, room.end)}
	// An installer's data stays with its stub.
	for i := range formats {
		if f := &formats[i]; f.place == inOverlay {
			if data, ok := h.probe(f, span{found.end, room.end}); ok {
				found.end = data.end
			}
		}
	}
	h.carvedFromOverlay = h.carvedFromOverlay || found.start >= h.program.imageEnd
	return found, h.emitCarved(found)
}

func (h *host) takeArchive(f *format, room span) (span, error) {
	behindProgram := h.program.imageEnd > 0 && room.start >= h.program.imageEnd
	if f.place == inOverlay {
		if !behindProgram || h.installers == maxInstallers {
			return span{}, nil
		}
		h.installers++
	}
	// What starts the file has been read, but for a zip's first entries that its directory leaves out.
	if room.start == 0 && (f.magic != zipEntryMagic || room.end == h.content.size) {
		return span{}, nil
	}
	found, ok := h.probe(f, room)
	if !ok || room.start == 0 && !found.nameless {
		return span{}, nil
	}
	behindStub := behindProgram || h.content.size-found.end <= zipTailSize && h.archiveEnd == 0 && !h.carvedFromOverlay
	isOwn := f.place == inOverlay || f.place == afterStub && behindStub && !h.isContainer && h.archiveEnd == 0
	switch {
	case found.unopened:
		o := &h.outcome
		if o.Unopened = cmp.Or(o.Unopened, f.name); isOwn {
			o.Format, o.Packer = cmp.Or(o.Format, f.name), o.Packer || f.packer && !h.carvedFromOverlay
		}
		return span{}, nil // its bytes are still searched
	case !isOwn && !found.nameless:
		return found.span, h.emitCarved(found.span)
	case !h.adopt(f, found.span):
		return span{}, nil
	case errors.Is(h.outcome.Err, ErrLimit):
		return span{}, h.outcome.Err
	}
	// If it ended sooner than the probe said, what follows is searched in one piece.
	if last := len(h.todo) - 1; last >= 0 && h.todo[last].end == found.end && h.todo[last].start > found.start+f.magicAt {
		found.end, h.todo = h.todo[last].start, h.todo[:last]
	}
	return found.span, nil
}

// A finding is an archive that a probe confirmed.
type finding struct {
	span
	unopened, nameless bool
}

// probe reads the start of room as an archive, to see whether it is one and where it ends. Nothing is visited.
func (h *host) probe(f *format, room span) (found finding, ok bool) {
	if !f.starts(h.peek(room.start, min(headSize, room.end-room.start))) {
		return finding{}, false
	}
	// The limits are for the reading that follows, where a real archive that passes one is reported.
	before, wasted := h.usage, h.wasted
	h.usage, h.probing = usage{expansion: before.expansion}, true
	inImage := room.start < h.program.imageEnd
	members := 0
	a, err := h.readAs(f, room, func(m Member) {
		if m.Size >= 0 || m.Extract(func(r io.Reader) error { return h.drainStream(r, inImage) }) == nil {
			members++
		}
	})
	ok = members > 0 || a.oversize || err != nil && !errors.Is(err, ErrDamaged) && !errors.Is(err, errNotArchive)
	if unpacked := h.expansion - before.expansion; ok && members > 0 {
		h.wasted = max(h.wasted-unpacked, wasted) // a dictionary is no waste if as much came of it
	} else {
		before.expansion += unpacked // nothing will count it again
	}
	h.usage, h.probing, h.wasted = before, false, h.wasted+probeCost
	end := room.start + cmp.Or(a.end, a.content.size)
	return finding{span{room.start, end}, errors.Is(err, ErrNotOpened) && members == 0, a.nameless}, ok
}

// drainStream reads a member of unknown size, as only that shows where its stream ends. Honest programs keep all
// kinds of data compressed, so within one a stream counts only if it holds a program or an archive.
func (h *host) drainStream(r io.Reader, inImage bool) error {
	if inImage {
		var head bytes.Buffer
		if _, err := head.ReadFrom(io.LimitReader(r, headSize)); err != nil {
			return err
		}
		h.wasted += int64(head.Len())
		if !isProgramOrArchive(head.Bytes()) {
			return errNotArchive
		}
	}
	_, err := io.Copy(io.Discard, io.LimitReader(r, MaxFileSize+1))
	return err
}

func isProgramOrArchive(head []byte) bool {
	return hasPrefix(head, peMagic) || hasPrefix(head, elfMagic) ||
		slices.ContainsFunc(formats, func(f format) bool { return f.startsFile(head) })
}

func (h *host) emitCarved(s span) error {
	size := s.end - s.start
	h.ownBytes = true
	if err := h.admit(1, size); err != nil {
		return err
	}
	return h.emit(Member{Name: offsetName(s.start), Size: size, Carved: true, extract: func(consume Consumer) error {
		return consume(h.section(s.start, size))
	}})
}

func offsetName(offset int64) string { return fmt.Sprintf("@%#x", offset) }

// zipByItsEnd opens a zip that no local header led to. Unpackers go by the end record, so they would open it.
func (h *host) zipByItsEnd() error {
	tail, err := h.content.zipTail()
	if err != nil || !bytes.Contains(tail, zipEndMagic) {
		return err
	}
	at := h.content.size - int64(len(tail)-bytes.LastIndex(tail, zipEndMagic))
	if !slices.ContainsFunc(h.left, func(s span) bool { return s.start <= at && at < s.end }) {
		return nil
	}
	if h.adopt(&format{name: "zip", read: (*archive).readZipByItsEnd}, span{0, h.content.size}) {
		h.left, h.ownBytes = overlap(h.left, h.todo), true
	}
	return nil
}

// overlap returns what two lists of disjoint spans have in common. b is in order.
func overlap(a, b []span) (both []span) {
	slices.SortFunc(a, byStart)
	for len(a) > 0 && len(b) > 0 {
		if s := (span{max(a[0].start, b[0].start), min(a[0].end, b[0].end)}); s.start < s.end {
			both = append(both, s)
		}
		if a[0].end < b[0].end {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}
