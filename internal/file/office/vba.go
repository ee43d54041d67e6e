package office

import (
	"bytes"
	"errors"
	"math/bits"
	"regexp"
	"strings"
	"sync"

	"github.com/malgrain/malgrain/internal/base/utf16le"
)

// maxDecompressed bounds the macros' source and the objects that are decompressed from one file.
const maxDecompressed = 16 << 20

var errLargeMacros = errors.New("its macros or objects are larger than the limit of 16 MiB")

// automaticProcedure matches the declaration of a procedure that Office calls as a file opens or closes,
// or as a control in it is first drawn.
var automaticProcedure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:sub|function)[\s_]+(` +
		`auto_?(?:open|close|exec|exit|new)|document_?(?:open|close|beforeclose|new)|` +
		`workbook_(?:open|activate|beforeclose|deactivate|windowactivate)|` +
		`\w+_(?:painted|painting|layout|gotfocus|beforenavigate2|documentcomplete))\b`)
})

// IsActiveMime recognises the wrapping of macros and objects in a document that was saved as XML or as a web archive.
func IsActiveMime(data []byte) bool { return bytes.HasPrefix(data, []byte("ActiveMime")) }

// ReadActiveMime reads what is in that wrapping.
func ReadActiveMime(data []byte) *Content {
	c := compound{Content: &Content{}, room: maxDecompressed}
	c.readActiveMime(data)
	return c.Content
}

// readActiveMime passes a header with a field of variable size. The rest is as in a presentation.
func (c *compound) readActiveMime(data []byte) {
	const fieldSizeAt, fixedSize = 30, 42
	c.readStorage(slice(data, fixedSize+u16(data, fieldSizeAt), len(data)), true)
}

// readProject reads the source of each module that a VBA project's directory lists ([MS-OVBA] 2.3.4.2).
func (c *compound) readProject(compressed []byte, folder string) {
	const projectVersion, moduleStreamName, moduleOffset = 0x09, 0x32, 0x31
	c.add(Macro, "VBA")
	directory := c.decompress(compressed)
	module := ""
	for len(directory) > 0 {
		id, size := u16(directory, 0), u32(directory, 2)
		if id == projectVersion {
			size = 6 // it claims 4
		}
		record := slice(directory, 6, size)
		directory = slice(directory, 6+len(record), len(directory))
		switch id {
		case moduleStreamName:
			module = folder + strings.ToLower(utf16le.String(record))
		case moduleOffset:
			stream := c.bytes(module)
			delete(c.streams, module) // so that none is read twice
			c.readSource(c.decompress(slice(stream, u32(record, 0), len(stream))))
		}
	}
}

func (c *Content) readSource(source []byte) {
	const longestDeclaration = 512
	for at := range source {
		startsWord := at == 0 || source[at-1] <= ' ' || source[at-1] == ':'
		start := slice(source, at, len("sub"))
		if !startsWord || !bytes.EqualFold(start, []byte("sub")) && !bytes.EqualFold(start, []byte("fun")) {
			continue
		}
		match := automaticProcedure().FindSubmatch(slice(source, at, longestDeclaration))
		if match != nil {
			c.add(AutoMacro, string(match[1]))
		}
	}
}

// decompress follows [MS-OVBA] 2.4.1.
func (c *compound) decompress(data []byte) (out []byte) {
	const signature, isCompressed = 1, 0x8000
	if !bytes.HasPrefix(data, []byte{signature}) {
		c.noteUnread(errDamaged)
		return nil
	}
	for data = data[1:]; len(data) > 2; {
		if len(out) >= c.room {
			c.noteUnread(errLargeMacros)
			break
		}
		header := u16(data, 0)
		chunk := slice(data, 2, header&0xfff+1)
		data = data[2+len(chunk):]
		if header&isCompressed == 0 {
			out = append(out, chunk...)
		} else {
			out = append(out, decompressChunk(chunk)...)
		}
	}
	c.room -= len(out)
	return out
}

func decompressChunk(chunk []byte) (out []byte) {
	const chunkSize, shortestCopy = 4096, 3
	for len(chunk) > 0 {
		flags := chunk[0]
		chunk = chunk[1:]
		for bit := 0; bit < 8 && len(chunk) > 0; bit++ {
			if flags>>bit&1 == 0 {
				out = append(out, chunk[0])
				chunk = chunk[1:]
				continue
			}
			if len(chunk) < 2 || len(out) == 0 || len(out) >= chunkSize {
				return out
			}
			token := u16(chunk, 0)
			chunk = chunk[2:]
			lengthBits := 16 - max(bits.Len(uint(len(out)-1)), 4)
			distance := token>>lengthBits + 1
			if distance > len(out) {
				return out
			}
			for range token&(1<<lengthBits-1) + shortestCopy {
				out = append(out, out[len(out)-distance])
			}
		}
	}
	return out
}
