package pe

import (
	"debug/pe"
	"slices"
)

// viewMaxRelocations bounds the bytes of relocations that are checked. The largest programs have a few MiB.
const viewMaxRelocations = 32 << 20

// Details are what a View finds in the directories other than that of imports.
type Details struct {
	Exports                            []Symbol
	HasRelocations, DynamicRelocations bool
	// Anomalies are those of the whole file.
	Anomalies Anomalies
}

// Details reads the remaining directories. Call it once. Its time is bounded, however long the file is.
func (v *View) Details() (d Details) {
	// The order is pefile's, which stops at the first directory that the header lacks.
	for _, step := range [...]struct {
		index int
		read  func(address, size int64)
	}{
		{pe.IMAGE_DIRECTORY_ENTRY_IMPORT, func(_, _ int64) {}},
		{pe.IMAGE_DIRECTORY_ENTRY_EXPORT, func(at, size int64) { d.Exports = v.exports(at, size) }},
		{pe.IMAGE_DIRECTORY_ENTRY_RESOURCE, func(at, _ int64) { v.checkResources(at) }},
		{pe.IMAGE_DIRECTORY_ENTRY_DEBUG, v.checkDebug},
		{pe.IMAGE_DIRECTORY_ENTRY_BASERELOC, func(at, size int64) { d.HasRelocations = v.hasRelocations(at, size) }},
		{pe.IMAGE_DIRECTORY_ENTRY_TLS, func(at, _ int64) { v.checkTLS(at) }},
		{pe.IMAGE_DIRECTORY_ENTRY_LOAD_CONFIG, func(at, _ int64) { d.DynamicRelocations = v.hasDynamicRelocations(at) }},
		{pe.IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT, func(at, _ int64) { v.importedDLLs(at, delayedImports) }},
		{pe.IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT, func(at, _ int64) { v.checkBoundImports(at) }},
		{pe.IMAGE_DIRECTORY_ENTRY_EXCEPTION, v.checkUnwinding},
	} {
		if step.index >= len(v.Directories) {
			break
		}
		if directory := v.Directories[step.index]; directory.VirtualAddress != 0 {
			step.read(int64(directory.VirtualAddress), int64(directory.Size))
		}
	}
	v.noteIf(v.File.hasOddRichHeader(), OddRichHeader)
	d.Anomalies = v.anomalies
	return d
}

func (v *View) checkDebug(address, size int64) {
	const entrySize = 28
	for i := range min(size/entrySize, viewMaxEntries) {
		if v.structure(address+i*entrySize, entrySize, UnmappedDebug) == nil {
			return
		}
	}
}

func (v *View) checkTLS(address int64) {
	v.structure(address, 4*int64(v.File.WordSize())+8, UnmappedTLS)
}

// checkBoundImports looks at the first entry only. This directory holds an offset, not an address.
func (v *View) checkBoundImports(offset int64) {
	const entrySize = 8
	entry := v.slice(offset, offset+entrySize)
	if v.noteIf(len(entry) < entrySize, CutStructure) || allZero(entry) {
		return
	}
	v.noteIf(!slices.ContainsFunc(v.Sections, func(s ViewSection) bool { return s.SizeOfRawData > 0 && s.rawEnd() > offset+entrySize }), BadBoundImports)
}

// hasRelocations reports whether the first block is sound.
func (v *View) hasRelocations(address, size int64) (found bool) {
	const headerSize = 8
	imageSize := int64(v.File.Optional.SizeOfImage)
	var seen bitSet16
	end := address + size
	budget := int64(min(len(v.data), viewMaxRelocations))
	for address < end && budget > 0 {
		header := v.structure(address, headerSize, UnmappedRelocations)
		if header == nil || v.noteIf(dword(header, 0) > imageSize, RelocationOutsideImage) || v.noteIf(dword(header, 1) > imageSize, HugeRelocationBlock) {
			break
		}
		found = true
		blockSize := dword(header, 1)
		entries, _ := v.read(address+headerSize, blockSize-headerSize)
		n := 0
		for ; n+2 <= len(entries) && !v.noteIf(seen.has(le.Uint16(entries[n:])), RepeatedRelocation); n += 2 {
			seen.add(le.Uint16(entries[n:]))
		}
		for i := 0; i < n; i += 2 { // cheaper than clearing the whole set for a block of one entry
			seen[le.Uint16(entries[i:])/64] = 0
		}
		if blockSize == 0 {
			break
		}
		address += blockSize
		budget -= headerSize + int64(n)
	}
	return found
}

// hasDynamicRelocations reports whether the load configuration leads to a relocation of a kind that pefile knows.
func (v *View) hasDynamicRelocations(address int64) bool {
	const headerSize, firstKnownKind = 8, 3
	fullSize, tableField := int64(192), int64(136)
	if v.File.Is64() {
		fullSize, tableField = 320, 224
	}
	size := fullSize
	if head, _ := v.read(address, 4); len(head) == 4 && dword(head, 0)%4 == 0 && dword(head, 0) > 0 {
		size = min(size, dword(head, 0))
	}
	config := v.structure(address, size, UnmappedLoadConfig)
	if int64(len(config)) < tableField+6 {
		return false
	}
	offset := dword(config[tableField:], 0)
	section := int(le.Uint16(config[tableField+4:]))
	if offset == 0 || section == 0 || section > len(v.Sections) {
		return false
	}
	address = int64(v.Sections[section-1].VirtualAddress) + offset
	header := v.structure(address, headerSize, 0)
	if header == nil || dword(header, 0) != 1 {
		return false
	}
	kindSize := int64(v.File.WordSize())
	address += headerSize
	for end, n := address+dword(header, 1), 0; address < end && n < viewMaxEntries; n++ {
		entry := v.structure(address, kindSize+4, UnmappedRelocations)
		if entry == nil {
			break
		}
		if dword(entry, 0) >= firstKnownKind || !allZero(entry[4:kindSize]) {
			return true
		}
		address += kindSize + 4 + dword(entry[kindSize:], 0)
	}
	return false
}
