package pe

import (
	"bytes"
	"cmp"
	"debug/pe"
	"errors"
	"slices"
)

const (
	importDescriptorSize = 20
	exportHeaderSize     = 40
	hintSize             = 2
)

// ErrLayout says that an image's tables or sections do not fit it.
var ErrLayout = errors.New("its tables or sections do not fit the image")

// An Image is a program as it lies in memory, into which an unpacker puts back what a packer took out.
// A faulty write does nothing, and makes Bytes fail.
type Image struct {
	*File         // the headers
	memory []byte // from the first section's address
	budget int64  // how many more bytes may be touched, which keeps the work linear
	err    error
}

// NewImage takes the headers, and the memory from the first section on. Neither is copied.
func NewImage(headers *File, memory []byte) *Image {
	const passes = 8
	return &Image{File: headers, memory: memory, budget: passes * int64(len(memory))}
}

// Base returns the first section's relative address.
func (m *Image) Base() uint32 {
	if len(m.Sections) == 0 {
		return 0
	}
	return m.Sections[0].VirtualAddress
}

// peek returns size bytes at a relative address, or nil if they are not all there.
func (m *Image) peek(address uint32, size int64) []byte {
	at := int64(address) - int64(m.Base())
	if at < 0 || at+size > int64(len(m.memory)) || size > m.budget {
		return nil
	}
	m.budget -= size
	return m.memory[at : at+size]
}

// Memory returns size bytes at a relative address. If they are not all there it returns none, which is a fault.
func (m *Image) Memory(address uint32, size int64) []byte {
	memory := m.peek(address, size)
	if memory == nil {
		m.err = ErrLayout
	}
	return memory
}

// Put writes data at a relative address.
func (m *Image) Put(address uint32, data []byte) {
	if len(data) > 0 {
		copy(m.Memory(address, int64(len(data))), data)
	}
}

// Uint32 reads the number at a relative address.
func (m *Image) Uint32(address uint32) uint32 {
	c := cursor(m.Memory(address, 4))
	return c.u32()
}

// An Import is what a program takes from one library.
type Import struct {
	Library   []byte // with its final zero, as are the functions' names
	NameAt    uint32 // the address of Library
	Thunks    uint32 // the address of its part of the import address table
	Functions []Function
}

// A Function is imported by Name, or if it has none by Ordinal.
type Function struct {
	Name    []byte
	NameAt  uint32 // the address of the hint that comes before Name
	Ordinal uint16
}

// ImportNameAt returns where the descriptor of that index has its library's name.
func (m *Image) ImportNameAt(index int) uint32 {
	const nameField = 12
	return m.Uint32(m.directory(pe.IMAGE_DIRECTORY_ENTRY_IMPORT) + uint32(index)*importDescriptorSize + nameField)
}

func (m *Image) directory(index int) uint32 { return m.Optional.DataDirectory[index].VirtualAddress }

// PutImports writes the import tables, in the order of their thunks, into which it sorts imports.
func (m *Image) PutImports(imports []Import) {
	if len(imports) == 0 {
		return
	}
	slices.SortStableFunc(imports, func(a, b Import) int { return cmp.Compare(a.Thunks, b.Thunks) })
	word := m.WordSize()
	first := imports[0].Thunks
	end := uint32(0)
	for _, library := range imports {
		m.Put(library.NameAt, library.Library)
		var thunks []byte
		for _, f := range library.Functions {
			thunk := uint64(f.Ordinal) | 1<<(8*word-1)
			if f.Name != nil {
				thunk = uint64(f.NameAt)
				m.Put(f.NameAt+hintSize, f.Name)
			}
			thunks = le.AppendUint64(thunks, thunk)[:len(thunks)+word]
		}
		m.Put(library.Thunks, thunks)
		end = library.Thunks + uint32(len(thunks)+word)
	}
	// Most linkers put the lookup table, a copy of the address table, right after the descriptors.
	directory := m.directory(pe.IMAGE_DIRECTORY_ENTRY_IMPORT)
	lookup := uint32(alignUp(int64(directory)+int64(len(imports)+1)*importDescriptorSize, int64(word)))
	table := m.peek(first, int64(end-first))
	room := m.peek(lookup, int64(end-first))
	hasLookup := lookup != first && table != nil && room != nil && (bytes.Equal(room, table) || allZero(room))
	if hasLookup {
		copy(room, table)
	}
	var descriptors []byte
	for _, library := range imports {
		fields := [...]uint32{3: library.NameAt, 4: library.Thunks}
		if hasLookup {
			fields[0] = lookup + library.Thunks - first
		}
		for _, field := range fields {
			descriptors = le.AppendUint32(descriptors, field)
		}
	}
	m.Put(directory, descriptors)
}

