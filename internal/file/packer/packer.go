// Package packer recognises the wrappers whose looks say nothing of the program inside them.
package packer

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/file/pe"
)

// A Kind says what a wrapper holds.
type Kind int

// The kinds of wrapper.
const (
	None   Kind = iota
	Packer      // one program, compressed or encrypted, which it runs in its own place
	// Telling is a Packer whose looks are evidence: harmless programs have long ceased to use it,
	// or it left only its marks, as in a program that was dumped from memory.
	Telling
	Installer // files or a script, which it unpacks
)

// Of names the outermost wrapper of the program that starts with data, and whose headers are f.
// It reads the headers, and a few bytes at the entry point, in the resource tree and after the sections,
// and does without those that lie past the end of data.
func Of(f *pe.File, data []byte) (name string, kind Kind) {
	if f == nil {
		return "", None
	}
	overlay := data[min(f.End(), int64(len(data))):]
	p := &program{File: f, data: data, overlay: overlay, entry: f.At(f.Optional.AddressOfEntryPoint), resources: f.ResourceRoot()}
	for _, w := range wrappers {
		switch {
		case !w.mark(p), w.kind == Telling && upxLayout(p) && upxStub(p): // UPX under another's section names
		case w.kind == Packer && !slices.ContainsFunc(f.Sections, isUnpackedInto):
			return w.name, Telling
		default:
			return w.name, w.kind
		}
	}
	return "", None
}

// isUnpackedInto reports a section of code that is much larger in memory than in the file.
func isUnpackedInto(s pe.Section) bool {
	const page = 4096
	return s.Kind() == pe.Code && int64(s.VirtualSize) > int64(s.SizeOfRawData)*5/4+page
}

type program struct {
	*pe.File
	data, overlay, entry []byte
	resources            pe.ResourceTable
}

// A mark is a test of a program.
type mark func(*program) bool

func anyOf(marks ...mark) mark {
	return func(p *program) bool { return slices.ContainsFunc(marks, func(m mark) bool { return m(p) }) }
}

func both(first, second mark) mark { return func(p *program) bool { return first(p) && second(p) } }

// section matches a section with one of the names.
func section(names ...string) mark {
	padded := make([][8]byte, len(names))
	for i, name := range names {
		copy(padded[i][:], name)
	}
	return func(p *program) bool {
		for i := range p.Sections {
			if slices.Contains(padded, p.Sections[i].Name) {
				return true
			}
		}
		return false
	}
}

func hasAt(data []byte, offset int, text string) bool {
	return len(data) >= offset+len(text) && string(data[offset:offset+len(text)]) == text
}

// header matches text at an offset in the file.
func header(offset int, text string) mark {
	return func(p *program) bool { return hasAt(p.data, offset, text) }
}

// appended matches an overlay that starts with one of the texts.
func appended(texts ...string) mark {
	return func(p *program) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return hasAt(p.overlay, 0, text) })
	}
}

// appendedNear matches text near the overlay's start, as after padding, a length or a debugger's record.
func appendedNear(text string) mark {
	const near = 1024
	needle := []byte(text)
	return func(p *program) bool { return bytes.Contains(p.overlay[:min(len(p.overlay), near)], needle) }
}

func hasOverlay(p *program) bool { return len(p.overlay) > 0 }

// entry matches the code at the entry point. The pattern is hexadecimal, with .. for any byte.
func entry(pattern string) mark {
	code, err := hex.DecodeString(strings.ReplaceAll(pattern, ".", "0"))
	if err != nil {
		panic(err)
	}
	return func(p *program) bool {
		if len(p.entry) < len(code) {
			return false
		}
		for i, b := range code {
			if p.entry[i] != b && pattern[2*i] != '.' {
				return false
			}
		}
		return true
	}
}

// resourceType matches a type of resource by its name.
func resourceType(name string) mark {
	return func(p *program) bool { return !p.resources.Named(name).IsEmpty() }
}

// rawResource matches a resource of the type RCDATA by its name.
func rawResource(name string) mark {
	const rcData = 10
	return func(p *program) bool { return !p.resources.Numbered(rcData).Named(name).IsEmpty() }
}
