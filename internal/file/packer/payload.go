package packer

import (
	"bytes"
	stdpe "debug/pe"
	"encoding/binary"
	"slices"

	"github.com/malgrain/malgrain/internal/base/entropy"
	"github.com/malgrain/malgrain/internal/file/pe"
)

// upperBits are all that an inert copy of a sample keeps of each byte after its headers. Where they are enough, tests read no more.
const upperBits = 0xf0

// isPacked reports whether a program has a section to unpack into, and compressed bytes where its code would be.
// Only the first code in the file counts, since a section of noise is easy to add at the end.
func isPacked(p *program) bool {
	if !slices.ContainsFunc(p.Sections, isUnpackedInto) {
		return false
	}
	for i := range p.Sections {
		s := &p.Sections[i]
		if s.Kind() == pe.Code && s.Start < s.End {
			return LooksCompressed(p.Data(s))
		}
	}
	return false
}

// isUnpackedInto reports a section of code that is much larger in memory than in the file.
func isUnpackedInto(s pe.Section) bool {
	const page = 4096
	return s.Kind() == pe.Code && int64(s.VirtualSize) > int64(s.SizeOfRawData)*5/4+page
}

func unpacksInto(name string) test {
	return func(p *program) bool {
		s := p.SectionNamed(name)
		return s != nil && isUnpackedInto(*s)
	}
}

func isCompressed(where place) test {
	return func(p *program) bool { return LooksCompressed(where(p)) }
}

// LooksCompressed reports whether at least half of some evenly spaced probes of data look random.
func LooksCompressed(data []byte) bool {
	const (
		maxProbes = 16
		probeSize = 1024
		// randomBits is of a possible 4. Machine code has about 3.5, and UPX's fastest method 3.9.
		randomBits = 3.8
	)
	probes := min(maxProbes, len(data)/probeSize)
	random := 0
	for i := range probes {
		var counts entropy.Histogram
		for _, b := range data[len(data)/probes*i:][:probeSize] {
			counts[b&upperBits]++
		}
		if counts.Entropy() > randomBits {
			random++
		}
	}
	return random > 0 && 2*random >= probes
}

// isUPX matches an empty section to unpack into, then one that can be both written and run, and a further sign of UPX.
func isUPX(p *program) bool {
	const access = stdpe.IMAGE_SCN_MEM_WRITE | stdpe.IMAGE_SCN_MEM_EXECUTE
	if len(p.Sections) < 3 || p.Sections[0].SizeOfRawData != 0 || p.Sections[1].Characteristics&access != access {
		return false
	}
	return hasSections("UPX0", "UPX1")(p) || hasUPXCode(p) || hasUPXSizes(p)
}

// hasUPXCode looks near the entry point for NRV's load of the next 32 bits.
func hasUPXCode(p *program) bool {
	code := p.entry[:min(len(p.entry), 256)]
	return bytes.Contains(code, []byte("\x8b\x1e\x83\xee\xfc\x11\xdb")) || bytes.Contains(code, []byte("\x8b\x1e\x48\x83\xee\xfc\x11\xdb"))
}

// hasUPXSizes matches the header that UPX writes: the first section is all that is uninitialised, and the second all the code.
func hasUPXSizes(p *program) bool {
	empty, packed := &p.Sections[0], &p.Sections[1]
	return p.Optional.SizeOfUninitializedData == empty.VirtualSize &&
		p.Optional.BaseOfCode == packed.VirtualAddress &&
		p.Optional.SizeOfCode == packed.VirtualSize
}

// isOldThemida matches versions 1 and 2, which pad their sections' names with spaces.
func isOldThemida(p *program) bool {
	return len(p.Sections) > 3 && string(p.Sections[0].Name[:]) == "   \x00    " && string(p.Sections[2].Name[:]) == ".idata  "
}

func hasOneSection(p *program) bool { return len(p.Sections) == 1 }

// hasNSISData matches an overlay that starts with NSIS's header, and holds what that announces.
func hasNSISData(p *program) bool {
	const (
		magic      = "\xef\xbe\xad\xdeNullsoftInst"
		magicAt    = 4
		lengthAt   = 24
		headerSize = 28
		step       = 512 // the stub looks for its header at multiples of this
		minLength  = 128 // less than the script of an installer that does nothing
	)
	start := len(p.data) - len(p.overlay)
	for at := -start & (step - 1); at+headerSize <= len(p.overlay); at += step {
		data := p.overlay[at:]
		if haveSameUpperBits(data[magicAt:][:len(magic)], magic) {
			length := int64(binary.LittleEndian.Uint32(data[lengthAt:]))
			isWhole := minLength <= length && length <= int64(len(data))
			return isWhole || LooksCompressed(data)
		}
	}
	return false
}

func haveSameUpperBits(data []byte, text string) bool {
	return slices.EqualFunc(data, []byte(text), func(a, b byte) bool { return a&upperBits == b&upperBits })
}

// hasNSISVariables matches the section in which the stub keeps a script's variables. It takes next to no room in the file.
func hasNSISVariables(p *program) bool {
	const maxInFile = 4096
	s := p.SectionNamed(".ndata")
	return s != nil && s.SizeOfRawData <= maxInFile && s.VirtualSize > maxInFile
}
