package ole

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/unwrap/archive"
)

// From [MS-OXMSG]. A property's stream is named by its identifier and its type.
const (
	msgProperty       = "__substg1.0_"
	msgAttachment     = "__attach_version1.0_"
	msgAttachmentData = msgProperty + "37010102"
	msgEmbedded       = msgProperty + "3701000D"
	msgProperties     = "__properties_version1.0"
	msgWide           = "001F"
)

var (
	// msgNames are the properties that name an attachment, the best last: its label, short name and long name.
	msgNames  = []string{"3001", "3704", "3707"}
	msgBodies = map[string]string{"1000": "body.txt", "1013": "body.html", "1009": "body.rtf.lzfu"}
)

// OutlookMessage is the name of the format that Outlook saves a mail in.
const OutlookMessage = "Outlook message"

// kind names the format that is built on the compound file.
func (c *compoundFile) kind() string {
	kind := c.FormatName
	for _, e := range c.entries {
		switch {
		case e.parent != 0 || !e.isStream:
		case e.Name == msgProperties:
			return OutlookMessage
		case e.Name == msiStringPool:
			kind = "MSI"
		}
	}
	return kind
}

// msiStringPool is the stream of the table _StringPool, which every installer's database has.
const msiStringPool = "\u4840\u3f3f\u4577\u446c\u3e6a\u44b2\u482f"

// members names the streams as their users know them.
func (c *compoundFile) members() ([]archive.StoredFile, error) {
	c.FormatName = c.kind()
	c.IsPackage = c.FormatName != OutlookMessage
	attachments := c.attachmentNames()
	var files []archive.StoredFile
	metadata := archive.StoredFile{Name: archive.MetadataName, IsAside: true}
	pathBytes := 0
	for _, e := range c.entries {
		if !e.isStream {
			continue
		}
		name, isMetadata := streamName(e.Name)
		folder := e.parent
		switch id := msgPropertyOf(e.Name); {
		case e.Name == msgAttachmentData && attachments[folder] != "":
			name = attachments[folder]
			isMetadata = false
			folder = c.entries[folder].parent
		case e.Name == msgAttachmentData:
			name, isMetadata = "attachment", false
		case msgBodies[id] != "" && c.holdsMessage(folder):
			name = msgBodies[id]
			isMetadata = false
			e.IsAside = true
		case strings.EqualFold(e.Name, "\x01Ole10Native") && e.Err == nil:
			isMetadata = false
			if label, payload, ok := c.packagedFile(e.Pieces); ok {
				metadata.Pieces = append(metadata.Pieces, e.Pieces.Cut(0, payload.Start)...)
				metadata.Pieces = append(metadata.Pieces, e.Pieces.Cut(payload.End(), e.Pieces.Size())...)
				name = cmp.Or(label, name)
				e.Pieces = e.Pieces.Cut(payload.Start, payload.End())
			}
		}
		if size := e.Pieces.Size(); e.Err == nil && (size == 0 || (isMetadata && size < miniStreamCutoff)) {
			metadata.Pieces = append(metadata.Pieces, e.Pieces...)
			continue
		}
		e.IsAside = e.IsAside || isMetadata
		e.Name = c.folderPath(folder, attachments) + name
		pathBytes += len(e.Name)
		if pathBytes > archive.MaxPathBytes {
			return nil, archive.ErrPathBytes
		}
		files = append(files, e.StoredFile)
	}
	if len(metadata.Pieces) > 0 {
		files = append(files, metadata)
	}
	return files, nil
}

func (c *compoundFile) holdsMessage(folder int) bool {
	return folder == 0 && !c.IsPackage || c.entries[folder].Name == msgEmbedded
}

// folderPath returns the path of a storage with a slash at its end. Only the innermost maxFolders are in it.
func (c *compoundFile) folderPath(folder int, attachments map[int]string) string {
	prefix := ""
	for depth := 0; folder != 0 && depth < maxFolders && len(prefix) < archive.MaxNameLength; depth++ {
		e := c.entries[folder]
		if name, _ := streamName(e.Name); e.Name != msgEmbedded {
			prefix = cmp.Or(attachments[folder], name) + "/" + prefix
		}
		folder = e.parent
	}
	return prefix
}

