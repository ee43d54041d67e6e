package packer

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/utf16le"
	"github.com/malgrain/malgrain/internal/file/pe"
)

// near is how far into an overlay or a section its header may lie, after padding, a length or a debugger's record.
const near = 1024

// A test is a question about a program.
type test func(*program) bool

func anyOf(tests ...test) test {
	return func(p *program) bool {
		return slices.ContainsFunc(tests, func(t test) bool { return t(p) })
	}
}

func allOf(tests ...test) test {
	return func(p *program) bool {
		return !slices.ContainsFunc(tests, func(t test) bool { return !t(p) })
	}
}

// A place picks some of a program's bytes. It gives none if the program lacks the place.
type place func(*program) []byte

func file(p *program) []byte    { return p.data }
func overlay(p *program) []byte { return p.overlay }

func section(name string) place {
	return func(p *program) []byte {
		s := p.SectionNamed(name)
		if s == nil {
			return nil
		}
		return p.Data(s)
	}
}

// resourceOfType is the first resource whose type has the name.
func resourceOfType(name string) place {
	return func(p *program) []byte { return p.FirstResource(p.ResourceRoot().Named(name)) }
}

// rawResource is the resource of the type RCDATA that has the name.
func rawResource(name string) place {
	return func(p *program) []byte { return p.FirstResource(p.ResourceRoot().Numbered(pe.RawResource).Named(name)) }
}

func exists(where place) test {
	return func(p *program) bool { return len(where(p)) > 0 }
}

func startsWith(where place, texts ...string) test {
	return func(p *program) bool {
		data := where(p)
		return slices.ContainsFunc(texts, func(text string) bool { return bytes.HasPrefix(data, []byte(text)) })
	}
}

func hasNearStart(where place, texts ...string) test {
	return func(p *program) bool {
		data := where(p)
		data = data[:min(len(data), near)]
		return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(data, []byte(text)) })
	}
}

func hasSections(names ...string) test {
	return func(p *program) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return p.SectionNamed(name) == nil })
	}
}

// mentions looks for an ASCII text in the whole image, also as UTF-16. It is slow, so it comes after other tests.
func mentions(text string) test {
	wide := utf16le.Bytes(text)
	return func(p *program) bool {
		return bytes.Contains(p.image, []byte(text)) || bytes.Contains(p.image, wide)
	}
}

// entry matches the code at the entry point. The pattern is hexadecimal, with .. for any byte.
func entry(pattern string) test {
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