// PutRelocations writes the table that relocates a pointer at each of the addresses, which ascend.
func (m *Image) PutRelocations(addresses []uint32) {
	const highLow, dir64, blockHeader = 3 << 12, 10 << 12, 8
	kind := uint16(highLow)
	if m.Is64() {
		kind = dir64
	}
	var table []byte
	for len(addresses) > 0 {
		page := addresses[0] &^ (pageSize - 1)
		count := 0
		for count < len(addresses) && addresses[count]-page < pageSize {
			count++
		}
		table = le.AppendUint32(le.AppendUint32(table, page), uint32(blockHeader+2*(count+count%2)))
		for _, address := range addresses[:count] {
			table = le.AppendUint16(table, kind|uint16(address-page))
		}
		table = append(table, make([]byte, 2*(count%2))...)
		addresses = addresses[count:]
	}
	m.Put(m.directory(pe.IMAGE_DIRECTORY_ENTRY_BASERELOC), table)
}

// wiped reports whether the headers name a table whose first bytes are all zero.
func (m *Image) wiped(index int, size int64) bool {
	start := m.peek(m.directory(index), size)
	return start != nil && allZero(start)
}

// TakeExports copies the export table of another file, where it lies in one piece, if the image's own was wiped.
func (m *Image) TakeExports(other *File) {
	source := other.Optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_EXPORT]
	table := other.At(source.VirtualAddress)
	table = bytes.Clone(table[:min(int64(source.Size), int64(len(table)))])
	if len(table) < exportHeaderSize || !m.wiped(pe.IMAGE_DIRECTORY_ENTRY_EXPORT, exportHeaderSize) {
		return
	}
	target := m.directory(pe.IMAGE_DIRECTORY_ENTRY_EXPORT)
	// move changes those of count addresses that point into the table.
	move := func(at, count uint32) {
		for words := from(table, int64(at)); count > 0 && len(words) >= 4; words, count = words[4:], count-1 {
			if within := le.Uint32(words) - source.VirtualAddress; within < source.Size {
				le.PutUint32(words, target+within)
			}
		}
	}
	const name, functionCount, nameCount, functions, names = 12, 20, 24, 28, 32
	move(le.Uint32(table[functions:])-source.VirtualAddress, le.Uint32(table[functionCount:]))
	move(le.Uint32(table[names:])-source.VirtualAddress, le.Uint32(table[nameCount:]))
	move(name, 1)
	move(functions, 3)
	m.Put(target, bytes.TrimRight(table, "\x00"))
}

// PutResourceTree writes a tree, with the leaves' addresses, if the image's own was wiped.
func (m *Image) PutResourceTree(tree []byte, leaves []Resource) {
	if !m.wiped(pe.IMAGE_DIRECTORY_ENTRY_RESOURCE, resourceTableSize) {
		return
	}
	root := m.directory(pe.IMAGE_DIRECTORY_ENTRY_RESOURCE)
	m.Put(root, tree)
	for _, leaf := range leaves {
		m.Put(root+leaf.LeafAt, le.AppendUint32(nil, leaf.Address))
	}
}

// Bytes lays the image out as a file, with overlay after it. Headers and sections may take up to limit bytes.
func (m *Image) Bytes(overlay []byte, limit int64) ([]byte, error) {
	end := int64(len(m.data))
	for i := range m.Sections {
		if s := &m.Sections[i]; s.PointerToRawData != 0 && s.SizeOfRawData != 0 {
			end = max(end, int64(s.PointerToRawData)+int64(s.SizeOfRawData))
		}
	}
	if len(overlay) > 0 && m.Optional.FileAlignment > 0 {
		end = alignUp(end, int64(m.Optional.FileAlignment))
	}
	if end > limit || len(m.Sections) == 0 || m.err != nil {
		return nil, ErrLayout
	}
	file := make([]byte, end+int64(len(overlay)))
	for i := range m.Sections {
		s := &m.Sections[i]
		at := int64(s.PointerToRawData)
		there := int64(len(from(m.memory, int64(s.VirtualAddress-m.Base()))))
		size := min(s.End-at, there)
		if at != 0 && size > 0 {
			copy(file[at:], m.Memory(s.VirtualAddress, size))
		}
	}
	copy(file, m.data)
	copy(file[end:], overlay)
	m.claimCertificate(file, end)
	return file, m.err
}

// claimCertificate points the headers to the overlay if that is one certificate, which a packer has disowned.
func (m *Image) claimCertificate(file []byte, overlayAt int64) {
	const signedData = 0x0002_0200
	field := m.certificateField()
	size := int64(len(file)) - overlayAt
	header := cursor(file[overlayAt:])
	isCertificate := alignUp(int64(header.u32()), certificateAlignment) == size && header.u32() == signedData
	if isCertificate && field+directorySize <= min(m.TableAt, overlayAt) {
		le.PutUint64(file[field:], uint64(size)<<32|uint64(overlayAt))
	}
}
