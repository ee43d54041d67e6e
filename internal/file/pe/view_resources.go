package pe

import "slices"

// pefile's limits on resources.
const (
	viewMaxResourceDepth   = 32
	viewMaxResourcesInOne  = 4096
	viewMaxResourceEntries = 32768
)

// A resourceCheck walks the tree of resources, for its anomalies alone.
type resourceCheck struct {
	*View
	root           int64
	entries, bytes int64
	path           []resourceStep // from the root to the entry at hand
}

type resourceStep struct{ directory, index, id int64 }

func (v *View) checkResources(root int64) {
	c := resourceCheck{View: v, root: root, path: make([]resourceStep, 0, viewMaxResourceDepth+1)}
	c.directory(root)
}

// directory reports whether the directory at an address can be read.
func (c *resourceCheck) directory(address int64) bool {
	depth := len(c.path)
	if depth > viewMaxResourceDepth || slices.ContainsFunc(c.path, func(s resourceStep) bool { return s.directory == address }) {
		return false
	}
	header, ok := c.read(address, resourceTableSize)
	if c.noteIf(!ok, UnmappedResourceDirectory) || c.noteIf(len(header) < resourceTableSize, CutStructure|CutResourceDirectory) {
		return false
	}
	count := int64(le.Uint16(header[12:])) + int64(le.Uint16(header[14:]))
	if c.noteIf(count > viewMaxResourcesInOne, HugeResourceDirectory) {
		return false
	}
	c.entries += count
	if c.entries > viewMaxResourceEntries {
		return false
	}
	var nameAt, nameEnd int64
	for i := int64(0); i < count && ok; i++ {
		c.noteIf(c.bytes > int64(len(c.data)), OverlappingResources)
		entry := c.structure(address+resourceTableSize+i*resourceEntrySize, resourceEntrySize, 0)
		if entry == nil {
			break
		}
		id, target := dword(entry, 0), dword(entry, 1)
		if id&resourceIndirect != 0 {
			at := c.root + id&^resourceIndirect
			prefix, _ := c.read(at, 2)
			name := cursor(prefix)
			length := int64(name.u16())
			c.bytes += length
			if c.noteIf(nameAt < at && at <= nameEnd, OverlappingResourceNames) {
				break
			}
			nameAt, nameEnd = at, at+length
		}
		c.path = append(c.path[:depth], resourceStep{address, i, id})
		if target&resourceIndirect != 0 {
			ok = c.directory(c.root + target&^resourceIndirect)
		} else {
			ok = c.resource(c.root + target)
		}
	}
	return true
}

// resource reports whether the leaf at an address can be read.
func (c *resourceCheck) resource(address int64) bool {
	const stringsResource = 6
	leaf := c.structure(address, resourceLeafSize, UnmappedResource)
	if leaf == nil {
		return false
	}
	at, size := dword(leaf, 0), dword(leaf, 1)
	c.bytes += size
	switch {
	case len(c.path) != resourceLevels:
	case c.path[0].id == stringsResource:
		c.noteIf(!c.isMapped(at), UnmappedStringResource)
	case uint16(c.path[0].id) == versionResource && c.path[1].index == 0:
		c.checkVersion(at, size)
	}
	return true
}

func (v *View) checkVersion(address, size int64) {
	const headerSize, key = 6, "V\x00S\x00_\x00V\x00E\x00R\x00S\x00I\x00O\x00N\x00_\x00I\x00N\x00F\x00O\x00\x00\x00"
	offset, ok := v.offset(address)
	if v.noteIf(!ok, UnmappedVersion) || v.noteIf(len(v.slice(offset, offset+size)) < headerSize, CutStructure) {
		return
	}
	found, _ := v.read(address+headerSize, int64(len(key)))
	v.noteIf(string(found) != key, BadVersion)
}
