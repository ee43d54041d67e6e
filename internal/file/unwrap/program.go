package unwrap

import (
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

const (
	peMagic  = "MZ"
	elfMagic = elf.ELFMAG

	// minCarved is the size below which a program is not carved. It has too little texture to be judged by, and honest
	// programs carry such stubs as templates.
	minCarved = 4096
	// maxCertificate is several times the largest signature met in real programs, with its chain and timestamps.
	maxCertificate = 256 << 10
)

// A program is the extent of a PE or ELF file, from its own start. The zero value is no program.
type program struct {
	imageEnd int64 // of what is loaded
	end      int64 // with the symbols and the certificate that follow at once
	pe       *pe.File
	trailers []pe.Part
}

// IsProgram reports whether data starts with the header of a PE or an ELF file.
func IsProgram(data []byte) bool {
	const headerSize = 64
	switch {
	case len(data) < headerSize:
		return false
	case archive.HasPrefix(data, peMagic):
		headerAt := int64(le.Uint32(data[headerSize-4:]))
		return headerAt < int64(len(data)) && archive.HasPrefix(data[headerAt:], "PE\x00\x00")
	}
	return archive.HasPrefix(data, elfMagic) && data[elf.EI_VERSION] == byte(elf.EV_CURRENT)
}

// IsCutShort reports whether data starts a program and ends before its image does.
func IsCutShort(data []byte) bool {
	h := &host{Archive: archive.Archive{Session: new(archive.Session), Content: archive.InMemory(data)}}
	return h.programAt(archive.Span{End: h.Content.Size}).imageEnd > h.Content.Size
}

// programAt reads the headers of the program that starts room, if one does.
func (h *host) programAt(room archive.Span) program {
	const headerSize = 64 // of DOS, and of 64-bit ELF
	if room.End-room.Start < headerSize {
		return program{}
	}
	switch header := h.peek(room.Start, headerSize); {
	case archive.HasPrefix(header, peMagic):
		return h.peAt(room, int64(le.Uint32(header[headerSize-4:])))
	case archive.HasPrefix(header, elfMagic):
		return h.elfAt(room, header)
	}
	return program{}
}

// shortDOSHeader points at the byte that follows it.
var shortDOSHeader = le.AppendUint32(append([]byte(peMagic), make([]byte, 58)...), 64)

// peAt parses the headers behind a DOS header of our own, so that a long stub need not be read.
func (h *host) peAt(room archive.Span, headerAt int64) program {
	const (
		usualHeaders = 1024
		// maxTrailerGap is a page, the most that a section's raw data is usually padded by.
		maxTrailerGap = 4096
	)
	at := room.Start + headerAt
	if at+pe.OptionalOffset > room.End || !archive.HasPrefix(h.peek(at, 4), "PE\x00\x00") {
		return program{}
	}
	parse := func(length int64) *pe.File {
		length = min(length, room.End-at)
		h.Wasted += length
		return pe.Parse(slices.Concat(shortDOSHeader, h.peek(at, length)))
	}
	f := parse(usualHeaders)
	if f == nil { // the file has changed
		return program{}
	}
	headers := f.TableAt - f.HeaderAt + pe.SectionEntrySize*int64(f.NumberOfSections)
	if headers > usualHeaders {
		f = parse(headers)
		if f == nil {
			return program{}
		}
	}
	p := program{imageEnd: max(f.ImageEnd(), headerAt+headers), pe: f, trailers: f.Trailers()}
	p.end = p.imageEnd
	for i := range p.trailers {
		t := &p.trailers[i]
		// The symbols' names start with their length, which lies outside what was parsed.
		if t.Start == int64(f.PointerToSymbolTable) && room.Start+t.End+4 <= room.End {
			t.End += int64(le.Uint32(h.peek(room.Start+t.End, 4)))
		}
		// A program that was stripped or unsigned may still point at what it has lost.
		if t.Start < p.end+maxTrailerGap && room.Start+t.End <= room.End {
			p.end = max(p.end, t.End)
		}
	}
	return p
}

// isWorthCarving leaves out what is too small to judge, and a header that no loader would take.
func (p program) isWorthCarving(room int64) bool {
	const magic32 = 0x10b
	f := p.pe
	switch {
	case min(p.end, room) < minCarved:
		return false
	case f == nil:
		return true
	case len(f.Sections) == 0 || !f.Is64() && f.Optional.Magic != magic32:
		return false
	}
	// One that claims more than is there was cut short, or is a bare header with other data for its section table.
	return p.end <= room || !slices.ContainsFunc(f.Sections, func(s pe.Section) bool { return s.VirtualAddress > f.Optional.SizeOfImage })
}

// explained lists, in order, the parts of the PE file h that are its own.
func (p program) explained(h *host) []archive.Span {
	parts := []archive.Span{{End: p.imageEnd}}
	for _, t := range p.trailers {
		if t.Start != int64(p.pe.PointerToSymbolTable) {
			t.End = h.certificateEnd(archive.Span{Start: t.Start, End: min(t.End, h.Content.Size, t.Start+maxCertificate)})
		} else if t.End > h.Content.Size {
			continue
		}
		parts = append(parts, archive.Span{Start: t.Start, End: t.End})
	}
	return parts
}

// certificateEnd returns where the signatures in a certificate table end by their own DER lengths.
// Windows ignores bytes after them, which makes that a known hiding place.
func (h *host) certificateEnd(table archive.Span) int64 {
	const entryHeader, derSequence, alignment = 8, 0x30, 8
	at := table.Start
	for at+entryHeader+6 <= table.End {
		der := h.peek(at+entryHeader, 6)
		digits := int(der[1]) - 0x80
		if der[0] != derSequence || digits < 1 || digits > 4 {
			break
		}
		length := int64(binary.BigEndian.Uint32(der[2:]) >> (32 - 8*digits))
		at += (entryHeader + 2 + int64(digits) + length + alignment - 1) &^ (alignment - 1)
	}
	return max(table.Start, min(at, table.End))
}

// elfAt takes an executable or a library to end with its last segment or its section table.
// debug/elf would read whatever sections a hostile header lists.
func (h *host) elfAt(room archive.Span, header []byte) program {
	const maxSegments = 128
	order := map[elf.Data]binary.ByteOrder{elf.ELFDATA2LSB: le, elf.ELFDATA2MSB: binary.BigEndian}[elf.Data(header[elf.EI_DATA])]
	class := elf.Class(header[elf.EI_CLASS])
	if order == nil || class != elf.ELFCLASS32 && class != elf.ELFCLASS64 {
		return program{}
	}
	// The two classes differ in the width of an address.
	width, segmentSize := 4, int64(32)
	word := func(b []byte) int64 { return int64(order.Uint32(b)) }
	if class == elf.ELFCLASS64 {
		width, segmentSize = 8, 56
		word = func(b []byte) int64 { return archive.Claimed(order.Uint64(b)) }
	}
	half := func(i int) int64 { return int64(order.Uint16(header[30+3*width+2*i:])) }
	kind := elf.Type(order.Uint16(header[16:]))
	segmentsAt := word(header[24+width:])
	sectionsAt := word(header[24+2*width:])
	segments, sectionsEnd := half(1), sectionsAt+half(2)*half(3)
	if kind != elf.ET_EXEC && kind != elf.ET_DYN || half(0) != segmentSize || segments == 0 || segments > maxSegments ||
		room.Start+segmentsAt+segments*segmentSize > room.End {
		return program{}
	}
	end := segmentsAt + segments*segmentSize
	for entry := range slices.Chunk(h.peek(room.Start+segmentsAt, segments*segmentSize), int(segmentSize)) {
		end = max(end, word(entry[width:])+word(entry[4*width:]))
	}
	if room.Start+sectionsEnd <= room.End {
		end = max(end, sectionsEnd)
	}
	return program{imageEnd: end, end: end}
}
