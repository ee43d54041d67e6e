package upx

import (
	"bytes"
	"cmp"
	stdpe "debug/pe"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/file/pe"
)

const (
	// The lengths of the notes after the original headers. Each is optional, and no two choices have the same sum.
	importsNote, relocationsNote, resourcesNote = 8, 5, 2
	// maxImports bounds the libraries and functions together.
	maxImports = 1 << 17
	groupIcon  = 14 // a resource type
)

// rebuild undoes what UPX did before it compressed the program, in the opposite order.
func (p *Packed) rebuild(payload []byte) ([]byte, error) {
	end := len(payload) - 4
	if end < 0 || int64(le.Uint32(payload[end:])) > int64(end) {
		return nil, errTables
	}
	memory := payload[:le.Uint32(payload[end:])]
	head := slices.Concat(p.stub, payload[len(memory):end])
	original := pe.Parse(head)
	if original == nil || original.HeaderAt != p.file.HeaderAt {
		return nil, errTables
	}
	tableEnd := original.TableAt + pe.SectionEntrySize*int64(original.NumberOfSections)
	if tableEnd > int64(len(head)) {
		return nil, errTables
	}
	notes := head[tableEnd:]
	note := func(size int) (taken []byte) {
		if len(notes) >= size {
			taken, notes = notes[:size], notes[size:]
		}
		return taken
	}
	imports := note(importsNote)
	relocations := note(relocationsNote)
	resources := note(resourcesNote)
	original = pe.Parse(head[:tableEnd])
	if original == nil || len(notes) > 0 {
		return nil, errTables
	}

	image := pe.NewImage(original, memory)
	if o := &image.Optional; p.filter.calls || p.filter.jumps {
		p.filter.undo(image.Memory(o.BaseOfCode, int64(o.SizeOfCode)), o.BaseOfCode-image.Base())
	}
	if relocations != nil && !relocate(image, from(memory, le.Uint32(relocations))) {
		return nil, errTables
	}
	image.TakeExports(p.file)
	if resources != nil {
		p.putResources(image, le.Uint16(resources))
	}
	if imports != nil && !p.putImports(image, from(memory, le.Uint32(imports)), le.Uint32(imports[4:])) {
		return nil, errTables
	}
	program, err := image.Bytes(p.overlay, p.Size-int64(len(p.overlay)))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errAltered, err)
	}
	return program, nil
}

func from(data []byte, at uint32) []byte { return data[min(int64(at), int64(len(data))):] }

// relocate reads the steps from one relocated pointer to the next. UPX stores each pointer big-endian,
// as an offset in the payload.
func relocate(image *pe.Image, steps []byte) (ok bool) {
	const longStep = 0xf0
	var addresses []uint32
	word := int64(image.WordSize())
	origin := image.Optional.ImageBase + uint64(image.Base())
	for address := image.Base() - 4; len(steps) > 0 && steps[0] != 0; {
		step, size := uint32(steps[0]), 1
		if step >= longStep && len(steps) >= 3 {
			step, size = (step-longStep)<<16|uint32(le.Uint16(steps[1:])), 3
			if step == 0 && len(steps) >= 7 {
				step, size = le.Uint32(steps[3:]), 7
			}
		}
		address, steps = address+step, steps[size:]
		switch pointer := image.Memory(address, word); {
		case pointer == nil || step < 4:
			return false
		case word == 4:
			le.PutUint32(pointer, binary.BigEndian.Uint32(pointer)+uint32(origin))
		default:
			le.PutUint64(pointer, binary.BigEndian.Uint64(pointer)+origin)
		}
		addresses = append(addresses, address)
	}
	image.PutRelocations(addresses)
	return true
}

// isKept reports whether UPX moved a resource out of the payload. Its old address then precedes it.
func isKept(packed *pe.File, r pe.Resource) bool {
	return r.Address > packed.Optional.DataDirectory[stdpe.IMAGE_DIRECTORY_ENTRY_RESOURCE].VirtualAddress
}

