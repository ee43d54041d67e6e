// Package pe is the only reader of a Windows program's structure.
//
// debug/pe refuses a file that is cut short or damaged, and is not hardened against a hostile one.
// This reader takes what is there, and allocates no more than the file's bytes could fill.
package pe

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"slices"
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
	decode(c.take(OptionalOffset-len(signature)), &f.FileHeader)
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
	const size64 = 240
	header := c.take(size64)
	if le.Uint16(header) != magic64 {
		header = widened(header)
	}
	o := &f.Optional
	decode(header, o)
	clear(o.DataDirectory[min(o.NumberOfRvaAndSizes, uint32(len(o.DataDirectory))):])
}

// widened lays out a 32-bit optional header as a 64-bit one, which has no BaseOfData.
func widened(header []byte) []byte {
	const baseOfData, imageBase, sectionAlignment, stackReserve, loaderFlags = 24, 28, 32, 72, 88
	upperHalf := make([]byte, 4)
	wide := slices.Concat(header[:baseOfData], header[imageBase:sectionAlignment], upperHalf, header[sectionAlignment:stackReserve])
	for size := range slices.Chunk(header[stackReserve:loaderFlags], 4) { // those of the stack and the heap
		wide = append(append(wide, size...), upperHalf...)
	}
	return append(wide, header[loaderFlags:]...)
}

func decode[H pe.FileHeader | pe.OptionalHeader64](data []byte, header *H) {
	_, _ = binary.Decode(data, le, header) // a cursor gives enough bytes
}

// loadedRange follows the Windows loader, which maps no more of a section than fills its pages.
func (f *File) loadedRange(s *Section) (start, end int64) {
	if s.PointerToRawData == 0 || s.SizeOfRawData == 0 {
		return 0, 0
	}
	start = int64(s.PointerToRawData)
	end = start + int64(s.SizeOfRawData)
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
		within := int64(address) - int64(s.VirtualAddress)
		if within >= 0 && within < s.End-s.Start {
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
