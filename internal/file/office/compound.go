package office

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/file/officecrypt"
	"github.com/malgrain/malgrain/internal/file/unwrap/ole"
)

const oleObject = "an OLE object"

// passiveStreams are the streams that hold nothing active, or that are read with a document's main stream.
var passiveStreams = []string{
	"summaryinformation", "documentsummaryinformation", "compobj", "ole", "objinfo", "olepres000", "eprint",
	"0table", "1table", "data", "current user", "pictures", "encryptioninfo",
}

// mainStreams mark a compound file as a document.
var mainStreams = []string{"worddocument", "workbook", "book", "powerpoint document", "encryptedpackage"}

// IsKnownStream reports whether [ReadCompound] accounts for a stream of that name.
func IsKnownStream(name string) bool {
	name = strings.ToLower(strings.TrimLeft(name, "\x01\x03\x05\x06"))
	return slices.Contains(passiveStreams, name) || slices.Contains(mainStreams, name) ||
		strings.HasPrefix(name, "dataspaces/") || strings.HasPrefix(name, "msodatastore/")
}

// A compound is a compound file being read. Names in it are in lower case, as Office ignores case.
type compound struct {
	*Content
	streams   map[string]ole.Stream
	passwords []string
	decrypted map[string][]byte
	isNested  bool // in a presentation
	// room is how many more bytes may be decompressed.
	room int
}

// IsCompound reports whether data starts as a compound file does.
func IsCompound(data []byte) bool { return bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) }

// ReadCompound reads a Word, Excel or PowerPoint file from before 2007, a VBA project or an embedded object.
// isDocument is false for any other compound file.
func ReadCompound(data []byte, passwords []string) (content *Content, isDocument bool) {
	c := compound{Content: &Content{}, passwords: passwords, room: maxDecompressed}
	c.read(data)
	isDocument = slices.ContainsFunc(mainStreams, func(name string) bool { return c.streams[name].Size > 0 })
	return c.Content, isDocument
}

func (c *compound) read(data []byte) {
	streams, err := ole.Streams(data)
	if err != nil {
		c.noteUnread(errDamaged)
	}
	c.streams = map[string]ole.Stream{}
	var names []string
	for _, stream := range streams {
		name := strings.ToLower(stream.Path)
		if _, isTaken := c.streams[name]; isTaken {
			c.noteUnread(errDamaged)
			continue
		}
		c.streams[name] = stream
		names = append(names, name)
	}
	c.unlock()
	for _, name := range names {
		c.readStream(name)
	}
}

// unlock decrypts an XLS or a DOC. A package is left, since it is read as a member.
func (c *compound) unlock() {
	if c.streams[strings.ToLower(officecrypt.PackageStream)].Size > 0 {
		return
	}
	lock, _ := officecrypt.Find(func(name string, limit int) []byte { // what stays locked says so when it is read
		return slice(c.bytes(strings.ToLower(name)), 0, limit)
	})
	if lock == nil {
		return
	}
	c.decrypted = map[string][]byte{}
	for _, password := range append([]string{officecrypt.DefaultPassword}, c.passwords...) {
		for name, data := range lock.Open(password) {
			c.decrypted[strings.ToLower(name)] = data
		}
		if len(c.decrypted) > 0 {
			return
		}
	}
}

func (c *compound) readStream(name string) {
	folder, base := path.Split(name)
	switch {
	case base == "worddocument":
		c.readWord(c.bytes(name), folder)
	case base == "workbook", base == "book":
		c.readWorkbook(c.bytes(name))
	case base == "powerpoint document":
		c.readSlides(c.bytes(name))
	case base == "dir" && path.Base(folder) == "vba":
		c.readProject(c.bytes(name), folder)
	case base == "\x01ole":
		c.readObjectLink(c.bytes(name))
	case base == "\x01ole10native":
		c.add(Object, "a packaged file")
	case !IsKnownStream(name) && c.streams[name].Size > 0:
		c.noteUnread(fmt.Errorf("its stream %.60q is not understood", c.streams[name].Path))
	}
	if strings.HasPrefix(name, "objectpool/") || strings.HasPrefix(name, "mbd") {
		c.add(Object, oleObject)
	}
}

// bytes returns nil for a stream that is not there.
func (c *compound) bytes(name string) []byte {
	if data, isDecrypted := c.decrypted[name]; isDecrypted {
		return data
	}
	stream, exists := c.streams[name]
	if !exists {
		return nil
	}
	data, err := stream.Bytes()
	if err != nil {
		c.noteUnread(errDamaged)
	}
	return data
}

// urlMoniker is the class of a link to an address ([MS-OSHARED] 2.3.7.6). The address's size and the address follow it.
const urlMoniker = "\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\x00\xaa\x00\x4b\xa9\x0b"

// readObjectLink reads the stream that says whether an object is linked ([MS-OLEDS] 2.3.3).
func (c *Content) readObjectLink(stream []byte) {
	const flagsAt, isLinked = 4, 1
	address := monikerAddress(stream)
	if address != "" || u32(stream, flagsAt)&isLinked != 0 {
		c.add(LinkedObject, address)
	}
}

func monikerAddress(data []byte) string {
	_, moniker, _ := bytes.Cut(data, []byte(urlMoniker))
	address, _ := utf16le.UpToNUL(slice(moniker, 4, min(u32(moniker, 0), maxFieldCode)))
	return address
}
