package pe

import (
	"bytes"
	"cmp"
	"debug/pe"
	"slices"
	"sort"
)

const (
	// minPadding is the shortest repetition that counts as padding. A lower one would alter more honest programs,
	// and a higher one would let more padding through to sway a verdict.
	minPadding = 16 << 10
	// minPaddingOfSmall applies instead where that is a third of the file. It is over a page, which alignment alone can leave empty.
	minPaddingOfSmall = pageSize + 2*sectorSize
	// minAdditionShare of a file must lie in what could have been added at its end, before it is worth judging without that.
	minAdditionShare = 0.3
	// certificateAlignment is how far a trailer may start from what it follows.
	certificateAlignment = 8
)

// Offsets of fields from the signature, or from the start of an entry of the section table.
const (
	sectionCountField, timestampField, symbolsField = 6, 8, 12
	imageSizeField, checksumField                   = OptionalOffset + 56, OptionalOffset + 64
	virtualSizeField, rawSizeField, rawPointerField = 8, 16, 20
)

// A Span is bytes Start to End-1 of a file.
type Span struct{ Start, End int64 }

// End returns where the program claims to end: after its sections, and the trailers that follow them directly. The rest is its overlay.
func (f *File) End() int64 {
	end := f.ImageEnd()
	for _, trailer := range f.Trailers() {
		if trailer.Start < alignUp(end, sectorSize)+certificateAlignment {
			end = max(end, trailer.End)
		}
	}
	return end
}

// Filler returns what lies in a file but is no part of its program, in order: padding, long gaps between sections, and the overlay.
func (f *File) Filler() []Span {
	size := int64(len(f.data))
	end, covered := min(f.End(), size), f.TableAt+SectionEntrySize*int64(len(f.Sections))
	least := min(max(end/3, minPaddingOfSmall), minPadding)
	var filler []Span
	for _, part := range f.Parts(end) {
		if part.Kind == Headers {
			continue
		}
		if start := alignUp(covered, sectorSize); part.Start-start >= least {
			filler = append(filler, Span{start, part.Start &^ (sectorSize - 1)})
		}
		filler = appendRepeats(filler, f.data[:part.End], max(part.Start, covered), least)
		covered = max(covered, part.End)
	}
	if end < size {
		filler = append(filler, Span{end, size})
	}
	return filler
}

// appendRepeats adds each run of at least so many bytes, from start on, in which whole sectors are all the same.
func appendRepeats(runs []Span, data []byte, start, least int64) []Span {
	for at := alignUp(start, sectorSize); at+least <= int64(len(data)); {
		end := at + sectorSize
		for end+sectorSize <= int64(len(data)) && bytes.Equal(data[at:][:sectorSize], data[end:][:sectorSize]) {
			end += sectorSize
		}
		if end-at >= least {
			runs = append(runs, Span{at, end})
		}
		at = end
	}
	return runs
}

// Addition returns where a sizeable tail starts that could have been added to a finished program without breaking it: trailers, and
// last sections or their ends that the headers do not refer to. It returns 0 if there is none.
func (f *File) Addition() int64 {
	used, isTable := f.lastUsed()
	if used < 0 {
		return 0
	}
	s, last := &f.Sections[used], len(f.Sections)-1
	start := s.End
	switch {
	case isTable > 0: // a linker puts resources and relocations last
		start = min(start, s.Start+alignUp(isTable, sectorSize))
	case used < last: // code may refer to its data sections, so only the very last is in doubt
		start = f.Sections[last].Start
	}
	end := min(f.End(), int64(len(f.data)))
	if start <= f.TableAt+SectionEntrySize*int64(len(f.Sections)) || float64(end-start) < minAdditionShare*float64(end) {
		return 0
	}
	return start
}

