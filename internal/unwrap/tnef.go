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
	metadata := storedFile{name: metadataName}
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
		id := le.Uint16(header[1:])
		switch id {
		case tnefData:
			files = append(files, storedFile{pieces: extents{data}})
		case tnefNewAttachment:
			first, name = len(files), ""
		case tnefTitle, tnefProperties:
			text, _ := a.loadExtents(extent{data.start, min(data.length, maxNameLength)}) // a cut is known by now
			if id == tnefTitle {
				name = narrowName(text[:min(len(text), maxSlack)])
			} else {
				name = cmp.Or(tnefLongName(text), name)
			}
		}
		if id != tnefData {
			metadata.pieces = append(metadata.pieces, data)
		}
		if first < len(files) {
			files[len(files)-1].name = name
		}
	}
	if err := a.emitStoredFiles(append(files, metadata)); err != nil {
		return err
	}
	return damage
}

// tnefLongName looks for the property of that name by its type, its identifier and its count of one value.
func tnefLongName(properties []byte) string {
	const tagEnd, length = "\x00\x07\x37\x01\x00\x00\x00", 4
	if _, rest, _ := bytes.Cut(properties, []byte("\x1f"+tagEnd)); len(rest) > length {
		return wideName(rest[length:], le.Uint16)
	}
	_, rest, _ := bytes.Cut(properties, []byte("\x1e"+tagEnd))
	return narrowName(rest[min(length, len(rest)):])
}
