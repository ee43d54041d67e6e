package mail

import (
	"bytes"
	"cmp"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// TNEF is the registry's entry for TNEF.
var TNEF = archive.Format{Name: "TNEF", Is: isTNEF, Read: readTNEF}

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
func readTNEF(a *archive.Archive) error {
	var files []archive.StoredFile
	var damage error
	metadata := archive.StoredFile{Name: archive.MetadataName, IsAside: true}
	first, name := 0, "" // of the current attachment: its first index in files, and its name so far
	a.End = tnefHeader
	for count := 0; a.End+tnefAttribute <= a.Content.Size; count++ {
		if count == archive.MaxEntries {
			return archive.ErrEntries
		}
		header, err := a.LoadExtents(archive.Extent{Start: a.End, Length: tnefAttribute})
		if err != nil {
			return err
		} else if header[0] != tnefOfMessage && header[0] != tnefOfAttached {
			break
		}
		data := archive.Extent{Start: a.End + tnefAttribute, Length: int64(le.Uint32(header[5:]))}
		if a.End = data.End() + tnefChecksum; a.End > a.Content.Size {
			a.End, damage = a.Content.Size, archive.ErrTruncated
		}
		var file archive.Extent
		switch id := le.Uint16(header[1:]); id {
		case tnefData:
			file = data
		case tnefNewAttachment:
			first, name = len(files), ""
		case tnefTitle, tnefProperties:
			text, _ := a.LoadExtents(archive.Extent{Start: data.Start, Length: min(data.Length, archive.MaxNameLength)}) // a cut is known by now
			if id == tnefTitle {
				name = archive.NarrowName(text[:min(len(text), archive.MaxSlack)])
			} else {
				name, file = cmp.Or(tnefLongName(text), name), tnefAttachedData(text, data)
			}
		}
		if file.Length > 0 {
			files = append(files, archive.StoredFile{Pieces: archive.Extents{file}})
			metadata.Pieces = append(metadata.Pieces, archive.Extent{Start: data.Start, Length: file.Start - data.Start})
			data = archive.Extent{Start: file.End(), Length: data.End() - file.End()}
		}
		metadata.Pieces = append(metadata.Pieces, data)
		if first < len(files) {
			files[len(files)-1].Name = name
		}
	}
	a.Explain(0, a.End)
	if err := a.EmitStoredFiles(append(files, metadata)); err != nil {
		return err
	}
	return damage
}

// tnefValue looks for a property by its tag and its count of one value, and returns where that value is.
func tnefValue(properties []byte, tag uint32) archive.Extent {
	_, rest, _ := bytes.Cut(properties, le.AppendUint32(le.AppendUint32(nil, tag), 1))
	if len(rest) < 4 {
		return archive.Extent{}
	}
	return archive.Extent{Start: int64(len(properties) - len(rest) + 4), Length: int64(le.Uint32(rest))}
}

func tnefLongName(properties []byte) string {
	const wide, narrow = 0x3707001f, 0x3707001e
	if name := tnefValue(properties, wide); name.Length > 0 {
		return archive.WideName(properties[name.Start:], le.Uint16)
	} else if name = tnefValue(properties, narrow); name.Length > 0 {
		return archive.NarrowName(properties[name.Start:])
	}
	return ""
}

// tnefAttachedData finds a file that is among the properties at all, of which head is the start.
// An object, such as an attached message, comes after the identifier of its interface.
func tnefAttachedData(head []byte, all archive.Extent) archive.Extent {
	const binary, object, interfaceID = 0x37010102, 0x3701000d, 16
	value := tnefValue(head, binary)
	if o := tnefValue(head, object); o.Length > interfaceID {
		value = archive.Extent{Start: o.Start + interfaceID, Length: o.Length - interfaceID}
	}
	if value.End() > all.Length {
		return archive.Extent{}
	}
	return archive.Extent{Start: all.Start + value.Start, Length: value.Length}
}