// putResources moves the kept resources back. If icons is not zero, UPX cut the first icon group down from that many.
func (p *Packed) putResources(image *pe.Image, icons uint16) {
	root := p.file.Optional.DataDirectory[stdpe.IMAGE_DIRECTORY_ENTRY_RESOURCE].VirtualAddress
	section := p.file.At(root)
	leaves, tree := p.file.Resources()
	for i, leaf := range slices.Backward(leaves) {
		kept := from(section, leaf.Address-root-4)
		if !isKept(p.file, leaf) || int64(len(kept)) < 4+int64(leaf.Size) {
			continue
		}
		leaves[i].Address = le.Uint32(kept)
		data := image.Memory(leaves[i].Address, int64(leaf.Size))
		copy(data, kept[4:])
		if leaf.Type == groupIcon && icons != 0 && len(data) >= 6 {
			le.PutUint16(data[4:], icons)
			icons = 0
		}
	}
	image.PutResourceTree(tree, leaves)
}

// putImports reads the list of imports. If their names lay together, at namesAt, UPX wiped all the tables.
// If not, namesAt is zero, and the thunks and descriptors still say where each name was.
func (p *Packed) putImports(image *pe.Image, list []byte, namesAt uint32) (ok bool) {
	imports, ok := readImports(list, p.file.At(p.file.Optional.DataDirectory[stdpe.IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress))
	if !ok {
		return false
	}
	for i := range imports {
		imports[i].Thunks += image.Base()
	}
	if namesAt != 0 {
		placeNames(imports, namesAt)
	} else {
		for i := range imports {
			library := &imports[i]
			library.NameAt = image.ImportNameAt(i)
			for j := range library.Functions {
				library.Functions[j].NameAt = image.Uint32(library.Thunks + uint32(j*image.WordSize()))
			}
		}
	}
	image.PutImports(imports)
	return true
}

// placeNames takes no more room than any linker did: a hint may start on the zero that ends the name before it.
func placeNames(imports []pe.Import, at uint32) {
	slices.SortStableFunc(imports, func(a, b pe.Import) int { return cmp.Compare(a.Thunks, b.Thunks) })
	for i := range imports {
		library := &imports[i]
		library.NameAt = at
		at += uint32(len(library.Library))
		for j := range library.Functions {
			if f := &library.Functions[j]; f.Name != nil {
				f.NameAt = at &^ 1
				at = f.NameAt + 2 + uint32(len(f.Name))
			}
		}
	}
}

// readImports takes the libraries' names, and some ordinals, from the packed file's own import table.
func readImports(list, table []byte) (imports []pe.Import, ok bool) {
	const byName, byKeptThunk, byOrdinal = 1, 0xfe, 0xff
	count := 0
	for ; len(list) > 8 && le.Uint32(list) != 0; list = list[1:] {
		library := pe.Import{Library: terminated(from(table, le.Uint32(list))), Thunks: le.Uint32(list[4:])}
		for list = list[8:]; len(list) > 5 && list[0] != 0 && count < maxImports; count++ {
			var f pe.Function
			switch kind, rest := list[0], list[1:]; {
			case kind == byName && terminated(rest) != nil:
				f.Name = terminated(rest)
				list = rest[len(f.Name):]
			case kind == byOrdinal:
				f.Ordinal, list = le.Uint16(rest), rest[2:]
			case kind == byKeptThunk && len(from(table, le.Uint32(rest))) >= 2:
				f.Ordinal, list = le.Uint16(table[le.Uint32(rest):]), rest[4:]
			default:
				return nil, false
			}
			library.Functions = append(library.Functions, f)
		}
		count++
		if count > maxImports || library.Library == nil || len(list) == 0 || list[0] != 0 {
			return nil, false
		}
		imports = append(imports, library)
	}
	return imports, true
}

// terminated returns the name at the start of text with its final zero, or nil.
func terminated(text []byte) []byte {
	const maxName = 4096 // the longest that a C++ compiler decorates
	if end := bytes.IndexByte(text[:min(len(text), maxName+1)], 0); end >= 0 {
		return text[:end+1]
	}
	return nil
}
