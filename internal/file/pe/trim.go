package pe

import (
	"bytes"
	"debug/pe"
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
	end := min(f.End(), size)
	covered := f.tableEnd()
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
	if size-end >= sectorSize { // less sways nothing, and with it the file still has the features of its plot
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
	used, tableEnd := f.lastUsed()
	if used < 0 {
		return 0
	}
	s := &f.Sections[used]
	last := len(f.Sections) - 1
	start := s.End
	switch {
	case tableEnd > 0: // a linker puts resources and relocations last
		start = min(start, s.Start+alignUp(tableEnd, sectorSize))
	case used < last: // code may refer to its data sections, so only the very last is in doubt
		start = f.Sections[last].Start
	}
	end := min(f.End(), int64(len(f.data)))
	if start <= f.tableEnd() || float64(end-start) < minAdditionShare*float64(end) {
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
		isUsedWhole := holds(f.Optional.AddressOfEntryPoint) || s.Name[0] == '/' || section == 0
		for i, d := range f.Optional.DataDirectory {
			switch {
			case !holds(d.VirtualAddress) || i == pe.IMAGE_DIRECTORY_ENTRY_SECURITY:
			case i == pe.IMAGE_DIRECTORY_ENTRY_RESOURCE || i == pe.IMAGE_DIRECTORY_ENTRY_BASERELOC:
				tableEnd = max(tableEnd, int64(d.VirtualAddress-s.VirtualAddress)+int64(d.Size))
			default:
				isUsedWhole = true
			}
		}
		if isUsedWhole {
			return section, 0
		}
		if tableEnd > 0 {
			return section, tableEnd
		}
	}
	return -1, 0
}
