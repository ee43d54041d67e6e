package office

import (
	"errors"

	"github.com/malgrain/malgrain/internal/base/inflate"
)

// The types of record, from [MS-PPT] 2.13.24.
const (
	recordVBAInfo      = 0x400
	recordLinkedObject = 0xfce
	recordControl      = 0xfee
	recordInteraction  = 0xff3
	recordStorage      = 0x1011
	recordEncryption   = 0x2f14
)

// readSlides reads the records of a presentation, which nest, one after another.
func (c *compound) readSlides(stream []byte) {
	const headerSize, isContainer, runsProgram = 8, 0xf, 2
	for len(stream) >= headerSize {
		options := u16(stream, 0)
		kind := u16(stream, 2)
		size := u32(stream, 4)
		record := slice(stream, headerSize, size)
		if len(record) != size {
			c.noteUnread(errDamaged)
			return
		}
		stream = stream[headerSize:]
		if options&0xf != isContainer {
			stream = stream[size:]
		}
		switch kind {
		case recordVBAInfo:
			if u32(record, 4) != 0 {
				c.add(Macro, "VBA")
			}
		case recordLinkedObject:
			c.add(LinkedObject, "")
		case recordControl:
			c.add(Object, "an ActiveX control")
		case recordInteraction:
			if u8(record, 8) == runsProgram {
				c.add(Launch, "a program that a slide names")
			}
		case recordStorage:
			c.readStorage(record, options>>4 != 0)
		case recordEncryption:
			c.noteUnread(errEncrypted)
		}
	}
}

// readStorage reads the compound file in which a presentation keeps its macros or an object.
func (c *compound) readStorage(data []byte, isCompressed bool) {
	const sizeAndZlibHeader = 6
	if c.isNested {
		c.add(Object, oleObject)
		return
	}
	if isCompressed {
		var decoder inflate.Decoder
		var err error
		data, _, err = decoder.Append(nil, slice(data, sizeAndZlibHeader, len(data)), max(c.room, 0))
		if errors.Is(err, inflate.ErrFull) {
			c.noteUnread(errLargeMacros)
		}
	}
	inner := compound{Content: c.Content, isNested: true, room: c.room - len(data)}
	if inner.room < 0 {
		c.noteUnread(errLargeMacros)
		return
	}
	inner.read(data)
	c.room = inner.room
	if inner.streams["vba/dir"].Size == 0 && len(inner.streams) > 0 {
		c.add(Object, oleObject)
	}
}