// streamName undoes Windows Installer's packing of two characters in one, and drops the control character that starts
// the name of a stream of OLE's own. Such a stream, an MSI's table and a message's property are metadata.
func streamName(stored string) (name string, isMetadata bool) {
	const (
		alphabet               = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz._"
		pairs, singles, tables = 0x3800, 0x4800, 0x4840
	)
	var b strings.Builder
	for _, r := range stored {
		switch {
		case r < ' ' || r == tables:
			isMetadata = true
		case r >= pairs && r < singles:
			b.WriteByte(alphabet[(r-pairs)%64])
			b.WriteByte(alphabet[(r-pairs)/64])
		case r >= singles && r < tables:
			b.WriteByte(alphabet[r-singles])
		default:
			b.WriteRune(r)
		}
	}
	return b.String(), isMetadata || strings.HasPrefix(stored, msgProperty) || stored == msgProperties
}

// msgPropertyOf returns the identifier of the property that a stream holds, or "".
func msgPropertyOf(stream string) string {
	tag, ok := strings.CutPrefix(stream, msgProperty)
	if !ok || len(tag) != 8 {
		return ""
	}
	return tag[:4]
}

// attachmentNames gives the file name for each storage that is a message's attachment.
func (c *compoundFile) attachmentNames() map[int]string {
	names, ranks := map[int]string{}, map[int]int{}
	for i, e := range c.entries {
		if strings.HasPrefix(e.Name, msgAttachment) && names[i] == "" {
			names[i] = "attachment"
		}
		id := msgPropertyOf(e.Name)
		rank := slices.Index(msgNames, id) + 1
		if rank <= ranks[e.parent] || !strings.HasPrefix(c.entries[e.parent].Name, msgAttachment) {
			continue
		}
		if name := c.propertyText(e, archive.MaxNameLength); name != "" {
			names[e.parent], ranks[e.parent] = name, rank
		}
	}
	return names
}

// propertyText reads up to most bytes of a message's property. It is empty if the stream is damaged.
func (c *compoundFile) propertyText(e compoundEntry, most int64) string {
	text, err := c.LoadExtents(e.Pieces.Cut(0, most)...)
	if err != nil {
		return ""
	}
	if strings.HasSuffix(e.Name, msgWide) {
		return archive.WideName(text)
	}
	return archive.NarrowName(text)
}

// messageText returns the subjects and the bodies of a message and of those in it.
func (c *compoundFile) messageText() string {
	const subject, plainBody, htmlBody = "0037", "1000", "1013"
	var text strings.Builder
	for _, e := range c.entries {
		id := msgPropertyOf(e.Name)
		isText := id == subject || id == plainBody || id == htmlBody
		if isText && text.Len() < archive.MaxGuessText {
			text.WriteString(c.propertyText(e, archive.MaxGuessText) + "\n")
		}
	}
	return text.String()
}

// packagedFile finds the file in the Ole10Native stream of an object that Windows's Packager made. The stream has
// its size, two bytes of flags, a label, a path, four bytes of type, and then a temporary path and the file, each
// after its length.
func (c *compoundFile) packagedFile(stream archive.Extents) (label string, payload archive.Extent, ok bool) {
	const sizeAndFlags = 6
	head, err := c.LoadExtents(stream.Cut(0, archive.MaxNameLength)...)
	if err != nil || len(head) < sizeAndFlags {
		return "", archive.Extent{}, false
	}
	fields := bytes.SplitN(head[sizeAndFlags:], []byte{0}, 3)
	if len(fields) < 3 || len(fields[2]) < 8 {
		return "", archive.Extent{}, false
	}
	lengthAt := int64(len(head)-len(fields[2])+8) + int64(le.Uint32(fields[2][4:]))
	if lengthAt+4 > int64(len(head)) {
		return "", archive.Extent{}, false
	}
	payload = archive.Extent{Start: lengthAt + 4, Length: int64(le.Uint32(head[lengthAt:]))}
	_, label = path.Split(archive.ForwardSlashes(archive.NarrowName(fields[0])))
	return label, payload, payload.Length > 0 && payload.End() <= stream.Size()
}
