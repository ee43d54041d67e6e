package media

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io"
	"slices"
	"strings"
)

const (
	jpegMagic    = "\xff\xd8\xff"
	wmfPlaceable = "\xd7\xcd\xc6\x9a"
)

// pngChunks are the types of chunk that have a public definition.
var pngChunks = strings.Fields(`IDAT IHDR PLTE IEND tRNS cHRM gAMA iCCP sBIT sRGB cICP mDCV cLLI tEXt zTXt iTXt bKGD hIST
	pHYs sPLT eXIf tIME acTL fcTL fdAT oFFs pCAL sCAL caBX`)

// maxTextSize is far above the metadata that editors keep in a chunk of text.
const maxTextSize = 16 << 20

func walkPNG(c *cursor) {
	const checksumSize = 4
	c.skip(8)
	for isLast := false; !isLast && !c.failed; {
		length := c.u32()
		kind := string(c.take(4))
		isLast = kind == "IEND" && length == 0
		start := c.at
		c.skip(length + checksumSize)
		if !c.failed && (!slices.Contains(pngChunks, kind) || hidesBinary(kind, c.data[start:start+length])) {
			c.noteForeign(start, c.at)
		}
	}
}

// hidesBinary reports a chunk of compressed text that does not inflate to text, as one that carries a program would not.
func hidesBinary(kind string, chunk []byte) bool {
	const maxRatio = 64
	if len(chunk) <= maxForeign || kind != "zTXt" && kind != "iTXt" {
		return false
	}
	_, afterKeyword, _ := bytes.Cut(chunk, []byte{0})
	if kind == "iTXt" && !bytes.HasPrefix(afterKeyword, []byte{1}) { // it is not compressed
		return false
	}
	compressed := afterKeyword[min(1, len(afterKeyword)):] // the method, or the flag
	if kind == "iTXt" {                                    // then come the method, the language and the translated keyword
		fields := bytes.SplitN(compressed, []byte{0}, 4)
		compressed = fields[len(fields)-1]
	}
	inflater, err := zlib.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return true
	}
	limit := min(maxRatio*len(chunk), maxTextSize)
	text, err := io.ReadAll(io.LimitReader(inflater, int64(limit)))
	return err != nil || len(text) == limit || bytes.IndexByte(text, 0) >= 0
}

// walkJPEG takes in the further JPEGs that cameras append, for depth or brightness.
func walkJPEG(c *cursor) {
	const firstRestart, startOfImage, endOfImage, startOfScan = 0xd0, 0xd8, 0xd9, 0xda
	inScan := false
	for !c.failed {
		skipped := bytes.IndexByte(c.data[c.at:], 0xff)
		if skipped < 0 || skipped > 0 && !inScan {
			c.failed = true
			return
		}
		c.skip(int64(skipped) + 1)
		if c.sees("\xff") { // it only fills
			continue
		}
		marker := c.u8()
		standsAlone := marker == 0 || firstRestart <= marker && marker <= startOfImage
		switch {
		case marker == endOfImage:
			if !c.sees(jpegMagic) {
				return
			}
		case !standsAlone:
			inScan = marker == startOfScan
			c.skip(max(c.u16()-2, 0))
		}
	}
}

func walkGIF(c *cursor) {
	const extension, image, trailer = 0x21, 0x2c, 0x3b
	skipPalette := func(flags int64) {
		if flags&0x80 != 0 {
			c.skip(3 << (flags&7 + 1))
		}
	}
	c.skip(10)
	skipPalette(c.u8())
	c.skip(2)
	for !c.failed {
		switch c.u8() {
		case trailer:
			return
		case image:
			c.skip(8)
			skipPalette(c.u8())
		case extension:
		default:
			c.failed = true
		}
		c.skip(1) // an extension's label, or an image's code size
		for size := c.u8(); size > 0; size = c.u8() {
			c.skip(size)
		}
	}
}

