package sevenzip

import (
	"fmt"
	"slices"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// The 7z header is parsed here, after 7-Zip's DOC/7zFormat.txt, because bodgit/sevenzip allocates whatever a header
// claims, which ends the process, and takes quadratic time over archives that are not solid.
// Its decoders would also bring in a second, slower LZMA.

// Property IDs.
const (
	idEnd               = 0x00
	idHeader            = 0x01
	idArchiveProperties = 0x02
	idMainStreams       = 0x04
	idFiles             = 0x05
	idPackInfo          = 0x06
	idUnpackInfo        = 0x07
	idSubStreams        = 0x08
	idSize              = 0x09
	idCRC               = 0x0a
	idFolder            = 0x0b
	idUnpackSize        = 0x0c
	idStreamCount       = 0x0d
	idEmptyStream       = 0x0e
	idEmptyFile         = 0x0f
	idName              = 0x11
	idCreated           = 0x12
	idAccessed          = 0x13
	idModified          = 0x14
	idAttributes        = 0x15
	idEncodedHeader     = 0x17
)

// Bits of a coder's first byte.
const (
	coderIDLength      = 0x0f
	coderIsComplex     = 0x10
	coderHasProperties = 0x20
)

const (
	maxCoders      = 8 // in one block: BCJ2, three compressors and four ciphers
	maxCoderInputs = 4
	maxProperties  = 34 // of a coder: the cipher's flags, salt and IV
)

type contents struct {
	blocks  []*block
	files   []storedFile // without folders
	skipped int64        // bytes of the header that mean nothing here
	memory  int64        // roughly what the index takes
}

type storedFile struct {
	name  string
	block *block // nil for an empty file
	part  part
	// isLink marks a symbolic link that is no longer than a target has reason to be. It is no member.
	isLink bool
}

// A block, in 7z's words a folder, is a graph of coders that turns packed streams into one run of files.
type block struct {
	coders    []coder  // the last one gives the output
	sources   []source // of each coder's inputs, in order
	packStart int64    // in the file
	packSizes []int64
	parts     []part
}

// A source is a packed stream, or a coder's output.
type source struct {
	isPacked bool
	index    int
}

type coder struct {
	method     string
	inputs     int
	properties []byte
	size       int64 // of its output
}

// A part is one file's share of a block's output.
type part struct {
	offset, size int64
	checksum
}

type checksum struct {
	crc   uint32
	known bool
}

func (b *block) size() int64 { return b.coders[len(b.coders)-1].size }

func (b *block) packEnd() int64 { return b.packStart + sum(b.packSizes) }

func sum(sizes []int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}

func (b *block) sourcesOf(coder int) []source {
	first := 0
	for _, k := range b.coders[:coder] {
		first += k.inputs
	}
	return b.sources[first:][:b.coders[coder].inputs]
}

// codersBehind counts a coder and all that it reads from.
func (b *block) codersBehind(coder int) int {
	count := 1
	for _, from := range b.sourcesOf(coder) {
		if !from.isPacked {
			count += b.codersBehind(from.index)
		}
	}
	return count
}

// parseEncodedHeader returns the block that holds the real header. Packed streams must end by dataEnd.
func parseEncodedHeader(header []byte, dataEnd int64) (*block, error) {
	c := &cursor{rest: header}
	c.expect(idEncodedHeader)
	blocks := c.streams(dataEnd)
	if len(blocks) != 1 || len(blocks[0].parts) != 1 {
		c.fail(errBadHeader)
	}
	if c.err != nil {
		return nil, c.err
	}
	return blocks[0], nil
}

// parseHeader parses a plain header. Packed streams must end by dataEnd.
func parseHeader(header []byte, dataEnd int64) (*contents, error) {
	c := &cursor{rest: header}
	index := new(contents)
	c.expect(idHeader)
	if c.accept(idArchiveProperties) {
		for c.byte() != idEnd {
			index.skipped += int64(len(c.sized()))
		}
	}
	if c.accept(idMainStreams) {
		index.blocks = c.streams(dataEnd)
	}
	var entries []entry
	if c.accept(idFiles) {
		entries = c.entries(index)
	}
	c.expect(idEnd)
	if c.err != nil {
		return nil, c.err
	}
	const blockOverhead, fileOverhead = 300, 100
	for _, b := range index.blocks {
		for _, k := range b.coders {
			index.skipped += int64(max(len(k.properties)-maxProperties, 0))
		}
	}
	index.skipped += int64(len(c.rest))
	index.memory = int64(2*len(header) + blockOverhead*len(index.blocks) + fileOverhead*len(entries))
	return index, index.assign(entries)
}

// streams parses a StreamsInfo.
func (c *cursor) streams(dataEnd int64) []*block {
	position := int64(startHeaderSize)
	var packSizes []int64
	if c.accept(idPackInfo) {
		position += c.size()
		packSizes = make([]int64, c.count(maxCoderInputs*archive.MaxMembers))
		c.expect(idSize)
		for i := range packSizes {
			packSizes[i] = c.size()
		}
		c.checksums(len(packSizes))
		c.expect(idEnd)
	}
	var blocks []*block
	if c.accept(idUnpackInfo) {
		blocks = c.blocks()
	}
	for _, b := range blocks {
		if copy(b.packSizes, packSizes) < len(b.packSizes) {
			c.fail(errBadHeader)
			return nil
		}
		packSizes = packSizes[len(b.packSizes):]
		b.packStart = position
		position = b.packEnd()
		if position > dataEnd {
			c.fail(archive.ErrTruncated)
		}
	}
	if c.accept(idSubStreams) {
		c.splitBlocks(blocks)
	}
	c.expect(idEnd)
	return blocks
}

// blocks parses a CodersInfo, and gives each block one part.
func (c *cursor) blocks() []*block {
	c.expect(idFolder)
	blocks := make([]*block, c.count(archive.MaxEntries))
	c.expectInline()
	for i := range blocks {
		blocks[i] = c.block()
		if c.err != nil {
			return nil
		}
	}
	c.expect(idUnpackSize)
	for _, b := range blocks {
		for i := range b.coders {
			b.coders[i].size = c.size()
		}
	}
	for i, sum := range c.checksums(len(blocks)) {
		blocks[i].parts = []part{{size: blocks[i].size(), checksum: sum}}
	}
	c.expect(idEnd)
	return blocks
}

func (c *cursor) block() *block {
	count := c.number()
	if count == 0 || count > maxCoders {
		c.fail(errBadHeader)
		return nil
	}
	b := &block{coders: make([]coder, count)}
	inputs := 0
	for i := range b.coders {
		b.coders[i] = c.coder()
		inputs += b.coders[i].inputs
	}
	b.sources = c.sources(inputs, len(b.coders))
	b.packSizes = make([]int64, inputs-(len(b.coders)-1))
	if c.err == nil && b.codersBehind(len(b.coders)-1) < len(b.coders) { // the others feed each other
		c.fail(errBadHeader)
	}
	return b
}

// sources parses the bind pairs and the indexes of the packed streams. Each input and each output is used once.
func (c *cursor) sources(inputs, coders int) []source {
	sources := make([]source, inputs)
	isInputUsed := make([]bool, inputs)
	isOutputUsed := make([]bool, coders)
	use := func(isUsed []bool, index uint64) int {
		if index >= uint64(len(isUsed)) || isUsed[index] {
			c.fail(errBadHeader)
			return 0
		}
		isUsed[index] = true
		return int(index)
	}
	for range coders - 1 {
		input := use(isInputUsed, c.number())
		sources[input] = source{index: use(isOutputUsed, c.number())}
	}
	if isOutputUsed[coders-1] {
		c.fail(fmt.Errorf("%w: this order of 7z coders", archive.ErrUnsupported))
	}
	packed := inputs - (coders - 1)
	for i := range packed {
		input := slices.Index(isInputUsed, false) // that of a lone packed stream is not stored
		if packed > 1 {
			input = use(isInputUsed, c.number())
		}
		sources[input] = source{isPacked: true, index: i}
	}
	return sources
}

func (c *cursor) coder() coder {
	flags := c.byte()
	k := coder{method: string(c.bytes(int64(flags & coderIDLength))), inputs: 1}
	if flags&coderIsComplex != 0 {
		if inputs, outputs := c.number(), c.number(); inputs == 0 || inputs > maxCoderInputs || outputs != 1 {
			c.fail(errBadHeader)
		} else {
			k.inputs = int(inputs)
		}
	}
	if flags&coderHasProperties != 0 {
		k.properties = c.sized()
	}
	return k
}

// splitBlocks parses a SubStreamsInfo, which divides the blocks into parts.
func (c *cursor) splitBlocks(blocks []*block) {
	if c.accept(idStreamCount) {
		left := archive.MaxEntries
		for _, b := range blocks {
			if count := c.count(left); count != 1 {
				b.parts = make([]part, count)
			}
			left = max(left-len(b.parts), 0)
		}
	}
	sized := c.accept(idSize)
	var unchecked []*part
	for _, b := range blocks {
		offset := int64(0)
		for i := range b.parts {
			p := &b.parts[i]
			p.offset, p.size = offset, b.size()-offset
			if i < len(b.parts)-1 {
				p.size = c.size()
			}
			offset += p.size
			if offset > b.size() || (i > 0 && !sized) {
				c.fail(errBadHeader)
				return
			}
			if !p.known {
				unchecked = append(unchecked, p)
			}
		}
	}
	for i, sum := range c.checksums(len(unchecked)) {
		unchecked[i].checksum = sum
	}
	c.expect(idEnd)
}

// checksums parses an optional list of n digests.
func (c *cursor) checksums(n int) []checksum {
	sums := make([]checksum, n)
	if c.accept(idCRC) {
		for i, known := range c.defined(n) {
			if known {
				sums[i] = checksum{c.uint32(), true}
			}
		}
	}
	return sums
}

type entry struct {
	name                      string
	noStream, emptyFile, link bool
}

// entries parses a FilesInfo.
func (c *cursor) entries(index *contents) []entry {
	entries := make([]entry, c.count(archive.MaxEntries))
	var seen []byte
	for id := c.byte(); id != idEnd; id = c.byte() {
		property := &cursor{rest: c.sized()}
		if slices.Contains(seen, id) { // as padding is; reading any other again would cost time without bound
			index.skipped += int64(len(property.rest))
			continue
		}
		seen = append(seen, id)
		property.describe(id, entries)
		index.skipped += int64(len(property.rest))
		if property.err != nil {
			c.fail(property.err)
		}
	}
	return entries
}

// describe applies one property to the entries.
func (c *cursor) describe(id byte, entries []entry) {
	switch id {
	case idEmptyStream:
		for i, set := range c.bits(len(entries)) {
			entries[i].noStream = set
		}
	case idEmptyFile:
		var empty []*entry
		for i := range entries {
			if entries[i].noStream {
				empty = append(empty, &entries[i])
			}
		}
		for i, set := range c.bits(len(empty)) {
			empty[i].emptyFile = set
		}
	case idName:
		c.expectInline()
		for i := range entries {
			entries[i].name = c.name()
		}
	case idCreated, idAccessed, idModified, idAttributes:
		defined := c.defined(len(entries))
		c.expectInline()
		for i := range entries {
			if defined[i] && id == idAttributes {
				const unixTypeShift, unixLink = 28, 0xa
				entries[i].link = c.uint32()>>unixTypeShift == unixLink
			} else if defined[i] {
				c.bytes(8)
			}
		}
	}
}

// assign gives the parts of the blocks, in order, to the entries that have content.
func (index *contents) assign(entries []entry) error {
	var stored []storedFile
	for _, b := range index.blocks {
		for _, p := range b.parts {
			stored = append(stored, storedFile{block: b, part: p})
		}
	}
	for _, e := range entries {
		var file storedFile
		if !e.noStream {
			if len(stored) == 0 {
				return errBadHeader
			}
			file, stored = stored[0], stored[1:]
		}
		isFolder := e.noStream && !e.emptyFile
		if !isFolder {
			file.name = e.name
			file.isLink = e.link && file.part.size <= archive.MaxSlack
			index.files = append(index.files, file)
		}
	}
	if len(stored) > 0 {
		return errBadHeader
	}
	return nil
}
