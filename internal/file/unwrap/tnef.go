package unwrap

import (
	"bytes"
	"cmp"
)

// From [MS-OXTNEF]. An attribute is a level, an identifier, a length, its data and a checksum.
const (
	tnefMagic                     = "\x78\x9f\x3e\x22"
	tnefHeader, tnefAttribute     = 6, 9
	tnefChecksum                  = 2
	tnefOfMessage, tnefOfAttached = 1, 2

	tnefNewAttachment, tnefTitle, tnefData, tnefProperties = 0x9002, 0x8010, 0x800f, 0x9005
)

// isTNEF recognises Outlook's winmail.dat, whose first attribute is its version.
func isTNEF(head []byte) bool {
	return len(head) > tnefHeader && bytes.HasPrefix(head, []byte(tnefMagic)) &&
		bytes.HasPrefix(head[tnefHeader:], []byte("\x01\x06\x90\x08\x00"))
}

// readTNEF gives the attached files, and all the other attributes as one member.
func (a *archive) readTNEF() error {
	var files []storedFile
	var damage error
	metadata := storedFile{name: metadataName, IsAside: true}
	first, name := 0, "" // of the current attachment: its first index in files, and its name so far
	a.end = tnefHeader
	for count := 0; a.end+tnefAttribute <= a.content.size; count++ {
		if count == maxEntries {
			return errEntries
		}
		header, err := a.loadExtents(extent{a.end, tnefAttribute})
		if err != nil {
			return err
		} else if header[0] != tnefOfMessage && header[0] != tnefOfAttached {
			break
		}
		data := extent{a.end + tnefAttribute, int64(le.Uint32(header[5:]))}
		if a.end = data.end() + tnefChecksum; a.end > a.content.size {
			a.end, damage = a.content.size, errTruncated
		}
		var file extent
		switch id := le.Uint16(header[1:]); id {
		case tnefData:
			file = data
		case tnefNewAttachment:
			first, name = len(files), ""
		case tnefTitle, tnefProperties:
			text, _ := a.loadExtents(extent{data.start, min(data.length, maxNameLength)}) // a cut is known by now
			if id == tnefTitle {
				name = narrowName(text[:min(len(text), maxSlack)])
			} else {
				name, file = cmp.Or(tnefLongName(text), name), tnefAttachedData(text, data)
			}
		}
		if file.length > 0 {
			files = append(files, storedFile{pieces: extents{file}})
			metadata.pieces = append(metadata.pieces, extent{data.start, file.start - data.start})
			data = extent{file.end(), data.end() - file.end()}
		}
		metadata.pieces = append(metadata.pieces, data)
		if first < len(files) {
			files[len(files)-1].name = name
		}
	}
	if err := a.emitStoredFiles(append(files, metadata)); err != nil {
		return err
	}
	return damage
}

// tnefValue looks for a property by its tag and its count of one value, and returns where that value is.
func tnefValue(properties []byte, tag uint32) extent {
	_, rest, _ := bytes.Cut(properties, le.AppendUint32(le.AppendUint32(nil, tag), 1))
	if len(rest) < 4 {
		return extent{}
	}
	return extent{int64(len(properties) - len(rest) + 4), int64(le.Uint32(rest))}
}

func tnefLongName(properties []byte) string {
	const wide, narrow = 0x3707001f, 0x3707001e
	if name := tnefValue(properties, wide); name.length > 0 {
		return wideName(properties[name.start:], le.Uint16)
	} else if name = tnefValue(properties, narrow); name.length > 0 {
		return narrowName(properties[name.start:])
	}
	return ""
}

// tnefAttachedData finds a file that is among the properties at all, of which head is the start.
// An object, such as an attached message, comes after the identifier of its interface.
func tnefAttachedData(head []byte, all extent) extent {
	const binary, object, interfaceID = 0x37010102, 0x3701000d, 16
	value := tnefValue(head, binary)
	if o := tnefValue(head, object); o.length > interfaceID {
		value = extent{o.start + interfaceID, o.length - interfaceID}
	}
	if value.end() > all.length {
		return extent{}
	}
	return extent{all.start + value.start, value.length}
}
