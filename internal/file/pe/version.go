package pe

import (
	"iter"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

// VersionStrings returns the first table of strings in the version resource, such as CompanyName, or nil.
// They are the file's own text, and may be anything. The format limits them to 64 KiB in all.
func (f *File) VersionStrings() map[string]string {
	root, _ := parseVersionBlock(f.FirstResource(f.ResourceRoot().Numbered(versionResource)))
	for info := range versionBlocks(from(root.body, alignUp(root.valueSize, 4))) {
		if info.key != "StringFileInfo" {
			continue
		}
		table, _ := parseVersionBlock(info.body) // there is one for each language
		strings := map[string]string{}
		for entry := range versionBlocks(table.body) {
			if value, _ := utf16le.UpToNUL(entry.body); value != "" {
				strings[entry.key] = value
			}
		}
		return strings
	}
	return nil
}

// A versionBlock is a node of the version resource's tree.
type versionBlock struct {
	key string
	// body is the value, and then the children.
	body []byte
	// valueSize is in bytes for the root. For a string, tools disagree on its unit.
	valueSize int64
}

// parseVersionBlock returns the block that data starts with, and what follows it.
func parseVersionBlock(data []byte) (block versionBlock, rest []byte) {
	const headerSize = 6
	header := cursor(data)
	size := min(int64(header.u16()), int64(len(data)))
	if size < headerSize {
		return versionBlock{}, nil
	}
	block.valueSize = int64(header.u16())
	key, keySize := utf16le.UpToNUL(data[headerSize:size])
	block.key = key
	block.body = from(data[:size], alignUp(int64(headerSize+keySize), 4))
	return block, from(data, alignUp(size, 4))
}

func versionBlocks(data []byte) iter.Seq[versionBlock] {
	return func(yield func(versionBlock) bool) {
		for len(data) > 0 {
			var block versionBlock
			block, data = parseVersionBlock(data)
			if !yield(block) {
				return
			}
		}
	}
}
