package archive

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// A Ledger accounts for an archive's bytes. Its reader claims those of its structure and of its members.
// All others are searched for programs and archives, and count as unexplained.
type Ledger struct {
	explained []Span
	// Gaps are bytes that are unexplained whatever was claimed. They may overlap.
	Gaps []Span
	// Unplaced counts unexplained bytes that have no place in the file, such as those in a compressed index.
	Unplaced int64
}

// Explain claims bytes start to end-1 as structure, or as a member's data.
func (l *Ledger) Explain(start, end int64) {
	last := len(l.explained) - 1
	if last >= 0 && l.explained[last].End == start {
		l.explained[last].End = max(start, end)
	} else if start < end {
		l.explained = append(l.explained, Span{start, end})
	}
}

// ExplainExtents is Explain for each of the pieces.
func (l *Ledger) ExplainExtents(pieces ...Extent) {
	for _, piece := range pieces {
		l.Explain(piece.Start, piece.End())
	}
}

// NoteGap takes back a claim, as for input that is left after the end of a compressed stream.
func (l *Ledger) NoteGap(start, end int64) {
	if start < end {
		l.Gaps = append(l.Gaps, Span{start, end})
	}
}

// ExplainField claims a part of the structure that may hold anything, such as a comment, if it is too small to hide
// a file in: it has at most MaxSlack bytes beside zeros and the name that belongs there.
func (a *Archive) ExplainField(start, end int64, name string) {
	room := FieldRoom(name)
	if end-start <= room || a.CountNonZero(Span{start, end}, room) <= room {
		a.Explain(start, end)
	}
}

// ExplainOpaque claims a part of the structure that its reader does not parse, such as a signature, unless a program
// or an archive starts in it.
func (a *Archive) ExplainOpaque(part Extent) {
	data, err := a.LoadExtents(part)
	if err == nil && !a.IsProgramOrArchive(data) {
		a.ExplainExtents(part)
	}
}

// FieldRoom is how many bytes a header has reason to take beside its fixed fields. It may hold the name a second
// time, in another encoding.
func FieldRoom(name string) int64 {
	if len(name) > MaxNameLength || strings.Contains(name, "\x00") {
		return MaxSlack
	}
	return int64(MaxSlack + len(name) + min(len(name), MaxSlack))
}

// CountNonZero counts the bytes of s that are not zero, until they are more than enough. It counts unreadable ones too.
func (a *Archive) CountNonZero(s Span, enough int64) (count int64) {
	chunk := make([]byte, min(max(s.End-s.Start, 0), 32<<10))
	for at := s.Start; at < s.End && count <= enough; at += int64(len(chunk)) {
		chunk = chunk[:min(int64(len(chunk)), s.End-at)]
		n, _ := a.ReadAt(chunk, at)
		count += int64(len(chunk) - bytes.Count(chunk[:n], []byte{0}))
	}
	return count
}

// Unexplained lists the bytes that are not accounted for, in order.
func (a *Archive) Unexplained() []Span {
	size := a.Content.Size
	unclaimed := slices.Clone(a.Gaps)
	at := int64(0)
	for _, s := range joined(a.explained, size) {
		unclaimed = append(unclaimed, Span{at, s.Start})
		at = s.End
	}
	return joined(append(unclaimed, Span{at, size}), size)
}

// joined returns the bytes that spans cover of the first size, as spans that are in order and do not touch.
func joined(spans []Span, size int64) (all []Span) {
	for _, s := range slices.SortedFunc(slices.Values(spans), ByStart) {
		s = Span{max(s.Start, 0), min(s.End, size)}
		last := len(all) - 1
		switch {
		case s.Start >= s.End:
		case last >= 0 && s.Start <= all[last].End:
			all[last].End = max(all[last].End, s.End)
		default:
			all = append(all, s)
		}
	}
	return all
}

// ByStart orders spans.
func ByStart(a, b Span) int { return cmp.Compare(a.Start, b.Start) }
