package pe

import (
	"bytes"
	"cmp"
	"debug/pe"
	"slices"
	"sort"
)

// Limits of the Python module pefile, which a View must share.
const (
	viewMaxSections = 2048
	viewMaxName     = 512
	// The optional header may be cut after its first byte of Subsystem. A 64-bit one needs four bytes more.
	viewMinOptional = 69
	// usualAddresses bounds a section's address and size in memory.
	usualAddresses = 256 << 20
	// sectionFaults is the number of faults in one entry at which the rest of the table is dropped.
	sectionFaults = 3
)

// viewMaxEntries bounds the walk of a table on which pefile sets no limit. It trades agreement on
// absurd files for a bounded time: a web browser has about half as many functions.
const viewMaxEntries = 1 << 20

// A View is a file as the Python module pefile 2024.8.26 reads it. That differs from the loader's reading
// on odd files, and it is the one that defines imphash and EMBER2024's features. It is not safe for concurrent use.
type View struct {
	File *File
	// Sections are those before the first entry that is blank or absurd, in order of address.
	Sections []ViewSection
	// Directories are those that the header has, up to sixteen.
	Directories []pe.DataDirectory
	// Imports are the entries of the import directory that name a function.
	Imports []ImportedDLL

	data, header []byte
	recent       *ViewSection // wins where sections overlap
	thunks       []uint64     // room for one import table
	thunksRead   int          // one limit covers all tables
	anomalies    Anomalies
}

// A ViewSection is a section of a View.
type ViewSection struct {
	pe.SectionHeader32
	// It holds bytes Start to End-1 of the file, all of which are there.
	Start, End int64

	pointer, from, to int64 // the addresses from to to-1 are mapped from the offset pointer
	reach             int64 // the greatest to so far in the table
}

// Holds reports whether a relative virtual address lies in the section.
func (s *ViewSection) Holds(address int64) bool { return s.from <= address && address < s.to }

// View reads the sections and imports as pefile does. It returns nil if pefile would refuse the file, or f is nil.
func (f *File) View() *View {
	if f == nil {
		return nil
	}
	v := &View{File: f, data: f.data}
	o := &f.Optional
	least := viewMinOptional
	if f.Is64() {
		least += 4
	}
	there := len(from(f.data, f.HeaderAt+OptionalOffset))
	if there < least || !v.readSections() {
		return nil
	}
	const magic32 = 0x10b
	fixed := f.directoriesAt()
	present := (there - fixed + directorySize - 1) / directorySize
	if there < fixed {
		present = len(o.DataDirectory)
	}
	v.Directories = o.DataDirectory[:min(int(o.NumberOfRvaAndSizes&^(1<<31)), present, len(o.DataDirectory))]

	v.noteIf(there < fixed, CutStructure)
	v.noteIf(o.Magic != magic32 && !f.Is64(), UnknownMagic)
	v.noteIf(int64(o.NumberOfRvaAndSizes) > int64(len(o.DataDirectory)), TooManyDirectories)
	v.noteIf(o.AddressOfEntryPoint < o.SizeOfHeaders, EntryInHeaders)
	if s := v.section(int64(o.AddressOfEntryPoint)); s == nil {
		v.note(EntryOutsideSections)
	} else {
		v.noteIf(s.offset(int64(o.AddressOfEntryPoint)) > int64(len(v.data)), EntryOutsideFile)
	}
	imports := o.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress
	if len(v.Directories) > pe.IMAGE_DIRECTORY_ENTRY_IMPORT && imports != 0 {
		v.readImports(int64(imports))
	}
	v.checkSectionFlags()
	return v
}

// readSections reports false if the file ends inside an entry.
func (v *View) readSections() bool {
	f := v.File
	v.Sections = make([]ViewSection, 0, min(len(f.Sections), viewMaxSections))
	for i := range int(f.NumberOfSections) {
		if v.noteIf(i == viewMaxSections, TooManySections) {
			break
		}
		if i == len(f.Sections) {
			if v.noteIf(f.entryAt(i) >= int64(len(v.data)), MissingSectionEntry) {
				break
			}
			return false
		}
		s := ViewSection{SectionHeader32: f.Sections[i].SectionHeader32}
		if v.noteIf(s.SectionHeader32 == pe.SectionHeader32{}, BlankSectionEntry) {
			break
		}
		v.place(&s)
		if v.noteIf(v.faults(&s) >= sectionFaults, SectionTableAbandoned) {
			break
		}
		v.Sections = append(v.Sections, s)
	}

	slices.SortStableFunc(v.Sections, func(a, b ViewSection) int { return cmp.Compare(a.VirtualAddress, b.VirtualAddress) })
	tableEnd := f.TableAt
	firstData := int64(-1)
	reach := int64(0)
	for i := range v.Sections {
		s := &v.Sections[i]
		if i+1 < len(v.Sections) && v.Sections[i+1].VirtualAddress > s.VirtualAddress {
			s.to = min(s.to, int64(v.Sections[i+1].VirtualAddress))
		}
		reach = max(reach, s.to)
		s.reach = reach
		tableEnd = f.entryAt(int(f.NumberOfSections))
		if s.PointerToRawData > 0 && (firstData < 0 || s.rawStart() < firstData) {
			firstData = s.rawStart()
		}
	}
	v.header = v.slice(0, max(tableEnd, firstData))
	return true
}

