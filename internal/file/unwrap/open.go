// Package unwrap finds the files inside a file, in memory, treating every byte as hostile.
//
// A format of the registry in formats.go lists the members of a file that starts with it. The bytes that this leaves
// unaccounted for, which are all of a plain file's, are then searched for programs and archives.
// Each format has a package in this folder, and package archive holds what their readers share.
package unwrap

import (
	"cmp"
	"errors"
	"slices"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
	"github.com/malgrain/malgrain/internal/file/unwrap/ole"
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
	// Unexplained counts the bytes of an archive, a package or a PE file's overlay that are no member's, no padding
	// and no part of the format's structure. A certificate and symbols are explained.
	Unexplained int64
	// Password is the one that opened it, if it is a PDF or an Office file. It is never to be shown.
	Password string
	// PasswordFromMail says that a word of the mail around it opened it.
	PasswordFromMail bool
	// Err is why some or all members were not visited.
	Err error
}

// Open visits the members of content in order: those that its format lists, and then those found in the rest of it.
// visit may call Open for a member.
func Open(s *archive.Session, name string, content archive.Content, visit func(archive.Member)) Outcome {
	s.IsProgramOrArchive = holdsProgramOrArchive
	s.Depth++
	defer func() { s.Depth-- }()
	s.Earned += probeShare * content.Size
	h := &host{Archive: archive.Archive{Session: s, Name: name, Content: content, Visit: visit}}
	err := h.open()
	o := h.outcome
	o.Unexplained += h.Unplaced
	o.Password = h.Password
	o.PasswordFromMail = h.PasswordFromMail
	o.Err = cmp.Or(s.Context.Err(), o.Err, err)
	o.Archive = o.Archive || h.Visited || o.Err != nil
	isOnlyItsMembers := h.isContainer && !h.OwnBytes && o.Unexplained == 0
	o.OwnBytes = o.Archive && !isOnlyItsMembers && s.Context.Err() == nil
	return o
}

// A host is the state of opening one file, in which any number of archives and programs may lie.
type host struct {
	archive.Archive
	outcome     Outcome
	isContainer bool           // it starts with an archive, which may account for all of it
	program     program        // what it starts with, if that is a program
	todo        []archive.Span // still to search
	left        []archive.Span // searched, and no member's
	search
}

func (h *host) open() error {
	h.todo = h.Content.Unvisited
	if h.todo == nil {
		head, err := h.Content.Window(0, archive.HeadSize)
		if err != nil {
			return err
		}
		whole := archive.Span{End: h.Content.Size}
		if !h.adoptFirst(head, whole) {
			h.todo = []archive.Span{whole}
		}
	}
	if errors.Is(h.outcome.Err, archive.ErrLimit) {
		return nil
	}
	if !h.isContainer {
		h.program = h.programAt(archive.Span{End: h.Content.Size})
	}
	if h.WrappersOnly {
		h.left = h.todo
	} else if err := h.carve(); err != nil {
		return err
	}
	return h.countUnexplained()
}

func (h *host) adoptFirst(head []byte, whole archive.Span) bool {
	for i := range formats {
		if f := &formats[i]; f.StartsFile(head) && h.adopt(f, whole) {
			return true
		}
	}
	return false
}

// adopt reads an archive that starts s, whose members become the host's own, and leaves the rest of s to be searched.
// It reports false if there is no such archive.
func (h *host) adopt(f *archive.Format, s archive.Span) bool {
	a, err := h.readAs(f, s, h.Visit)
	if errors.Is(err, archive.ErrNotArchive) {
		return false
	}
	if !a.Nameless {
		h.nameAs(f, a.FormatName)
		h.outcome.Package = h.outcome.Package || a.IsPackage
	}
	if h.WrappersOnly && a.IsPackage && !a.Visited {
		return false
	}
	h.takeOutcome(f, a, err)
	if isRefusal(err) && f.Place != archive.WholeProgram {
		a.Explain(0, cmp.Or(a.End, a.Content.Size))
	}
	if a.WasFound { // it must not be found again
		a.Explain(f.MagicAt, f.MagicAt+int64(len(f.Magic)))
	}
	for _, gap := range a.Unexplained() {
		h.todo = append(h.todo, archive.Span{Start: s.Start + gap.Start, End: s.Start + gap.End})
	}
	h.archiveEnd = max(h.archiveEnd, s.Start+a.End)
	return true
}

