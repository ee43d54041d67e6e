package media

import "encoding/binary"

// walkFont serves TrueType and OpenType. Every font has the table "head".
func walkFont(c *cursor) {
	c.skip(4)
	tables := c.u16()
	c.skip(6)
	var end int64
	hasHead := false
	for range tables {
		hasHead = hasHead || c.sees("head")
		c.skip(8) // the tag and the checksum
		offset := c.u32()
		end = max(end, offset+c.u32())
	}
	c.failed = c.failed || !hasHead
	c.seek(end)
}

func walkWebFont(c *cursor) {
	c.skip(8)
	c.seek(c.u32())
}

func walkEmbeddedFont(c *cursor) {
	c.order = binary.LittleEndian
	c.seek(c.u32())
}
