package specimen

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
)

// Note is in every specimen, where a program has its DOS stub.
const Note = "malgrain specimen: synthetic, harmless, and not a program."

const (
	fileAlignment    = 512
	sectionAlignment = 4096
	dosHeaderSize    = 64
	peOffset         = 128
	// minSize holds the headers and one section.
	minSize = 2 * fileAlignment
	// roomySize holds any design's sections and the longer headers that list them.
	roomySize = 8 * fileAlignment
)

// A span is where a section lies in the file.
type span struct{ offset, size int }

// place divides a file among the sections. What alignment leaves over stays zero.
func (d design) place(size int) []span {
	if size < roomySize {
		return []span{{fileAlignment, (size/fileAlignment - 1) * fileAlignment}}
	}
	offset, shares := 2*fileAlignment, 0.0
	for _, s := range d.sections {
		shares += s.share
	}
	spare := (size-offset)/fileAlignment - len(d.sections) // units beyond one each
	spans := make([]span, len(d.sections))
	for i, s := range d.sections {
		units := int(float64(spare) * s.share / shares)
		if i == len(spans)-1 {
			units = spare
		}
		spans[i] = span{offset, (1 + units) * fileAlignment}
		offset += spans[i].size
		spare -= units
		shares -= s.share
	}
	return spans
}

// writeHeaders describes the file as a DLL of read-only data with no entry point.
func writeHeaders(file []byte, d design, spans []span) {
	copy(file, "MZ")
	binary.LittleEndian.PutUint32(file[dosHeaderSize-4:], peOffset)
	copy(file[dosHeaderSize:peOffset], Note)

	table := make([]pe.SectionHeader32, len(spans))
	address, dataSize := uint32(sectionAlignment), uint32(0)
	for i, s := range spans {
		size := uint32(s.size)
		table[i] = pe.SectionHeader32{
			VirtualSize: size, VirtualAddress: address, SizeOfRawData: size, PointerToRawData: uint32(s.offset),
			Characteristics: pe.IMAGE_SCN_CNT_INITIALIZED_DATA | pe.IMAGE_SCN_MEM_READ,
		}
		copy(table[i].Name[:], d.sections[i].name)
		address += (size + sectionAlignment - 1) / sectionAlignment * sectionAlignment
		dataSize += size
	}
	optional := pe.OptionalHeader32{
		Magic:                       0x10b, // PE32
		MajorLinkerVersion:          d.linker,
		SizeOfInitializedData:       dataSize,
		BaseOfCode:                  table[len(table)-1].VirtualAddress, // there is none, but UPX refuses a 0
		BaseOfData:                  sectionAlignment,
		ImageBase:                   0x1000_0000,
		SectionAlignment:            sectionAlignment,
		FileAlignment:               fileAlignment,
		MajorOperatingSystemVersion: 6,
		MajorSubsystemVersion:       6,
		SizeOfImage:                 address,
		SizeOfHeaders:               uint32(spans[0].offset),
		Subsystem:                   pe.IMAGE_SUBSYSTEM_WINDOWS_GUI,
		DllCharacteristics:          pe.IMAGE_DLLCHARACTERISTICS_NX_COMPAT,
		NumberOfRvaAndSizes:         16,
	}
	header := pe.FileHeader{
		Machine:              pe.IMAGE_FILE_MACHINE_I386,
		NumberOfSections:     uint16(len(table)),
		TimeDateStamp:        1<<30 + d.own.Uint32N(1<<29),
		SizeOfOptionalHeader: uint16(binary.Size(optional)),
		Characteristics:      pe.IMAGE_FILE_EXECUTABLE_IMAGE | pe.IMAGE_FILE_32BIT_MACHINE | pe.IMAGE_FILE_DLL,
	}
	headers := bytes.NewBufferString("PE\x00\x00")
	for _, part := range []any{header, optional, table} {
		_ = binary.Write(headers, binary.LittleEndian, part) // fixed-size values into memory cannot fail
	}
	copy(file[peOffset:], headers.Bytes())
}
