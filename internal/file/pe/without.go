package pe

import (
	"cmp"
	"slices"
	"sort"
)

// Without returns the file less some spans, which lie past the section table, with headers that say so.
// Where only an overlay goes, the result shares the file's memory.
func (f *File) Without(spans []Span) []byte {
	spans = merged(spans)
	if len(spans) == 0 {
		return f.data
	}
	claimed := f.End()
	for i := range f.Sections {
		claimed = max(claimed, int64(f.Sections[i].PointerToRawData)+int64(f.Sections[i].SizeOfRawData)-minPadding)
	}
	if spans[0].Start >= claimed {
		return f.data[:spans[0].Start]
	}
	gone := make([]int64, len(spans)+1) // before each span
	for i, s := range spans {
		gone[i+1] = gone[i] + s.End - s.Start
	}
	out := make([]byte, 0, int64(len(f.data))-gone[len(spans)])
	kept := int64(0)
	for _, s := range spans {
		out = append(out, f.data[kept:s.Start]...)
		kept = s.End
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
		entry := f.entryAt(i)
		start := int64(s.PointerToRawData)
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
			count = i
			inMemory = 0
			le.PutUint16(out[f.HeaderAt+sectionCountField:], uint16(count))
		}
		put(f.HeaderAt+imageSizeField, s.VirtualAddress+f.pages(int64(inMemory)))
	}
	put(f.HeaderAt+symbolsField, moved(int64(f.PointerToSymbolTable)))
	if c := f.CertificateSpan(); c.End > c.Start {
		start, end := moved(c.Start), moved(c.End)
		if start == end {
			start, end = 0, 0
		}
		put(f.certificateField(), start)
		put(f.certificateField()+4, end-start)
	}
}
