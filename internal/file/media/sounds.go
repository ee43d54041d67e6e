package media

import "encoding/binary"

const oggMagic = "OggS"

// walkRIFF serves WAV and WebP.
func walkRIFF(c *cursor) {
	c.order = binary.LittleEndian
	c.failed = !c.sees("RIFF")
	c.skip(4)
	c.skip(c.u32())
}

// boxTypes are the outermost boxes of ISO's media files that are known here.
var boxTypes = map[string]bool{"ftyp": true, "meta": true, "moov": true, "mdat": true, "free": true, "wide": true, "moof": true, "sidx": true}

// walkBoxes serves M4A, HEIC and AVIF.
func walkBoxes(c *cursor) {
	const headerSize, sizeFollows = 8, 1
	for !c.failed && c.at+headerSize <= int64(len(c.data)) && boxTypes[string(c.data[c.at+4:c.at+headerSize])] {
		start := c.at
		size := c.u32()
		if size == sizeFollows {
			c.skip(4)
			size = int64(c.order.Uint64(c.take(8)))
		}
		c.failed = c.failed || size < headerSize
		c.seek(start + size)
		kind := string(c.data[start+4 : start+headerSize])
		if kind == "free" || kind == "wide" {
			c.noteForeign(start, c.at)
		}
	}
}

func walkOgg(c *cursor) {
	for c.sees(oggMagic) {
		c.skip(26)
		var size int64
		for range c.u8() {
			size += c.u8()
		}
		c.skip(size)
	}
}

func walkMP3(c *cursor) {
	const lastTagSize = 128
	if c.sees("ID3") {
		c.skip(6)
		var size int64
		for range 4 {
			size = size<<7 | c.u8()
		}
		c.skip(size)
	}
	frames := 0
	for !c.failed {
		size := mp3FrameSize(c.data[c.at:])
		if size == 0 {
			break
		}
		c.skip(size)
		frames++
	}
	if c.sees("TAG") {
		c.skip(lastTagSize)
	}
	c.failed = c.failed || frames == 0
}

// mp3FrameSize returns 0 unless frame starts with the header of a frame of layer III.
func mp3FrameSize(frame []byte) int64 {
	if len(frame) < 4 || frame[0] != 0xff || frame[1]&0xe6 != 0xe2 {
		return 0
	}
	const mpeg1 = 3
	version := frame[1] >> 3 & 3
	hertz := [4]int64{44100, 48000, 32000}[frame[2]>>2&3] >> [4]int{2, 16, 1, 0}[version] // version 1 is reserved
	samples := int64(576)
	kilobits := [16]int64{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}[frame[2]>>4]
	if version == mpeg1 {
		samples = 1152
		kilobits = [16]int64{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}[frame[2]>>4]
	}
	if hertz == 0 || kilobits == 0 {
		return 0
	}
	padding := int64(frame[2] >> 1 & 1)
	return samples/8*kilobits*1000/hertz + padding
}
