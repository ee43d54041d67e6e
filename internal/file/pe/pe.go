// Package pe is the only reader of a Windows program's structure.
//
// debug/pe refuses a file that is cut short or damaged, and is not hardened against a hostile one.
// This reader takes what is there, and allocates no more than the file's bytes could fill.
package pe

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
)

const (
	newHeaderPointer = 0x3c // where the DOS header says where the signature is
	signature        = "PE\x00\x00"
	// OptionalOffset is how far the optional header lies from the signature.
	OptionalOffset = 24
	// SectionEntrySize is the length of an entry of the section table.
	SectionEntrySize = 40

	magic64  = 0x20b
	pageSize = 0x1000
	// sectorSize is what the loader rounds a section's raw pointer down to, whatever FileAlignment says.
	sectorSize = 0x200
)

// Offsets of fields from the signature, or from the start of an entry of the section table.
const (
	sectionCountField, timestampField, symbolsField = 6, 8, 12
	imageSizeField, checksumField                   = OptionalOffset + 56, OptionalOffset + 64
	virtualSizeField, rawSizeField, rawPointerField = 8, 16, 20
)

// A Span is bytes Start to End-1 of a file.
type Span struct{ Start, End int64 }

var le = binary.LittleEndian

// A File is a PE file's headers. Fields that lie past the end of its bytes read as zero.
type File struct {
	pe.FileHeader
	// Optional holds a 32-bit file's fields too. Directories past NumberOfRvaAndSizes are zero.
	Optional pe.OptionalHeader64
	// Sections is as much of the section table as is there, in the table's order.
	Sections []Section
	// HeaderAt is the offset of the signature, and TableAt that of the section table.
	HeaderAt, TableAt int64

	data []byte
}

// A Section is an entry of the section table.
type Section struct {
	pe.SectionHeader32
	// The loader reads bytes Start to End-1 of the file into it. They may lie past the file's end, or be none.
	Start, End int64
}

// Is reports whether data starts as a PE file does. It takes constant time.
func Is(data []byte) bool {
	if len(data) < newHeaderPointer+4 || data[0] != 'M' || data[1] != 'Z' {
		return false
	}
	header := from(data, int64(le.Uint32(data[newHeaderPointer:])))
	return len(header) >= OptionalOffset && bytes.HasPrefix(header, []byte(signature))
}

// Parse reads the headers of the file that starts with data, which it keeps. It returns nil for any other format.
func Parse(data []byte) *File {
	if !Is(data) {
		return nil
	}
	f := &File{data: data, HeaderAt: int64(le.Uint32(data[newHeaderPointer:]))}
	c := cursor(data[f.HeaderAt+int64(len(signature)):])
	f.FileHeader = pe.FileHeader{
		Machine: c.u16(), NumberOfSections: c.u16(), TimeDateStamp: c.u32(), PointerToSymbolTable: c.u32(),
		NumberOfSymbols: c.u32(), SizeOfOptionalHeader: c.u16(), Characteristics: c.u16(),
	}
	f.readOptional(c)
	f.TableAt = f.HeaderAt + OptionalOffset + int64(f.SizeOfOptionalHeader)
	c = from(data, f.TableAt)
	f.Sections = make([]Section, min(int(f.NumberOfSections), len(c)/SectionEntrySize))
	for i := range f.Sections {
		s := &f.Sections[i]
		s.SectionHeader32 = pe.SectionHeader32{
			Name: [8]byte(c.take(8)), VirtualSize: c.u32(), VirtualAddress: c.u32(), SizeOfRawData: c.u32(), PointerToRawData: c.u32(),
			PointerToRelocations: c.u32(), PointerToLineNumbers: c.u32(), NumberOfRelocations: c.u16(), NumberOfLineNumbers: c.u16(),
			Characteristics: c.u32(),
		}
		s.Start, s.End = f.loadedRange(s)
	}
	return f
}

// Is64 reports whether the file is PE32+.
func (f *File) Is64() bool { return f.Optional.Magic == magic64 }

// WordSize returns the length of a pointer.
func (f *File) WordSize() int {
	if f.Is64() {
		return 8
	}
	return 4
}

// tableEnd returns where the part of the section table that is there ends.
func (f *File) tableEnd() int64 { return f.entryAt(len(f.Sections)) }

