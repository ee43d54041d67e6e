package specimen

import (
	"math/rand/v2"
	"slices"
)

// A design describes one file at any size.
type design struct {
	size     int // that it has unless another is asked for
	linker   uint8
	sections []section
	own      *rand.Rand // for whatever this file does not share
}

// A section alternates between two fillers, in blocks.
type section struct {
	name        string
	share       float64 // of the file, relative to the other sections
	main, minor *filler
	minorShare  float64
	sharedSeed  uint64  // of the content that relatives have in common
	sharedShare float64 // how many of the blocks come from there
}

func newDesign(class string, seed uint64) design {
	own := random("member of "+class, seed)
	if class == Benign {
		return benignDesign(own)
	}
	return familyDesign(random("family "+class, 0), own)
}

// familyDesign takes the structure from family, and varies its proportions with own.
func familyDesign(family, own *rand.Rand) design {
	d := design{
		size:   int(between(family, 26e3, 100e3) * between(own, 0.85, 1.15)),
		linker: uint8(2 + family.IntN(13)),
		own:    own,
	}
	fillers := []*filler{codeLike(family), noise(), textLike(family), tableLike(family), zeros(), noise()}
	names := []string{".text", ".toy", ".rdata", ".data", ".blank", ".rsrc"}
	order := family.Perm(len(fillers))[:3+family.IntN(3)]
	if family.IntN(4) > 0 && !slices.Contains(order, 0) {
		order[0] = 0 // most families have code
	}
	for _, kind := range order {
		d.sections = append(d.sections, section{
			name:        names[kind],
			share:       between(family, 1, 5) * between(own, 0.8, 1.2),
			main:        fillers[kind],
			minor:       fillers[family.IntN(len(fillers))],
			minorShare:  between(family, 0.05, 0.35),
			sharedSeed:  family.Uint64(),
			sharedShare: between(own, 0.3, 0.6),
		})
	}
	return d
}

// toolchains is the number of dialects that benign files come in.
const toolchains = 5

// benignDesign is a conventional program: mostly code, never mostly noise, in any proportions.
func benignDesign(own *rand.Rand) design {
	choice := own.Uint64N(toolchains)
	toolchain := random("toolchain", choice)
	code := codeLike(toolchain)
	text := textLike(toolchain)
	table := tableLike(toolchain)
	sections := []section{
		{name: ".text", share: between(own, 4, 9), main: code, minor: table},
		{name: ".rdata", share: between(own, 1, 3), main: text, minor: table},
		{name: ".data", share: between(own, 0.3, 2), main: zeros(), minor: table},
		{name: ".rsrc", share: between(own, 0.2, 1.5), main: text, minor: noise()},
		{name: ".pdata", share: between(own, 0.2, 1), main: table, minor: zeros()},
	}[:3+own.IntN(3)]
	for i := range sections {
		sections[i].minorShare = between(own, 0, 0.3)
		sections[i].sharedSeed, sections[i].sharedShare = toolchain.Uint64(), 0.1
	}
	return design{size: int(between(own, 21e3, 119e3)), linker: uint8(10 + choice), sections: sections, own: own}
}

// build returns the file at the given size, which is at least minSize.
func (d design) build(size int) []byte {
	file := make([]byte, size)
	spans := d.place(size)
	writeHeaders(file, d, spans)
	for i, s := range spans {
		d.sections[i].fill(file[s.offset:][:s.size], d.own)
	}
	return file
}

// blockSize is the grain at which a section changes filler, and shares content.
const blockSize = 512

func (s section) fill(body []byte, own *rand.Rand) {
	var shared, content rand.PCG
	shared.Seed(s.sharedSeed, 0)
	for start := 0; start < len(body); start += blockSize {
		seed := shared.Uint64() // drawn even if unused, to stay in step with relatives
		if own.Float64() >= s.sharedShare {
			seed = own.Uint64()
		}
		content.Seed(seed, seed)
		f := s.main
		if float64(seed>>32) < s.minorShare*(1<<32) {
			f = s.minor
		}
		f.fill(body[start:min(start+blockSize, len(body))], &content)
	}
}