// walkBMP goes by the size of the pixels, since no viewer checks the size that the file claims.
func walkBMP(c *cursor) {
	c.order = binary.LittleEndian
	c.seek(10)
	pixelsAt := c.u32()
	c.seek(18)
	width := c.u32()
	height := int64(int32(c.u32())) // negative if the top row is first
	c.skip(2)
	bitsPerPixel := c.u16()
	compression := c.u32()
	size := c.u32()
	const plain, bitFields = 0, 3
	if compression == plain || compression == bitFields {
		rowSize := min((width*bitsPerPixel+31)/32*4, 1<<31)
		size = rowSize * max(height, -height)
	}
	c.seek(pixelsAt + size)
}

func walkIcon(c *cursor) {
	c.order = binary.LittleEndian
	c.seek(4)
	var end, total int64
	for range c.u16() {
		c.skip(8)
		size := c.u32()
		end = max(end, c.u32()+size)
		total += size
	}
	c.foreign = int(end - c.at - total) // the gaps between its pictures
	c.seek(end)
}

func walkEMF(c *cursor) {
	const endOfFile, smallestRecord = 14, 8
	c.order = binary.LittleEndian
	for kind := int64(0); kind != endOfFile && !c.failed; {
		kind = c.u32()
		c.skip(max(c.u32()-smallestRecord, 0))
	}
}

func walkWMF(c *cursor) {
	const placeableSize, headerSize, smallestRecord = 22, 18, 6
	c.order = binary.LittleEndian
	if c.sees(wmfPlaceable) {
		c.skip(placeableSize)
	}
	c.skip(headerSize)
	for function := int64(1); function != 0 && !c.failed; {
		size := 2 * c.u32()
		function = c.u16()
		c.skip(max(size-smallestRecord, 0))
	}
}

// maxTIFFFields bounds the fields and strips that are read, as directories may overlap or loop.
const maxTIFFFields = 1 << 20

// tiffSizes has the size of a value of each type.
var tiffSizes = map[int64]int64{1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4}

// A tiffField is count values of a size, at an offset.
type tiffField struct{ at, size, count int64 }

func (f tiffField) value(c *cursor, i int64) int64 {
	c.seek(f.at + i*f.size)
	if f.size == 2 {
		return c.u16()
	}
	return c.u32()
}

// walkTIFF finds the last byte that a directory, a field, a strip or a tile takes.
func walkTIFF(c *cursor) {
	const stripOffsets, stripSizes, tileOffsets, tileSizes, exifDirectory = 273, 279, 324, 325, 34665
	if c.sees("II") {
		c.order = binary.LittleEndian
	}
	c.skip(4)
	var end, work int64
	for todo := []int64{c.u32()}; len(todo) > 0 && !c.failed; todo = todo[1:] {
		if todo[0] == 0 {
			continue
		}
		c.seek(todo[0])
		fields := map[int64]tiffField{}
		count := c.u16()
		for range count {
			tag, field := readTIFFField(c)
			fields[tag] = field
			end = max(end, field.at+field.size*field.count)
		}
		todo = append(todo, c.u32())
		end = max(end, c.at)
		if exif, ok := fields[exifDirectory]; ok {
			todo = append(todo, exif.value(c, 0))
		}
		offsets, sizes := fields[stripOffsets], fields[stripSizes]
		if offsets.count == 0 {
			offsets, sizes = fields[tileOffsets], fields[tileSizes]
		}
		work += 1 + count + offsets.count
		c.failed = c.failed || work > maxTIFFFields
		for i := int64(0); i < offsets.count && !c.failed; i++ {
			end = max(end, offsets.value(c, i)+sizes.value(c, i))
		}
	}
	c.seek(end)
}

func readTIFFField(c *cursor) (tag int64, field tiffField) {
	tag = c.u16()
	field.size = tiffSizes[c.u16()]
	field.count = c.u32()
	field.at = c.at
	elsewhere := c.u32()
	if field.size*field.count > 4 {
		field.at = elsewhere
	}
	return tag, field
}