// place works out where a section lies in the file and in memory.
func (v *View) place(s *ViewSection) {
	o := &v.File.Optional
	size := int64(len(v.data))
	raw := int64(s.SizeOfRawData)
	s.pointer = s.rawStart()
	s.from = int64(s.VirtualAddress)
	alignment := o.SectionAlignment
	if alignment < pageSize {
		v.noteIf(alignment != o.FileAlignment, UnequalAlignments)
		alignment = o.FileAlignment
		if s.PointerToRawData == s.VirtualAddress {
			s.pointer = s.from
		}
	}
	v.noteIf(o.FileAlignment >= sectorSize && o.FileAlignment&(o.FileAlignment-1) != 0, OddFileAlignment)
	if alignment != 0 {
		s.from -= s.from % int64(alignment)
	}
	s.to = s.from + int64(s.VirtualSize)
	if s.pointer+raw <= size {
		s.to = max(s.to, s.from+raw)
	}
	s.Start, s.End = min(s.pointer, size), min(s.pointer+raw, size)
}

func (v *View) faults(s *ViewSection) (n int) {
	size := int64(len(v.data))
	alignment := v.File.Optional.FileAlignment
	for _, found := range [...]bool{
		v.noteIf(s.rawEnd() > size, SectionEndsOutsideFile),
		v.noteIf(s.rawStart() > size, SectionStartsOutsideFile),
		v.noteIf(s.VirtualSize > usualAddresses, HugeSection),
		v.noteIf(s.from > usualAddresses, HugeSection),
		v.noteIf(alignment != 0 && s.PointerToRawData%alignment != 0, MisalignedSection),
	} {
		if found {
			n++
		}
	}
	return n
}

func (v *View) checkSectionFlags() {
	const both = pe.IMAGE_SCN_MEM_WRITE | pe.IMAGE_SCN_MEM_EXECUTE
	isDriver := slices.ContainsFunc(v.Imports, func(dll ImportedDLL) bool {
		return slices.ContainsFunc([]string{"ntoskrnl.exe", "hal.dll", "ndis.sys", "bootvid.dll", "kdcom.dll"},
			func(kernel string) bool { return bytes.EqualFold(dll.Name, []byte(kernel)) })
	})
	for i := range v.Sections {
		s := &v.Sections[i]
		isPagedCode := isDriver && s.Name == [8]byte{'P', 'A', 'G', 'E'}
		v.noteIf(s.Characteristics&both == both && !isPagedCode, WritableCode)
	}
}

// OverlayAt returns where the last section or directory that fits in the file ends. A certificate lies after that.
func (v *View) OverlayAt() (at int64) {
	extend := func(end int64) {
		if end <= int64(len(v.data)) {
			at = max(at, end)
		}
	}
	extend(v.File.TableAt)
	for i := range v.Sections {
		extend(v.Sections[i].rawEnd())
	}
	for i, d := range v.Directories {
		if offset, ok := v.offset(int64(d.VirtualAddress)); ok && i != pe.IMAGE_DIRECTORY_ENTRY_SECURITY {
			extend(offset + int64(d.Size))
		}
	}
	return at
}

func (s *ViewSection) offset(address int64) int64 { return address - s.from + s.pointer }
func (s *ViewSection) rawStart() int64            { return int64(s.PointerToRawData &^ (sectorSize - 1)) }
func (s *ViewSection) rawEnd() int64              { return int64(s.PointerToRawData) + int64(s.SizeOfRawData) }

// section returns the first section that holds an address, or nil.
func (v *View) section(address int64) *ViewSection {
	if v.recent != nil && v.recent.Holds(address) {
		return v.recent
	}
	i := sort.Search(len(v.Sections), func(i int) bool { return v.Sections[i].reach > address })
	if i == len(v.Sections) || !v.Sections[i].Holds(address) {
		return nil
	}
	v.recent = &v.Sections[i]
	return v.recent
}

// offset takes an address that is in no section for an offset.
func (v *View) offset(address int64) (offset int64, ok bool) {
	if s := v.section(address); s != nil {
		return s.offset(address), true
	}
	return address, address < int64(len(v.data))
}

// isMapped reports whether an address has an offset.
func (v *View) isMapped(address int64) bool {
	_, ok := v.offset(address)
	return ok
}

// read returns up to n bytes from an address. It fails only where offset does, so it may succeed with none.
func (v *View) read(address, n int64) (data []byte, ok bool) {
	if s := v.section(address); s != nil {
		return v.slice(s.offset(address), min(s.offset(address)+n, s.rawEnd())), true
	}
	if address < int64(len(v.header)) {
		n = min(n, int64(len(v.header))-address)
	}
	return v.slice(address, address+n), address < int64(len(v.data))
}

// structure returns n bytes from an address. Failing that it returns nil, and notes CutStructure or, for a bad address, unmapped.
func (v *View) structure(address, n int64, unmapped Anomalies) []byte {
	data, ok := v.read(address, n)
	if v.noteIf(!ok, unmapped) || v.noteIf(int64(len(data)) < n, CutStructure) {
		return nil
	}
	return data
}

// name returns the text that starts at an address.
func (v *View) name(address int64) []byte {
	text := v.slice(address, address+viewMaxName)
	if v.section(address) != nil {
		text, _ = v.read(address, viewMaxName)
	}
	text, _, _ = bytes.Cut(text, []byte{0})
	return text
}

func (v *View) slice(start, end int64) []byte {
	end = min(end, int64(len(v.data)))
	if start < 0 || start >= end {
		return nil
	}
	return v.data[start:end]
}

// dword returns the i-th 32-bit number of data.
func dword(data []byte, i int64) int64 { return int64(le.Uint32(data[4*i:])) }