// lastUsed returns the last section that holds the entry point, a data directory or debugging information, or else the first.
// If that is the resources or the relocations, it also returns how far into the section they reach.
func (f *File) lastUsed() (section int, tableEnd int64) {
	for section = len(f.Sections) - 1; section >= 0; section-- {
		s := &f.Sections[section]
		holds := func(address uint32) bool {
			return address >= s.VirtualAddress && address-s.VirtualAddress < max(s.VirtualSize, s.SizeOfRawData)
		}
		other := holds(f.Optional.AddressOfEntryPoint) || s.Name[0] == '/' || section == 0
		for i, d := range f.Optional.DataDirectory {
			switch {
			case !holds(d.VirtualAddress) || i == pe.IMAGE_DIRECTORY_ENTRY_SECURITY:
			case i == pe.IMAGE_DIRECTORY_ENTRY_RESOURCE || i == pe.IMAGE_DIRECTORY_ENTRY_BASERELOC:
				tableEnd = max(tableEnd, int64(d.VirtualAddress-s.VirtualAddress)+int64(d.Size))
			default:
				other = true
			}
		}
		if other {
			return section, 0
		} else if tableEnd > 0 {
			return section, tableEnd
		}
	}
	return -1, 0
}

// Without returns the file less some spans, which lie past the section table, with headers that say so.
// Where only an overlay goes, the result shares the file's memory.
func (f *File) Without(spans []Span) []byte {
	spans = merged(spans)
	claimed := f.End()
	for i := range f.Sections {
		claimed = max(claimed, int64(f.Sections[i].PointerToRawData)+int64(f.Sections[i].SizeOfRawData)-minPadding)
	}
	if len(spans) == 0 {
		return f.data
	} else if spans[0].Start >= claimed {
		return f.data[:spans[0].Start]
	}
	gone := make([]int64, len(spans)+1) // before each span
	for i, s := range spans {
		gone[i+1] = gone[i] + s.End - s.Start
	}
	out, kept := make([]byte, 0, int64(len(f.data))-gone[len(spans)]), int64(0)
	for _, s := range spans {
		out, kept = append(out, f.data[kept:s.Start]...), s.End
	}
	out = append(out, f.data[kept:]...)
	f.moveHeaders(out, func(offset int64) uint32 {
		next := sort.Search(len(spans), func(i int) bool { return spans[i].End > offset })
		if next < len(spans) {
			offset = min(offset, spans[next].Start)
		}
		return uint32(offset - gone[next])
	})
	return out
}

func merged(spans []Span) (union []Span) {
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.Start, b.Start) }) {
		if last := len(union) - 1; last >= 0 && s.Start <= union[last].End {
			union[last].End = max(union[last].End, s.End)
		} else {
			union = append(union, s)
		}
	}
	return union
}

// moveHeaders rewrites the headers in out, in which the file's offsets have moved.
func (f *File) moveHeaders(out []byte, moved func(offset int64) uint32) {
	put := func(at int64, value uint32) {
		if at+4 <= int64(len(out)) {
			le.PutUint32(out[at:], value)
		}
	}
	count := len(f.Sections)
	for i, s := range slices.Backward(f.Sections) {
		entry, start := f.TableAt+int64(i)*SectionEntrySize, int64(s.PointerToRawData)
		size := moved(start+int64(s.SizeOfRawData)) - moved(start)
		put(entry+rawPointerField, moved(start))
		put(entry+rawSizeField, size)
		if i < count-1 || size == s.SizeOfRawData {
			continue
		}
		// Only the last section can have grown in memory too.
		inMemory := min(s.VirtualSize, max(size, s.VirtualSize-min(s.VirtualSize, s.SizeOfRawData-size)))
		put(entry+virtualSizeField, inMemory)
		if size == 0 && i > 0 {
			clear(out[entry:][:SectionEntrySize])
			count, inMemory = i, 0
			le.PutUint16(out[f.HeaderAt+sectionCountField:], uint16(count))
		}
		put(f.HeaderAt+imageSizeField, s.VirtualAddress+uint32(alignUp(int64(inMemory), max(int64(f.Optional.SectionAlignment), 1))))
	}
	put(f.HeaderAt+symbolsField, moved(int64(f.PointerToSymbolTable)))
	if d := f.Optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_SECURITY]; d.Size > 0 {
		start, end := moved(int64(d.VirtualAddress)), moved(int64(d.VirtualAddress)+int64(d.Size))
		if start == end {
			start, end = 0, 0
		}
		put(f.certificateField(), start)
		put(f.certificateField()+4, end-start)
	}
}

func (f *File) certificateField() int64 {
	directories := int64(96)
	if f.Is64() {
		directories += 16
	}
	return f.HeaderAt + OptionalOffset + directories + 8*pe.IMAGE_DIRECTORY_ENTRY_SECURITY
}
