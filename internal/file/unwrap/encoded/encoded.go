// Package encoded finds the programs and archives that a file holds as base64 or hex, as pages, scripts and RTF do.
package encoded

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

const (
	// minStretch is how many characters of an encoding in a row start a run. Lines of base64 have 60 or more.
	minStretch = 48
	// minRun is the length of the shortest run that is decoded.
	minRun = 256
	// headSize is how much of a run is decoded to see what it holds, unless that is all padding.
	headSize = 2 << 10
	// shortHeadSize serves the readings of base64 that drop digits, which are seldom right.
	shortHeadSize = 512
	freeLongHeads = 8
	// longLine is the length from which a line may as well be a run by itself, so that the next one is examined too.
	longLine = 2 << 10

	// A file is read in chunks, each with enough of the next to decode the head of a run that starts in it.
	chunkSize = 256 << 10
	lookahead = 4 * archive.HeadSize
)

// Search emits each run in the spans that decodes to a program or an archive, or to something with one near its start.
func Search(a *archive.Archive, spans ...archive.Span) error {
	s := search{Archive: a, classes: &classes}
	start, err := a.Content.Window(0, 2)
	if err != nil {
		return err
	}
	if archive.HasPrefix(start, "\xff\xfe") || archive.HasPrefix(start, "\xfe\xff") {
		s.classes = &wideClasses
	}
	for _, span := range spans {
		for span.End-span.Start >= minRun {
			span.Start, err = s.searchChunk(span)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

type search struct {
	*archive.Archive
	classes *classTable
	buffer  []byte
	decoded []byte
	head    []byte

	passed    int // bytes of runs that held nothing
	longHeads int
}

// searchChunk takes the runs that start in the first chunk of span, and returns where to go on.
func (s *search) searchChunk(span archive.Span) (next int64, err error) {
	chunk, err := s.Content.WindowIn(&s.buffer, span.Start, min(chunkSize+lookahead, span.End-span.Start))
	if err := cmp.Or(err, s.Context.Err()); err != nil {
		return 0, err
	}
	at := 0
	for at < min(len(chunk), chunkSize) {
		skipped, possible := s.classes.indexStretch(chunk[at:min(len(chunk), chunkSize+minStretch)])
		if possible == 0 {
			return span.Start + chunkSize, nil
		}
		at += skipped
		length, found := s.examine(chunk[at:], possible)
		if found != nil {
			return s.emit(*found, archive.Span{Start: span.Start + int64(at), End: span.End})
		}
		at += length
		s.passed += length
	}
	return span.Start + int64(at), nil
}

// A reading is a way to decode a run. Other characters may be joined to its start, so some digits may have to be dropped.
type reading struct {
	*encoding
	dropped int
}

// examine returns the reading by which the run that starts text holds something or, if there is none, how much to pass over.
func (s *search) examine(text []byte, possible class) (length int, found *reading) {
	// Indentation passes for hex, and would take the first characters of what follows with it.
	indentation := len(text) - len(bytes.TrimLeft(text, whiteSpace))
	if indentation > 0 {
		return indentation, nil
	}
	for _, e := range encodings {
		if possible&e.class == 0 {
			continue
		}
		certain := e.runLength(s.classes, text, longLine)
		length = max(length, certain)
		for dropped := 0; certain >= minRun && dropped < e.groupSize; dropped++ {
			r := reading{e, dropped}
			if s.holdsSomething(r, text) {
				return 0, &r
			}
		}
	}
	return length, nil
}

// holdsSomething looks at the start of what a reading gives.
func (s *search) holdsSomething(r reading, text []byte) bool {
	size := headSize
	if r.encoding == base64 && r.dropped > 0 {
		size = shortHeadSize
	}
	head := s.decodeHead(r, text, size)
	// A disk image starts with zeros. So that a run of those is not decoded over and over, longer heads are rationed.
	if r.dropped == 0 && len(head) == size && archive.IsPadding(head) && s.longHeads <= freeLongHeads+s.passed/lookahead {
		s.longHeads++
		head = s.decodeHead(r, text, archive.HeadSize)
	}
	return s.IsProgramOrArchive(head)
}

func (s *search) decodeHead(r reading, text []byte, size int) []byte {
	const mostPerByte = 8 // characters, as in "0x4d, "
	decoded := s.decoder(r, text[:min(len(text), mostPerByte*size)])
	s.head = slices.Grow(s.head[:0], size)
	n, _ := io.ReadFull(decoded, s.head[:size]) // decoding cannot fail, and the run may be shorter
	return s.head[:n]
}

// emit hands over the run that starts room, and returns where it ends.
func (s *search) emit(r reading, room archive.Span) (end int64, err error) {
	run, release, err := s.loadRun(r.encoding, room)
	if err != nil {
		return 0, err
	}
	defer release()
	s.OwnBytes = true
	member := archive.Member{Name: archive.OffsetName(room.Start), Size: -1, Carved: true, Format: r.name}
	member.Unpack = func(consume archive.Consumer) error {
		return consume(&archive.Meter{Session: s.Session, R: s.decoder(r, run)})
	}
	return room.Start + int64(len(run)), s.EmitOne(member)
}

// loadRun reads ever more of room, until that holds all of the run that starts it.
func (s *search) loadRun(e *encoding, room archive.Span) (run []byte, release func(), err error) {
	const firstSize, growth = 16 << 10, 4
	for size := int64(firstSize); ; size *= growth {
		part := archive.Archive{Session: s.Session, Content: s.Content.Part(archive.Span{Start: room.Start, End: min(room.Start+size, room.End)})}
		text, release, err := part.LoadAll()
		if err != nil {
			return nil, nil, err
		}
		length := e.runLength(s.classes, text, math.MaxInt)
		isAll := int64(len(text)) < size || length+2*maxSeparator+minStretch < len(text)
		if isAll {
			return text[:length], release, nil
		}
		release()
	}
}
