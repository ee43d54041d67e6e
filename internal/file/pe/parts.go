package pe

import (
	"bytes"
	"cmp"
	"debug/pe"
	"slices"
	"strconv"
	"strings"

	"github.com/malgrain/malgrain/result"
)

// maxName bounds a section's long name, in bytes.
const maxName = 32

// A Kind says what a part of a file holds.
type Kind string

// The kinds of part, as result.PartKinds lists them.
const (
	Headers  Kind = result.HeadersPart
	Code     Kind = result.CodePart
	Writable Kind = result.WritablePart
	ReadOnly Kind = result.ReadOnlyPart
	Overlay  Kind = result.OverlayPart
)

// A Part is bytes Start to End-1 of a file. Its Name is the file's own text, and may be anything.
type Part struct {
	Name       string
	Kind       Kind
	Start, End int64
}

// ImageEnd returns where the headers and sections claim to end. A file that is shorter is truncated.
func (f *File) ImageEnd() int64 {
	end := f.entryAt(int(f.NumberOfSections))
	for i := range f.Sections {
		end = max(end, f.Sections[i].End)
	}
	return end
}

// Trailers returns the parts that a header claims after the sections, in the file's order: the COFF symbol
// table and the certificate. They belong to the program, but are not loaded. They may reach past the file's end.
func (f *File) Trailers() (trailers []Part) {
	image := f.ImageEnd()
	if start := int64(f.PointerToSymbolTable); start >= image {
		names := cursor(f.longNames())
		trailers = append(trailers, Part{"symbols", ReadOnly, start, f.longNamesAt() + int64(names.u32())})
	}
	if c := f.CertificateSpan(); c.End > c.Start && c.Start >= image {
		trailers = append(trailers, Part{"certificate", ReadOnly, c.Start, c.End})
	}
	return byStart(trailers)
}

// Parts divides a file of size bytes, in order. Sections that take no room in it are left out. In a hostile file they may overlap.
func (f *File) Parts(size int64) []Part {
	var parts []Part
	covered := min(f.ImageEnd(), size)
	headers := covered
	for i := range f.Sections {
		if s := &f.Sections[i]; s.Start < min(s.End, size) {
			parts = append(parts, Part{f.SectionName(s), s.Kind(), s.Start, min(s.End, size)})
			headers = min(headers, s.Start)
		}
	}
	if headers > 0 {
		parts = append(parts, Part{"headers", Headers, 0, headers})
	}
	for _, trailer := range f.Trailers() {
		trailer.End = min(trailer.End, size)
		if trailer.Start >= trailer.End {
			continue
		}
		if trailer.Start >= covered+certificateAlignment {
			parts = append(parts, Part{"overlay", Overlay, covered, trailer.Start})
		}
		parts = append(parts, trailer)
		covered = max(covered, trailer.End)
	}
	if covered < size {
		parts = append(parts, Part{"overlay", Overlay, covered, size})
	}
	return byStart(parts)
}

func byStart(parts []Part) []Part {
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(a.Start, b.Start) })
	return parts
}

func (f *File) longNamesAt() int64 {
	return int64(f.PointerToSymbolTable) + pe.COFFSymbolSize*int64(f.NumberOfSymbols)
}

// longNames returns the string table, which follows the symbols and starts with its length.
func (f *File) longNames() []byte {
	if f.PointerToSymbolTable == 0 {
		return nil
	}
	return from(f.data, f.longNamesAt())
}

// SectionName looks up a name such as /4 in the string table, if that is there.
func (f *File) SectionName(s *Section) string {
	name := untilZero(s.Name[:])
	digits, isLong := strings.CutPrefix(name, "/")
	if !isLong {
		return name
	}
	if at, err := strconv.ParseUint(digits, 10, 32); err == nil {
		return cmp.Or(untilZero(from(f.longNames(), int64(at))), name)
	}
	return name
}

// SectionNamed returns the first section that has a name of up to eight bytes, or nil.
func (f *File) SectionNamed(name string) *Section {
	var padded [8]byte
	copy(padded[:], name)
	for i := range f.Sections {
		if f.Sections[i].Name == padded {
			return &f.Sections[i]
		}
	}
	return nil
}

func untilZero(text []byte) string {
	text, _, _ = bytes.Cut(text[:min(len(text), maxName)], []byte{0})
	return string(text)
}

// Kind says what a section holds, by its flags.
func (s *Section) Kind() Kind {
	switch {
	case s.Characteristics&(pe.IMAGE_SCN_CNT_CODE|pe.IMAGE_SCN_MEM_EXECUTE) != 0:
		return Code
	case s.Characteristics&pe.IMAGE_SCN_MEM_WRITE != 0:
		return Writable
	}
	return ReadOnly
}
