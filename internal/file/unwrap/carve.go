package unwrap

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/base/kernel"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/encoded"
	"github.com/malgrain/malgrain/internal/file/unwrap/pdf"
	"github.com/malgrain/malgrain/internal/file/unwrap/zip"
)

var le = binary.LittleEndian

// chunkSize is how much is searched between two looks at the context. It fits the processor's second cache.
const chunkSize = 256 << 10

// maxInstallers is how many installers' headers are tried behind one program. A stub reads only one.
const maxInstallers = 4

var errFalseStarts = fmt.Errorf("%w of false starts of programs and archives in a file", archive.ErrLimit)

var magics = func() *kernel.Magics {
	all := []string{peMagic, elfMagic}
	for _, f := range formats {
		if f.Magic != "" {
			all = append(all, f.Magic)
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
// Unless the file is a program, it also looks for encoded ones.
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
	if h.outcome.Format == "" && h.Content.Unvisited == nil {
		if err := h.zipByItsEnd(); err != nil {
			return err
		}
	}
	if h.program.imageEnd > 0 {
		return nil
	}
	return encoded.Search(&h.Archive, h.left...)
}

func (h *host) searchPDF() error {
	if h.isContainer || h.Content.Unvisited != nil {
		return nil
	}
	err := pdf.Search(&h.Archive)
	if errors.Is(err, ErrPassword) { // its bytes are still searched
		h.outcome.Err = cmp.Or(h.outcome.Err, err)
		return nil
	}
	return err
}

func (h *host) searchSpan(s archive.Span) error {
	h.chunk = nil // it may reach past s
	for at := s.Start; at+kernel.MagicLength <= s.End; {
		if at >= h.chunkAt+chunkSize || h.chunk == nil {
			var err error
			h.chunkAt = at
			h.chunk, err = h.Content.WindowIn(&h.buffer, at, min(chunkSize+archive.HeadSize, s.End-at))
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
		case found.End > at:
			h.left = append(h.left, archive.Span{Start: s.Start, End: found.Start})
			s.Start, at = found.End, found.End
		case h.Wasted > h.Earned+probeAllowance:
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
	length = min(length, h.Content.Size-at)
	if within := at - h.chunkAt; within >= 0 && within+length <= int64(len(h.chunk)) {
		return h.chunk[within:][:length]
	}
	b, err := h.Content.Window(at, length)
	if h.Content.File != nil {
		h.Wasted += length
		h.readErr = cmp.Or(h.readErr, err)
	}
	return b
}

// takeAt visits what has its magic number at that offset and lies within s, and returns its extent, which may be empty.
func (h *host) takeAt(at int64, s archive.Span) (archive.Span, error) {
	here := h.chunk[at-h.chunkAt:]
	if archive.HasPrefix(here, peMagic) || archive.HasPrefix(here, elfMagic) {
		return h.takeProgram(archive.Span{Start: at, End: s.End})
	}
	for i := range formats {
		f := &formats[i]
		start := at - f.MagicAt
		if f.Magic == "" || start < s.Start || !archive.HasPrefix(here, f.Magic) {
			continue
		}
		found, err := h.takeArchive(f, archive.Span{Start: start, End: s.End})
		if err != nil || found.End > at {
			return found, err
		}
	}
	return archive.Span{}, nil
}

func (h *host) takeProgram(room archive.Span) (archive.Span, error) {
	if room.Start == 0 {
		return archive.Span{}, nil
	}
	p := h.programAt(room)
	if !p.isWorthCarving(room.End - room.Start) {
		return archive.Span{}, nil
	}
	found := archive.Span{Start: room.Start, End: min(room.Start+p.end, room.End)}
	// An installer's data stays with its stub.
	for i := range formats {
		if f := &formats[i]; f.Place == archive.InOverlay {
			if data, ok := h.probe(f, archive.Span{Start: found.End, End: room.End}); ok {
				found.End = data.End
			}
		}
	}
	h.carvedFromOverlay = h.carvedFromOverlay || found.Start >= h.program.imageEnd
	isCutShort := room.Start+p.imageEnd > room.End
	return found, h.emitCarved(found, isCutShort || h.mayBeInPieces(found))
}

// mayBeInPieces reports bytes of a disk image that are not known to be one file's.
func (h *host) mayBeInPieces(s archive.Span) bool { return h.IsOnePiece != nil && !h.IsOnePiece(s) }

func (h *host) takeArchive(f *archive.Format, room archive.Span) (archive.Span, error) {
	behindProgram := h.program.imageEnd > 0 && room.Start >= h.program.imageEnd
	if f.Place == archive.InOverlay {
		if !behindProgram || h.installers == maxInstallers {
			return archive.Span{}, nil
		}
		h.installers++
	}
	// What starts the file has been read, but for a zip's first entries that its directory leaves out.
	if room.Start == 0 && (f.Name != zip.Format.Name || room.End == h.Content.Size) {
		return archive.Span{}, nil
	}
	found, ok := h.probe(f, room)
	if !ok || room.Start == 0 && !found.nameless {
		return archive.Span{}, nil
	}
	endsFile := h.Content.Size-found.End <= zip.TailSize && !h.carvedFromOverlay
	isFirstArchive := !h.isContainer && h.archiveEnd == 0
	isSelfExtractor := f.Place == archive.AfterStub && isFirstArchive && (behindProgram || endsFile)
	isOwn := f.Place == archive.InOverlay || isSelfExtractor
	switch {
	case found.unopened:
		h.outcome.Unopened = cmp.Or(h.outcome.Unopened, f.Name)
		if isOwn {
			h.nameAs(f, f.Name)
		}
		return archive.Span{}, nil // its bytes are still searched
	case !isOwn && !found.nameless:
		return found.Span, h.emitCarved(found.Span, h.mayBeInPieces(found.Span))
	case !h.adopt(f, found.Span):
		return archive.Span{}, nil
	case errors.Is(h.outcome.Err, archive.ErrLimit):
		return archive.Span{}, h.outcome.Err
	}
	// If it ended sooner than the probe said, what follows is searched in one piece.
	last := len(h.todo) - 1
	if last >= 0 && h.todo[last].End == found.End && h.todo[last].Start > found.Start+f.MagicAt {
		found.End = h.todo[last].Start
		h.todo = h.todo[:last]
	}
	return found.Span, nil
}

func (h *host) emitCarved(s archive.Span, partial bool) error {
	size := s.End - s.Start
	h.OwnBytes = true
	if err := h.Admit(1, size); err != nil {
		return err
	}
	return h.Emit(archive.Member{Name: archive.OffsetName(s.Start), Size: size, Carved: true, Partial: partial, Unpack: func(consume archive.Consumer) error {
		return consume(h.Section(s.Start, size))
	}})
}

// zipByItsEnd opens a zip that no local header led to. Unpackers go by the end record, so they would open it.
func (h *host) zipByItsEnd() error {
	tail, err := zip.Tail(h.Content)
	if err != nil || !bytes.Contains(tail, zip.EndMagic) { // much faster than LastIndex, and most files have none
		return err
	}
	at := h.Content.Size - int64(len(tail)-bytes.LastIndex(tail, zip.EndMagic))
	if !slices.ContainsFunc(h.left, func(s archive.Span) bool { return s.Start <= at && at < s.End }) {
		return nil
	}
	if h.adopt(&zip.ByItsEnd, archive.Span{End: h.Content.Size}) {
		h.left = overlap(h.left, h.todo)
		h.OwnBytes = true
	}
	return nil
}

// overlap returns what two lists of disjoint spans have in common. b is in order.
func overlap(a, b []archive.Span) (both []archive.Span) {
	slices.SortFunc(a, archive.ByStart)
	for len(a) > 0 && len(b) > 0 {
		if s := (archive.Span{Start: max(a[0].Start, b[0].Start), End: min(a[0].End, b[0].End)}); s.Start < s.End {
			both = append(both, s)
		}
		if a[0].End < b[0].End {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}
