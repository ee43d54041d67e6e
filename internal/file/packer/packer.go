// Package packer recognises packers and installers, whose looks say nothing of the program inside them.
//
// Since that excuses a program's looks, a mark that anyone could add is never enough: the payload must be there too.
package packer

import (
	"slices"

	"github.com/malgrain/malgrain/internal/file/pe"
)

// A Kind says what a wrapper holds.
type Kind int

// The kinds of wrapper.
const (
	None   Kind = iota
	Packer      // one program, compressed or encrypted, which it runs in its own place
	// Telling is a packer whose looks are evidence: harmless programs have long ceased to use it,
	// or its marks come with no payload, as in a program that was dumped from memory or had a section renamed.
	Telling
	Installer // files or a script, which it unpacks
)

// A program is what the tests of a wrapper read.
type program struct {
	*pe.File
	data    []byte
	image   []byte // the headers and sections
	overlay []byte
	entry   []byte // from the entry point on
}

// Of names the outermost wrapper of the program that starts with data, and whose headers are f.
// It does without the bytes that lie past the end of data.
func Of(f *pe.File, data []byte) (name string, kind Kind) {
	if f == nil {
		return "", None
	}
	p := &program{
		File:    f,
		data:    data,
		image:   data[:min(f.ImageEnd(), int64(len(data)))],
		overlay: data[min(f.End(), int64(len(data))):],
		entry:   f.At(f.Optional.AddressOfEntryPoint),
	}
	if isUPX(p) && isPacked(p) { // whatever its sections are named
		return "UPX", Packer
	}
	for _, packer := range packers {
		if !packer.marks(p) {
			continue
		}
		if packer.layout != nil && packer.layout(p) && isPacked(p) {
			return packer.name, Packer
		}
		return packer.name, Telling
	}
	for _, installer := range installers {
		if installer.marks(p) && installer.payload(p) {
			return installer.name, Installer
		}
	}
	return "", None
}

// SectionNames returns every section name that is a mark of a packer or an installer.
func SectionNames() []string {
	var names []string
	for _, w := range slices.Concat(packers, installers) {
		names = append(names, w.sections...)
	}
	return names
}

func (w *wrapper) marks(p *program) bool {
	hasName := slices.ContainsFunc(w.sections, func(name string) bool { return p.SectionNamed(name) != nil })
	return hasName || w.mark != nil && w.mark(p)
}
