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

// maxTNEFProperties is how much is read of an attachment's properties, before its data and again after that.
const maxTNEFProperties = 64 << 10

// A tnefReader gives the attached files, and all the other attributes as one member.
type tnefReader struct {
	*archive.Archive
	files    []archive.StoredFile
	metadata archive.Extents

	// Of the current attachment, whose names may come before its data or after.
	first           int // its first index in files
	title, longName string
}

func readTNEF(a *archive.Archive) error {
	t := &tnefReader{Archive: a}
	var damage error
	a.End = tnefHeader
	for count := 0; a.End+tnefAttribute <= a.Content.Size; count++ {
		if count == archive.MaxEntries {
			return archive.ErrEntries
		}
		header, err := a.LoadExtents(archive.Extent{Start: a.End, Length: tnefAttribute})
		if err != nil {
			return err
		}
		if header[0] != tnefOfMessage && header[0] != tnefOfAttached {
			break
		}
		data := archive.Extent{Start: a.End + tnefAttribute, Length: int64(le.Uint32(header[5:]))}
		a.End = data.End() + tnefChecksum
		if a.End > a.Content.Size {
			a.End = data.Start
			damage = archive.ErrTruncated
			break
		}
		t.addAttribute(le.Uint16(header[1:]), data)
	}
	t.endAttachment()
	a.Explain(0, a.End)
	metadata := archive.StoredFile{Name: archive.MetadataName, Pieces: t.metadata, IsAside: true}
	return cmp.Or(a.EmitStoredFiles(append(t.files, metadata)), damage)
}

func (t *tnefReader) addAttribute(id uint16, data archive.Extent) {
	file := archive.Extent{Start: data.End()}
	switch id {
	case tnefNewAttachment:
		t.endAttachment()
	case tnefData:
		file = data
	case tnefTitle:
		t.title = archive.NarrowName(t.start(data, archive.MaxSlack))
	case tnefProperties:
		head := t.start(data, maxTNEFProperties)
		if attached := tnefAttachedData(head, data); attached.Length > 0 {
			file = attached
			head = head[:min(int64(len(head)), file.Start-data.Start)]
		}
		tail := t.start(archive.Extent{Start: file.End(), Length: data.End() - file.End()}, maxTNEFProperties)
		t.longName = cmp.Or(tnefLongName(head), tnefLongName(tail), t.longName)
	}
	if file.Length > 0 {
		t.files = append(t.files, archive.StoredFile{Pieces: archive.Extents{file}})
	}
	t.metadata = append(t.metadata,
		archive.Extent{Start: data.Start, Length: file.Start - data.Start},
		archive.Extent{Start: file.End(), Length: data.End() - file.End()})
}

// start reads up to most bytes of data. Reading the members meets any failure again.
func (t *tnefReader) start(data archive.Extent, most int64) []byte {
	b, _ := t.Content.Window(data.Start, min(data.Length, most))
	return b
}

func (t *tnefReader) endAttachment() {
	for ; t.first < len(t.files); t.first++ {
		t.files[t.first].Name = cmp.Or(t.longName, t.title)
	}
	t.title = ""
	t.longName = ""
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
		return archive.WideName(properties[name.Start:])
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
