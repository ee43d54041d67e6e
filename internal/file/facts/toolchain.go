package facts

import (
	"bytes"
	debugpe "debug/pe"
	"slices"

	"github.com/malgrain/malgrain/internal/file/pe"
	"github.com/malgrain/malgrain/result"
)

// maxSearched bounds the bytes of a section that are searched for a compiler's traces.
const maxSearched = 64 << 20

// toolchain asks of languages before linkers, since Go, Rust and .NET programs also go through Microsoft's or GNU's.
// view may be nil.
func toolchain(f *pe.File, view *pe.View) result.Toolchain {
	section := func(name string) []byte {
		s := f.SectionNamed(name)
		if s == nil {
			return nil
		}
		return f.Data(s)[:min(len(f.Data(s)), maxSearched)]
	}
	holds := func(data []byte, text string) bool { return bytes.Contains(data, []byte(text)) }
	constants := section(".rdata")
	major := f.Optional.MajorLinkerVersion
	minor := f.Optional.MinorLinkerVersion
	switch {
	case f.Optional.DataDirectory[debugpe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress != 0:
		return result.DotNet
	// Go's own linker says 3.0 and writes this section, even where the build's record was removed.
	case holds(section(".data"), "\xff Go buildinf:") || major == 3 && minor == 0 && section(".symtab") != nil:
		return result.Go
	case holds(constants, "/rustc/") || holds(constants, "RUST_BACKTRACE"):
		return result.Rust
	case len(f.Rich()) > 0:
		return result.MSVC
	// Borland's linker always says 2.25. GNU's once did too, but puts the header at 0x80.
	case major == 2 && minor == 25 && f.HeaderAt == 0x100:
		return result.Delphi
	case holds(constants, "GCC: (") || holds(constants, "runtime failure:\n") || major == 2 && minor >= 20 && f.HeaderAt == 0x80:
		return result.MinGW
	case view != nil && slices.ContainsFunc(view.Imports, isVisualCRuntime):
		return result.MSVC
	}
	return ""
}

func isVisualCRuntime(dll pe.ImportedDLL) bool {
	return bytes.HasPrefix(bytes.ToLower(dll.Name), []byte("vcruntime"))
}