// nameAs gives the host the name of a format, unless it has one.
func (h *host) nameAs(f *archive.Format, name string) {
	h.outcome.Format = cmp.Or(h.outcome.Format, name)
	if f.Packer && !h.carvedFromOverlay {
		h.outcome.Packer = true
	}
}

// takeOutcome makes the host's own what a reader found, and the error that it returned.
func (h *host) takeOutcome(f *archive.Format, a *archive.Archive, err error) {
	o := &h.outcome
	isOpened := !errors.Is(err, archive.ErrNotOpened)
	if isOpened {
		o.Archive = true
		o.Err = cmp.Or(o.Err, err)
	}
	if a.Declined || !isOpened {
		o.Unopened = cmp.Or(o.Unopened, f.Name)
		h.OwnBytes = true
	}
	if a.Origin == 0 && o.Archive && f.Place != archive.WholeProgram {
		h.isContainer = true
	}
	isEmpty := err == nil && !a.Visited // which must not pass as an archive in which nothing was found
	if a.OwnBytes || a.IsPackage || a.Nameless || isEmpty || errors.Is(err, archive.ErrDamaged) {
		h.OwnBytes = true
	}
	h.Visited = h.Visited || a.Visited
	h.Unplaced += a.Unplaced
	h.PasswordFromMail = h.PasswordFromMail || a.PasswordFromMail
	if f.Name == ole.Format.Name { // an archive may have a password for each member
		h.Password = a.Password
	}
	if a.IsOnePiece != nil {
		h.IsOnePiece = a.IsOnePiece
	}
}

// readAs runs a format's reader on s.
func (h *host) readAs(f *archive.Format, s archive.Span, visit func(archive.Member)) (*archive.Archive, error) {
	a := &archive.Archive{Session: h.Session, Name: h.Name, FormatName: f.Name, Content: h.Content.Part(s), Origin: s.Start, WasFound: h.chunk != nil, Visit: visit}
	err := f.Read(a)
	a.End = min(a.End, a.Content.Size)
	return a, err
}

// isRefusal reports an error, such as for a limit or a password, that says nothing against the archive's structure.
func isRefusal(err error) bool {
	return err != nil && !errors.Is(err, archive.ErrDamaged) && !errors.Is(err, archive.ErrNotOpened)
}

// countUnexplained measures what is left of an archive, or of a PE file's overlay.
func (h *host) countUnexplained() error {
	var explained []archive.Span
	if h.program.pe != nil {
		explained = h.program.explained(h)
	} else if !h.isContainer && h.Content.Unvisited == nil {
		return nil
	}
	explained = append(explained, archive.Span{Start: h.Content.Size, End: h.Content.Size})
	for _, s := range h.left {
		for _, e := range explained {
			count, err := h.countData(archive.Span{Start: s.Start, End: min(s.End, e.Start)})
			if err != nil {
				return err
			}
			h.outcome.Unexplained += count
			s.Start = max(s.Start, e.End)
		}
	}
	return nil
}

// countData counts the bytes of s that are not padding: neither blocks of one value nor, at its end, a few zeros.
func (h *host) countData(s archive.Span) (count int64, err error) {
	const blockSize = 64
	for at := s.Start; at < s.End; at += chunkSize {
		chunk, err := h.Content.WindowIn(&h.buffer, at, min(chunkSize, s.End-at))
		if err := cmp.Or(err, h.Context.Err()); err != nil {
			return 0, err
		}
		for block := range slices.Chunk(chunk, blockSize) {
			if !archive.IsPadding(block) || len(block) < blockSize && block[0] != 0 {
				count += int64(len(block))
			}
		}
	}
	return count, nil
}
