package pe

import (
	"bytes"
	"debug/pe"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

const (
	resourceTableSize = 16
	resourceEntrySize = 8
	resourceLeafSize  = 16
	resourceLevels    = 3       // type, name and language
	resourceIndirect  = 1 << 31 // marks the offset of a string or of a table
	// maxResourceEntries bounds a walk of a tree whose tables are shared.
	maxResourceEntries = 1 << 18
)

// Standard types of resource.
const (
	RawResource     = 10 // RCDATA
	versionResource = 16
)

// A Resource is a leaf of the resource tree.
type Resource struct {
	Type          uint32 // a standard type's number, or above 0xffff
	Address, Size uint32
	// LeafAt is the offset in the tree of the record that holds Address.
	LeafAt uint32
}

// A ResourceTable is one table of the resource tree. The zero value is empty.
type ResourceTable struct {
	tree []byte // from the root to the end of its section
	at   uint32
}

// ResourceRoot returns the table of resource types.
func (f *File) ResourceRoot() ResourceTable {
	if address := f.Optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_RESOURCE].VirtualAddress; address != 0 {
		return ResourceTable{tree: f.At(address)}
	}
	return ResourceTable{}
}

// entries returns as many entries as are there.
func (t ResourceTable) entries() []byte {
	c := cursor(from(t.tree, int64(t.at)+resourceTableSize-4))
	if len(c) < 4 {
		return nil
	}
	count := int(c.u16()) + int(c.u16())
	return c[:min(count, len(c)/resourceEntrySize)*resourceEntrySize]
}

// name returns the UTF-16 text of an entry's key, if it is not a number.
func (t ResourceTable) name(key uint32) []byte {
	c := cursor(from(t.tree, int64(key&^resourceIndirect)))
	if key&resourceIndirect == 0 || len(c) < 2 {
		return nil
	}
	length := 2 * int(c.u16())
	return c[:min(length, len(c)&^1)]
}

func (t ResourceTable) find(matches func(key uint32) bool) ResourceTable {
	for c := cursor(t.entries()); len(c) > 0; {
		key, child := c.u32(), c.u32()
		if child&resourceIndirect != 0 && matches(key) {
			return ResourceTable{t.tree, child &^ resourceIndirect}
		}
	}
	return ResourceTable{}
}

// Numbered returns the table under a number.
func (t ResourceTable) Numbered(id uint32) ResourceTable {
	return t.find(func(key uint32) bool { return key == id })
}

// Named returns the table under a name.
func (t ResourceTable) Named(name string) ResourceTable {
	wide := utf16le.Bytes(name)
	return t.find(func(key uint32) bool { return bytes.Equal(t.name(key), wide) })
}

// FirstResource returns as much as is there of the first resource under a table.
func (f *File) FirstResource(t ResourceTable) []byte {
	for range resourceLevels {
		entries := t.entries()
		if len(entries) == 0 {
			return nil
		}
		child := le.Uint32(entries[4:])
		if child&resourceIndirect != 0 {
			t.at = child &^ resourceIndirect
			continue
		}
		leaf := cursor(from(t.tree, int64(child)))
		data := f.At(leaf.u32())
		return data[:min(int64(leaf.u32()), int64(len(data)))]
	}
	return nil
}

// Resources returns the leaves of the resource tree in order, and the bytes of the tree without the resources' data.
func (f *File) Resources() (leaves []Resource, tree []byte) {
	root := f.ResourceRoot()
	end := 0
	budget := maxResourceEntries
	var walk func(t ResourceTable, level int, kind uint32)
	walk = func(t ResourceTable, level int, kind uint32) {
		c := cursor(t.entries())
		end = max(end, int(t.at)+resourceTableSize+len(c))
		for ; len(c) > 0 && budget > 0; budget-- {
			key, child := c.u32(), c.u32()
			if name := t.name(key); name != nil {
				end = max(end, int(key&^resourceIndirect)+2+len(name))
			}
			if level == 1 {
				kind = key
			}
			if child&resourceIndirect != 0 && level < resourceLevels {
				walk(ResourceTable{t.tree, child &^ resourceIndirect}, level+1, kind)
			} else if leaf := from(t.tree, int64(child)); len(leaf) >= resourceLeafSize {
				leaves = append(leaves, Resource{kind, le.Uint32(leaf), le.Uint32(leaf[4:]), child})
				end = max(end, int(child)+resourceLeafSize)
			}
		}
	}
	walk(root, 1, 0)
	return leaves, root.tree[:min(max(end, 0), len(root.tree))]
}
