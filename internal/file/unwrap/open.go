package unwrap

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
)

// An Outcome says what a file turned out to be.
type Outcome struct {
	// Archive says that it was opened, or that files were found in it. Its members were visited.
	Archive bool
	// OwnBytes marks an archive that must be judged as a sample too, as its members do not account for it: a program,
	// a package, one with content outside its members, or one that is empty or damaged. Err may be set as well:
	// judge it and keep the graver verdict, or a broken header would hide a known sample.
	OwnBytes bool
	// Package marks a program or a document, such as an APK, whose members are only its parts.
	Package bool
	// Packer marks the stub of a packer or an installer, whose own looks are no evidence.
	Packer bool
	// Format names the format that it was opened or recognised as. It is empty for a plain file, even with carved members.
	Format string
	// Unopened names a wrapper in it that was recognised but not opened, or not wholly. That is no Err.
	Unopened string
	// Unexplained counts the bytes of an archive, or of a PE file's overlay, that are no member's and no padding.
	// A certificate and symbols are explained.
	Unexplained int64
	// Err is why some or all members were not visited.
	Err error
}

// errNotArchive is a format's finding that the file only looked like one.
var errNotArchive = errors.New("not an archive")

// Open visits the members of content in order: those that its format lists, and then those found in the rest of it.
// visit may call Open for a member.
func (s *Session) Open(name string, content Content, visit func(Member)) Outcome {
	s.depth++
	defer func() { s.depth-- }()
	s.earned += probeShare * content.size
	h := &host{archive: archive{Session: s, name: name, content: content, visit: visit}}
	err := h.open()
	o := h.outcome
	o.Err = cmp.Or(s.Context.Err(), o.Err, err)
	o.Archive = o.Archive || h.visited || o.Err != nil
	o.OwnBytes = o.Archive && s.Context.Err() == nil && (!h.isContainer || h.ownBytes || o.Unexplained > maxSlack)
	return o
}

// A host is the state of opening one file, in which any number of archives and programs may lie.
type host struct {
	archive
	outcome     Outcome
	isContainer bool    // it starts with an archive, which may account for all of it
	program     program // what it starts with, if that is a program
	todo        []span  // still to search
	left        []span  // searched, and no member's
	search
}

func (h *host) open() error {
	if h.todo = h.content.unvisited; h.todo == nil {
		head, err := h.content.window(0, headSize)
		if err != nil {
			return err
		}
		whole := span{0, h.content.size}
		if !h.adoptFirst(head, whole) {
			h.todo = []span{whole}
		}
	}
	if errors.Is(h.outcome.Err, ErrLimit) {
		return nil
	}
	if !h.isContainer {
		h.program = h.programAt(span{0, h.content.size})
	}
	if h.WrappersOnly {
		h.left = h.todo
	} else if err := h.carve(); err != nil {
		return err
	}
	return h.countUnexplained()
}

func (h *host) adoptFirst(head []byte, whole span) bool {
	for i := range formats {
		if f := &formats[i]; f.startsFile(head) && h.adopt(f, whole) {
			return true
		}
	}
	return false
}

// adopt reads an archive that starts s, whose members become the host's own, and leaves the rest of s to be searched.
// It reports false if there is no such archive.
func (h *host) adopt(f *format, s span) bool {
	a, err := h.readAs(f, s, h.visit)
	o := &h.outcome
	if errors.Is(err, errNotArchive) {
		return false
	}
	if !a.nameless {
		o.Format, o.Package = cmp.Or(o.Format, f.name), o.Package || a.isPackage
		o.Packer = o.Packer || f.packer && !h.carvedFromOverlay
	}
	if h.WrappersOnly && a.isPackage && !a.visited {
		return false
	}
	if a.declined || errors.Is(err, ErrNotOpened) {
		o.Unopened, a.ownBytes = cmp.Or(o.Unopened, f.name), true
	}
	if !errors.Is(err, ErrNotOpened) {
		o.Archive, o.Err = true, cmp.Or(o.Err, err)
	}
	h.visited = h.visited || a.visited
	h.isContainer = h.isContainer || s.start == 0 && o.Archive && f.place != wholeProgram
	// An archive with nothing in it must not pass as one in which nothing was found.
	h.ownBytes = h.ownBytes || a.ownBytes || a.isPackage || a.nameless || err == nil && !a.visited || errors.Is(err, ErrDamaged)

	if f.place == wholeProgram && a.end == 0 {
		h.todo = append(h.todo, s)
		return true
	}
	for _, gap := range a.unaccounted(err) {
		h.todo = append(h.todo, span{s.start + gap.start, s.start + gap.end})
	}
	h.archiveEnd = max(h.archiveEnd, s.start+a.end)
	return true
}

// readAs runs a format's reader on s.
func (h *host) readAs(f *format, s span, visit func(Member)) (*archive, error) {
	a := &archive{Session: h.Session, name: h.name, format: f.name, content: h.content.part(s), origin: s.start, wasFound: h.chunk != nil, visit: visit}
	err := f.read(a)
	a.end = min(a.end, a.content.size)
	return a, err
}

// unaccounted lists, in order, the bytes that are no member's, given how the reading ended.
func (a *archive) unaccounted(err error) (gaps []span) {
	end := a.end
	if end == 0 && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNotOpened) {
		end = a.content.size
	}
	all := append(slices.Clone(a.gaps), span{end, a.content.size})
	slices.SortFunc(all, byStart)
	for _, s := range all {
		switch last := len(gaps) - 1; {
		case s.start >= s.end:
		case last >= 0 && s.start <= gaps[last].end:
			gaps[last].end = max(gaps[last].end, s.end)
		default:
			gaps = append(gaps, s)
		}
	}
	return gaps
}

func byStart(a, b span) int { return cmp.Compare(a.start, b.start) }

// countUnexplained measures what is left of an archive, or of a PE file's overlay.
func (h *host) countUnexplained() error {
	var explained []span
	if h.program.pe != nil {
		explained = h.program.explained(h)
	} else if !h.isContainer {
		return nil
	}
	explained = append(explained, span{h.content.size, h.content.size})
	for _, s := range h.left {
		for _, e := range explained {
			count, err := h.countData(span{s.start, min(s.end, e.start)})
			if err != nil {
				return err
			}
			h.outcome.Unexplained += count
			h.ownBytes = h.ownBytes || count > 0 && s.start >= h.archiveEnd
			s.start = max(s.start, e.end)
		}
	}
	return nil
}

// countData counts the bytes of s that are not padding: neither blocks of one value nor, at its end, a few zeros.
func (h *host) countData(s span) (count int64, err error) {
	const blockSize = 64
	for at := s.start; at < s.end; at += chunkSize {
		chunk, err := h.content.windowIn(&h.buffer, at, min(chunkSize, s.end-at))
		if err := cmp.Or(err, h.Context.Err()); err != nil {
			return 0, err
		}
		for block := range slices.Chunk(chunk, blockSize) {
			if !bytes.Equal(block[1:], block[:len(block)-1]) || len(block) < blockSize && block[0] != 0 {
				count += int64(len(block))
			}
		}
	}
	return count, nil
}
