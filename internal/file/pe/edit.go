package pe

import (
	"debug/pe"
	"encoding/binary"
	"slices"
)

// These edits are for measuring how well verdicts hold. Their results are judged in memory, and not meant to run.

// WithSection returns the file with a new last section of data, or nil if its headers have no room for one.
func (f *File) WithSection(name string, content []byte) []byte {
	entry := f.tableEnd()
	if len(f.Sections) == 0 || entry+SectionEntrySize > f.Parts(int64(len(f.data)))[0].End || f.ImageEnd() > int64(len(f.data)) {
		return nil
	}
	last := f.Sections[len(f.Sections)-1]
	address := f.pages(int64(last.VirtualAddress) + int64(max(last.VirtualSize, last.SizeOfRawData)))
	out, start := f.grown(content)
	s := pe.SectionHeader32{
		VirtualSize: uint32(len(content)), VirtualAddress: address, SizeOfRawData: uint32(alignUp(int64(len(content)), sectorSize)),
		PointerToRawData: uint32(start), Characteristics: pe.IMAGE_SCN_CNT_INITIALIZED_DATA | pe.IMAGE_SCN_MEM_READ,
	}
	copy(s.Name[:], name)
	_, _ = binary.Encode(out[entry:], le, s) // there is room
	le.PutUint16(out[f.HeaderAt+sectionCountField:], uint16(len(f.Sections)+1))
	le.PutUint32(out[f.HeaderAt+imageSizeField:], address+f.pages(int64(len(content))))
	return out
}

// WithLongerSection returns the file with content added to its last section, or nil if that does not end its image.
func (f *File) WithLongerSection(content []byte) []byte {
	last := len(f.Sections) - 1
	if last < 0 || f.Sections[last].End != f.ImageEnd() || f.ImageEnd() > int64(len(f.data)) {
		return nil
	}
	s := f.Sections[last]
	entry := f.entryAt(last)
	out, start := f.grown(content)
	size := start + alignUp(int64(len(content)), sectorSize) - int64(s.PointerToRawData)
	inMemory := max(size, int64(s.VirtualSize))
	le.PutUint32(out[entry+rawSizeField:], uint32(size))
	le.PutUint32(out[entry+virtualSizeField:], uint32(inMemory))
	le.PutUint32(out[f.HeaderAt+imageSizeField:], s.VirtualAddress+f.pages(inMemory))
	return out
}

// WithSectionName returns the file with one of its sections renamed.
func (f *File) WithSectionName(index int, name string) []byte {
	var padded [8]byte
	copy(padded[:], name)
	out := slices.Clone(f.data)
	copy(out[f.entryAt(index):], padded[:])
	return out
}

// WithCertificateOf returns the file with another's certificate table appended in place of its own.
// It returns nil if the other has no table, or the file's headers have no directory for one.
func (f *File) WithCertificateOf(other *File) []byte {
	directoryAt := f.certificateField()
	hasDirectory := f.Optional.NumberOfRvaAndSizes > pe.IMAGE_DIRECTORY_ENTRY_SECURITY && directoryAt+directorySize <= int64(len(f.data))
	if !hasDirectory || !other.hasCertificateTable() {
		return nil
	}
	span := other.CertificateSpan()
	table := other.data[span.Start:min(span.End, int64(len(other.data)))]
	unsigned := f.WithoutCertificate()
	start := alignUp(int64(len(unsigned)), certificateAlignment)
	out := slices.Concat(unsigned, make([]byte, start-int64(len(unsigned))), table)
	le.PutUint32(out[directoryAt:], uint32(start))
	le.PutUint32(out[directoryAt+4:], uint32(len(table)))
	return out
}

// grown returns the file with whole sectors of content after its image, and where they start.
func (f *File) grown(content []byte) (out []byte, start int64) {
	end := f.ImageEnd()
	start = alignUp(end, sectorSize)
	added := start - end + alignUp(int64(len(content)), sectorSize)
	out = slices.Concat(f.data[:end], make([]byte, added), f.data[end:], make([]byte, max(f.certificateField()+8-int64(len(f.data)), 0)))
	copy(out[start:], content)
	for _, field := range []int64{f.HeaderAt + symbolsField, f.certificateField()} {
		if offset := le.Uint32(out[field:]); int64(offset) >= end && field < f.TableAt {
			le.PutUint32(out[field:], offset+uint32(added))
		}
	}
	return out, start
}

// pages rounds a size in memory up to the sections' alignment.
func (f *File) pages(size int64) uint32 {
	return uint32(alignUp(size, max(int64(f.Optional.SectionAlignment), 1)))
}

// WithLabelsOf returns the file with what the loader ignores taken from another: its DOS stub, timestamp, checksum and section names.
func (f *File) WithLabelsOf(other *File) []byte {
	const dosHeaderSize = newHeaderPointer + 4
	out := slices.Clone(f.data)
	if f.HeaderAt > dosHeaderSize {
		stub := out[dosHeaderSize:f.HeaderAt]
		clear(stub)
		copy(stub, from(other.data[:other.HeaderAt], dosHeaderSize))
	}
	le.PutUint32(out[f.HeaderAt+timestampField:], other.TimeDateStamp)
	copy(from(out, f.HeaderAt+checksumField), le.AppendUint32(nil, other.Optional.CheckSum))
	for i := 0; i < len(f.Sections) && len(other.Sections) > 0; i++ {
		copy(out[f.entryAt(i):], other.Sections[i%len(other.Sections)].Name[:])
	}
	return out
}