// entryAt returns the offset of an entry of the section table.
func (f *File) entryAt(index int) int64 { return f.TableAt + SectionEntrySize*int64(index) }

// directoriesAt returns how far the data directories lie from the start of the optional header.
func (f *File) directoriesAt() int {
	if f.Is64() {
		return 112
	}
	return 96
}

func (f *File) readOptional(c cursor) {
	o := &f.Optional
	word := func() uint64 {
		if f.Is64() {
			return le.Uint64(c.take(8))
		}
		return uint64(c.u32())
	}
	o.Magic = c.u16()
	o.MajorLinkerVersion = c.take(1)[0]
	o.MinorLinkerVersion = c.take(1)[0]
	o.SizeOfCode = c.u32()
	o.SizeOfInitializedData = c.u32()
	o.SizeOfUninitializedData = c.u32()
	o.AddressOfEntryPoint, o.BaseOfCode = c.u32(), c.u32()
	if !f.Is64() {
		c.u32() // BaseOfData
	}
	o.ImageBase = word()
	o.SectionAlignment = c.u32()
	o.FileAlignment = c.u32()
	o.MajorOperatingSystemVersion = c.u16()
	o.MinorOperatingSystemVersion = c.u16()
	o.MajorImageVersion, o.MinorImageVersion = c.u16(), c.u16()
	o.MajorSubsystemVersion, o.MinorSubsystemVersion = c.u16(), c.u16()
	o.Win32VersionValue = c.u32()
	o.SizeOfImage = c.u32()
	o.SizeOfHeaders = c.u32()
	o.CheckSum = c.u32()
	o.Subsystem, o.DllCharacteristics = c.u16(), c.u16()
	o.SizeOfStackReserve, o.SizeOfStackCommit, o.SizeOfHeapReserve, o.SizeOfHeapCommit = word(), word(), word(), word()
	o.LoaderFlags, o.NumberOfRvaAndSizes = c.u32(), c.u32()
	for i := range min(o.NumberOfRvaAndSizes, uint32(len(o.DataDirectory))) {
		o.DataDirectory[i] = pe.DataDirectory{VirtualAddress: c.u32(), Size: c.u32()}
	}
}

// loadedRange follows the Windows loader, which maps no more of a section than fills its pages.
func (f *File) loadedRange(s *Section) (start, end int64) {
	start, size := int64(s.PointerToRawData), int64(s.SizeOfRawData)
	if start == 0 || size == 0 {
		return 0, 0
	}
	end = start + size
	if f.Optional.SectionAlignment < pageSize { // such a file is mapped as it lies
		return start, end
	}
	start &^= sectorSize - 1
	if s.VirtualSize != 0 {
		end = min(end, start+alignUp(int64(s.VirtualSize), int64(f.Optional.SectionAlignment)))
	}
	return start, end
}

// At returns the bytes from a relative virtual address to the end of its section's data, or none if no byte of the file lies there.
// It takes time linear in the number of sections.
func (f *File) At(address uint32) []byte {
	for i := range f.Sections {
		s := &f.Sections[i]
		if within := int64(address) - int64(s.VirtualAddress); within >= 0 && within < s.End-s.Start {
			return from(f.Data(s), within)
		}
	}
	return from(f.data[:min(int64(f.Optional.SizeOfHeaders), int64(len(f.data)))], int64(address))
}

// Data returns as much of a section's bytes as is there.
func (f *File) Data(s *Section) []byte { return from(f.data[:min(s.End, int64(len(f.data)))], s.Start) }

func alignUp(n, step int64) int64 { return (n + step - 1) / step * step }

func from(data []byte, at int64) []byte { return data[min(at, int64(len(data))):] }

func allZero(data []byte) bool { return bytes.Count(data, []byte{0}) == len(data) }

// A cursor reads little-endian numbers, and zeros past its end.
type cursor []byte

func (c *cursor) take(n int) []byte {
	taken := (*c)[:min(n, len(*c))]
	*c = (*c)[len(taken):]
	if len(taken) < n {
		return append(taken[:len(taken):len(taken)], make([]byte, n-len(taken))...)
	}
	return taken
}

func (c *cursor) u16() uint16 { return le.Uint16(c.take(2)) }
func (c *cursor) u32() uint32 { return le.Uint32(c.take(4)) }
