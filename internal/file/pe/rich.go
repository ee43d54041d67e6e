package pe

import "bytes"

const (
	richAt       = 0x80 // where Microsoft's linker puts the Rich header, after the usual DOS stub
	richPreamble = 16   // "DanS" and three zeros
	richEnd      = "Rich"
	// maxRichHeader bounds the search for the header's end, in bytes. Real headers take under 1 KiB.
	maxRichHeader = 1 << 20
)

// A RichEntry says how many of a program's object files one of Microsoft's tools made.
type RichEntry struct {
	// ID holds the product in its upper half, and the build number in its lower.
	ID, Count uint32
}

// Rich returns the entries of the Rich header, if there is one, as pefile reads them. The checksum is not verified.
func (f *File) Rich() []RichEntry {
	header, key := f.richHeader()
	body := from(header, richPreamble)
	entries := make([]RichEntry, 0, len(body)/8)
	for ; len(body) >= 8 && !bytes.HasPrefix(body, []byte(richEnd)); body = body[8:] {
		entries = append(entries, RichEntry{le.Uint32(body) ^ key, le.Uint32(body[4:]) ^ key})
	}
	return entries
}

// richHeader returns the header, up to and with the key that masks it.
func (f *File) richHeader() (header []byte, key uint32) {
	end := bytes.Index(from(f.data[:min(f.HeaderAt+OptionalOffset, maxRichHeader)], richAt), []byte(richEnd))
	if end < 0 || end%4 != 0 || richAt+end+8 > len(f.data) {
		return nil, 0
	}
	header = f.data[richAt:][:end+8]
	return header, le.Uint32(header[end+4:])
}

func (f *File) hasOddRichHeader() bool {
	header, key := f.richHeader()
	c := cursor(header)
	return header != nil && (c.u32()^key != le.Uint32([]byte("DanS")) || c.u32() != key || c.u32() != key || c.u32() != key)
}
